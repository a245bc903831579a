//! The caller's permissions, for what the server did not check itself.

use std::ffi::{CStr, c_int, c_void};
use std::{array, ptr};

use arrayvec::ArrayVec;
use redis_module::raw;

use super::call::CallReply;
use super::context::last_errno;
use super::{Context, OK, ServerCell, ServerString};

/// The caller of a command. It keeps only the name, because another module can delete the user
/// at any keyspace event. Another module has no name, and may do anything.
pub struct User {
    name: Option<ServerString>,
    database: u32,
}

impl User {
    pub fn calling(context: &Context) -> Self {
        Self { name: user_name(context), database: context.database() }
    }

    pub fn name(&self) -> Option<&[u8]> {
        self.name.as_deref()
    }

    /// Whether one selector allows the command `words`, its key and the database. The API's check
    /// of a key alone would accept the key pattern of any selector.
    ///
    /// False for a user that an authentication module made, whose rules cannot be read.
    pub fn may_run(&self, words: &[&'static str], key: &ServerString) -> bool {
        let Some(name) = &self.name else { return true };
        let words = ArrayVec::<_, 2>::from_iter(words.iter().copied().map(ServerString::constant));
        // Redis 8 checks the number of arguments too, so the key also fills the other places.
        let mut argv: [_; 5] = array::from_fn(|place| words.get(place).unwrap_or(key).raw());
        let argc = argv.len() as c_int;
        let argv = argv.as_mut_ptr();
        // SAFETY: the strings outlive the calls, which fire no event. What is freed is our handle,
        // not the server's user.
        unsafe {
            let user = api!(RedisModule_GetModuleUserFromUserName)(name.raw());
            if user.is_null() {
                return false;
            }
            let status = match *CHECK_IN_DATABASE.borrow() {
                Some(check) => check(user, argv, argc, self.database as c_int, ptr::null_mut()),
                None => api!(RedisModule_ACLCheckCommandPermissions)(user, argv, argc),
            };
            api!(RedisModule_FreeModuleUser)(user);
            status == OK
        }
    }
}

type CheckInDatabase = unsafe extern "C" fn(
    user: *mut raw::RedisModuleUser,
    argv: *mut *mut raw::RedisModuleString,
    argc: c_int,
    database: c_int,
    reason: *mut c_int,
) -> c_int;

/// Valkey 9.1 has selectors for databases, which only this newer function looks at.
static CHECK_IN_DATABASE: ServerCell<Option<CheckInDatabase>> = ServerCell::new(None);

pub(super) fn load() {
    const NAME: &CStr = c"ValkeyModule_ACLCheckPermissions";
    let mut function: Option<CheckInDatabase> = None;
    // SAFETY: the server writes a function's address there, or nothing if it has no such function.
    unsafe { api!(RedisModule_GetApi)(NAME.as_ptr(), (&raw mut function).cast::<c_void>()) };
    CHECK_IN_DATABASE.replace(function);
}

/// Redis 7.0 cannot put a module's commands in `@read` or `@write`.
#[inline]
pub fn has_acl_categories() -> bool {
    // SAFETY: it is written only while the module loads.
    unsafe { raw::RedisModule_SetCommandACLCategories }.is_some()
}

/// The latest client that was found by its id. Such a client always has a user.
static KNOWN_CLIENT: ServerCell<u64> = ServerCell::new(0);

fn user_name(context: &Context) -> Option<ServerString> {
    // SAFETY: the context is live, and each name is null or a new reference. `GetCurrentUserName`
    // is the cheaper call and the only one for a script, but crashes Redis 7 if there is no user.
    unsafe {
        let current = || ServerString::adopt(api!(RedisModule_GetCurrentUserName)(context.0));
        let id = context.client_id();
        if id == *KNOWN_CLIENT.borrow() {
            return current();
        }
        let by_id = ServerString::adopt(api!(RedisModule_GetClientUserNameById)(context.0, id));
        by_id
            .inspect(|_| *KNOWN_CLIENT.borrow_mut() = id)
            .or_else(|| has_user(context).then(current)?)
    }
}

/// Calls an unknown command as the caller. Without a user, the server gives a different error.
fn has_user(context: &Context) -> bool {
    // SAFETY: `C` takes no argument. No command runs, so no event fires. The reply is freed on
    // drop.
    let reply = CallReply(unsafe {
        api!(RedisModule_Call)(context.0, c"no such command".as_ptr(), c"C".as_ptr())
    });
    !(reply.0.is_null() && last_errno() == libc::ENOTSUP)
}
