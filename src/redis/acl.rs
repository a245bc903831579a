//! Key permissions, for keys that the server did not check itself.

use std::ffi::c_int;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use redis_module::raw;

use super::call::CallReply;
use super::context::last_errno;
use super::{Context, OK, ServerString};

#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    Read,
    ReadWrite,
}

/// The caller of a command.
pub enum User {
    /// Another module, which may do anything.
    Nobody,
    Known(NonNull<raw::RedisModuleUser>),
    /// One that an authentication module made. Its rules cannot be read, so it is denied.
    Unlisted,
}

impl User {
    pub fn calling(context: &Context) -> Self {
        let Some(name) = user_name(context) else { return Self::Nobody };
        // SAFETY: the name outlives the call. The user is freed on drop, within this command.
        let user = unsafe { api!(RedisModule_GetModuleUserFromUserName)(name.raw()) };
        NonNull::new(user).map_or(Self::Unlisted, Self::Known)
    }

    pub fn may(&self, permission: Permission, key: &ServerString) -> bool {
        let Self::Known(user) = self else { return matches!(self, Self::Nobody) };
        let flags = match permission {
            Permission::Read => raw::REDISMODULE_CMD_KEY_ACCESS,
            Permission::ReadWrite => {
                raw::REDISMODULE_CMD_KEY_ACCESS | raw::REDISMODULE_CMD_KEY_UPDATE
            }
        };
        // SAFETY: both outlive the call.
        unsafe {
            api!(RedisModule_ACLCheckKeyPermissions)(user.as_ptr(), key.raw(), flags as c_int) == OK
        }
    }
}

impl Drop for User {
    fn drop(&mut self) {
        if let Self::Known(user) = self {
            // SAFETY: this frees our handle, not the server's user.
            unsafe { api!(RedisModule_FreeModuleUser)(user.as_ptr()) };
        }
    }
}

/// The latest client that was found by its id. Such a client always has a user.
static KNOWN_CLIENT: AtomicU64 = AtomicU64::new(0);

fn user_name(context: &Context) -> Option<ServerString> {
    // SAFETY: the context is live, and each name is null or a new reference. `GetCurrentUserName`
    // is the cheaper call and the only one for a script, but crashes Redis 7 if there is no user.
    unsafe {
        let current = || ServerString::adopt(api!(RedisModule_GetCurrentUserName)(context.0));
        let id = api!(RedisModule_GetClientId)(context.0);
        if id == KNOWN_CLIENT.load(Relaxed) {
            return current();
        }
        let by_id = ServerString::adopt(api!(RedisModule_GetClientUserNameById)(context.0, id));
        by_id
            .inspect(|_| KNOWN_CLIENT.store(id, Relaxed))
            .or_else(|| has_user(context).then(current)?)
    }
}

/// A call on the caller's behalf fails for want of a user before it fails for want of a command.
fn has_user(context: &Context) -> bool {
    // SAFETY: `C` takes no argument. The reply is freed on drop.
    let reply = CallReply(unsafe {
        api!(RedisModule_Call)(context.0, c"no such command".as_ptr(), c"C".as_ptr())
    });
    !(reply.0.is_null() && last_errno() == libc::ENOTSUP)
}
