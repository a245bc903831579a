//! Calling the server's own commands.

use std::ffi::CStr;
use std::slice;

use redis_module::raw;
use shorten_core::{Result, refuse};

use super::{Context, ServerString};

impl Context {
    /// Runs a command without replicating it. In a cluster, a redirect comes back as an error.
    pub fn call(&mut self, command: &CStr, arguments: &[&ServerString]) -> Result<CallReply> {
        self.call_with(command, c"Ev", arguments)
    }

    /// Runs a command, and replicates it if it changes anything.
    pub fn call_replicated(
        &mut self,
        command: &CStr,
        arguments: &[&ServerString],
    ) -> Result<CallReply> {
        self.call_with(command, c"!Ev", arguments)
    }

    fn call_with(
        &mut self,
        command: &CStr,
        format: &CStr,
        arguments: &[&ServerString],
    ) -> Result<CallReply> {
        let argv: Vec<_> = arguments.iter().map(|argument| argument.raw()).collect();
        // SAFETY: `v` takes an array of strings and its length. No key is open. The reply is a
        // copy, and is freed on drop.
        let (reply, kind) = unsafe {
            let reply = api!(RedisModule_Call)(
                self.0,
                command.as_ptr(),
                format.as_ptr(),
                argv.as_ptr(),
                argv.len(),
            );
            (CallReply(reply), api!(RedisModule_CallReplyType)(reply) as isize)
        };
        if reply.0.is_null() || kind == raw::REDISMODULE_REPLY_ERROR {
            refuse!(
                ERR,
                "{} failed: {}",
                command.to_string_lossy(),
                reply.text(&[]).escape_ascii()
            );
        }
        Ok(reply)
    }
}

/// A reply, or null. A `path` is a series of indexes into nested arrays.
pub struct CallReply(pub(super) *mut raw::RedisModuleCallReply);

impl CallReply {
    pub fn integer(&self) -> i64 {
        // SAFETY: only replies that are not null leave this module.
        unsafe { api!(RedisModule_CallReplyInteger)(self.0) }
    }

    /// Empty if there is no string at `path`.
    pub fn text(&self, path: &[usize]) -> &[u8] {
        let element = self.element(path);
        let mut length = 0;
        if element.is_null() {
            return b"";
        }
        // SAFETY: the bytes live as long as the outermost reply.
        unsafe {
            let start = api!(RedisModule_CallReplyStringPtr)(element, &mut length);
            if start.is_null() { b"" } else { slice::from_raw_parts(start.cast(), length) }
        }
    }

    pub fn length(&self, path: &[usize]) -> usize {
        let element = self.element(path);
        // SAFETY: the element is part of this reply.
        if element.is_null() { 0 } else { unsafe { api!(RedisModule_CallReplyLength)(element) } }
    }

    fn element(&self, path: &[usize]) -> *mut raw::RedisModuleCallReply {
        path.iter().fold(self.0, |array, &index| {
            if array.is_null() {
                return array;
            }
            // SAFETY: the server returns null for a bad index, or for a reply that is no array.
            unsafe { api!(RedisModule_CallReplyArrayElement)(array, index) }
        })
    }
}

impl Drop for CallReply {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: the reply is ours, and nothing borrows from it any more.
            unsafe { api!(RedisModule_FreeCallReply)(self.0) }
        }
    }
}
