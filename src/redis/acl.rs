//! Key permissions, for keys that the server did not check itself.

use std::ffi::c_int;

use redis_module::raw;

use super::call::CallReply;
use super::context::last_errno;
use super::{Context, OK, ServerCell, ServerString};

#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    Read,
    ReadWrite,
}

/// The caller of a command. It keeps only the name, because another module can delete the user
/// at any keyspace event. Another module has no name, and may do anything.
pub struct User(Option<ServerString>);

impl User {
    pub fn calling(context: &Context) -> Self {
        Self(user_name(context))
    }

    pub fn name(&self) -> Option<&[u8]> {
        self.0.as_deref()
    }

    /// False for a user that an authentication module made, whose rules cannot be read.
    pub fn may(&self, permission: Permission, key: &ServerString) -> bool {
        let Some(name) = &self.0 else { return true };
        let flags = match permission {
            Permission::Read => raw::REDISMODULE_CMD_KEY_ACCESS,
            Permission::ReadWrite => {
                raw::REDISMODULE_CMD_KEY_ACCESS | raw::REDISMODULE_CMD_KEY_UPDATE
            }
        };
        // SAFETY: the strings outlive the calls, which fire no event. What is freed is our handle,
        // not the server's user.
        unsafe {
            let user = api!(RedisModule_GetModuleUserFromUserName)(name.raw());
            if user.is_null() {
                return false;
            }
            let status = api!(RedisModule_ACLCheckKeyPermissions)(user, key.raw(), flags as c_int);
            api!(RedisModule_FreeModuleUser)(user);
            status == OK
        }
    }
}

/// The latest client that was found by its id. Such a client always has a user.
static KNOWN_CLIENT: ServerCell<u64> = ServerCell::new(0);

fn user_name(context: &Context) -> Option<ServerString> {
    // SAFETY: the context is live, and each name is null or a new reference. `GetCurrentUserName`
    // is the cheaper call and the only one for a script, but crashes Redis 7 if there is no user.
    unsafe {
        let current = || ServerString::adopt(api!(RedisModule_GetCurrentUserName)(context.0));
        let id = api!(RedisModule_GetClientId)(context.0);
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
