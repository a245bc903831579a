//! Key permissions, for keys that the server did not check itself.

use std::ffi::c_int;

use redis_module::raw;

use super::call::CallReply;
use super::context::last_errno;
use super::{Context, OK, ServerString};

#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    Read,
    ReadWrite,
}

/// The caller of a command. Null stands for the server itself or another module, who may do anything.
pub struct User(*mut raw::RedisModuleUser);

impl User {
    pub fn calling(context: &Context) -> Self {
        // SAFETY: the name outlives the call. The user is freed on drop, within this command.
        let find =
            |name: ServerString| unsafe { api!(RedisModule_GetModuleUserFromUserName)(name.raw()) };
        Self(user_name(context).map_or(std::ptr::null_mut(), find))
    }

    pub fn may(&self, permission: Permission, key: &ServerString) -> bool {
        let flags = match permission {
            Permission::Read => raw::REDISMODULE_CMD_KEY_ACCESS,
            Permission::ReadWrite => {
                raw::REDISMODULE_CMD_KEY_ACCESS | raw::REDISMODULE_CMD_KEY_UPDATE
            }
        };
        // SAFETY: both outlive the call.
        self.0.is_null()
            || unsafe {
                api!(RedisModule_ACLCheckKeyPermissions)(self.0, key.raw(), flags as c_int) == OK
            }
    }
}

impl Drop for User {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: this frees our handle, not the server's user.
            unsafe { api!(RedisModule_FreeModuleUser)(self.0) };
        }
    }
}

fn user_name(context: &Context) -> Option<ServerString> {
    // SAFETY: each returns null or a new reference. `GetCurrentUserName` crashes Redis 7 when
    // there is no user, so it is left for scripts, whose client cannot be found by its id.
    unsafe {
        let id = api!(RedisModule_GetClientId)(context.0);
        ServerString::adopt(api!(RedisModule_GetClientUserNameById)(context.0, id)).or_else(|| {
            has_user(context)
                .then(|| ServerString::adopt(api!(RedisModule_GetCurrentUserName)(context.0)))?
        })
    }
}

/// Running a command as the caller fails in its own way when there is no caller.
fn has_user(context: &Context) -> bool {
    // SAFETY: `C` takes no argument. The reply is freed on drop.
    let reply =
        CallReply(unsafe { api!(RedisModule_Call)(context.0, c"PING".as_ptr(), c"C".as_ptr()) });
    !(reply.0.is_null() && last_errno() == libc::ENOTSUP)
}
