//! Writing a key. Each change is replicated and announced as the native command would be.

use std::ffi::{CStr, c_char, c_int};
use std::ops::Deref;
use std::ptr;

use arrayvec::ArrayVec;
use redis_module::raw::{
    self, REDISMODULE_NOTIFY_GENERIC as GENERIC, REDISMODULE_NOTIFY_HASH as HASH,
};

use super::{Context, Key, KeyType, OK, ServerString};

/// What replicas and the AOF are sent. Nothing may be written unless the server has them all.
pub const REPLICATED_COMMANDS: [&CStr; 6] =
    [c"SET", c"HSET", c"HDEL", c"DEL", c"PEXPIREAT", c"PERSIST"];

/// A key opened for writing. Opening it changes nothing and trips no WATCH.
pub struct WriteKey<'a> {
    key: Key<'a>,
    context: &'a Context,
    name: ServerString,
    /// Sent once the key is closed, since another module's listener may touch it.
    events: ArrayVec<(c_int, &'static CStr), { REPLICATED_COMMANDS.len() }>,
}

impl<'a> WriteKey<'a> {
    #[inline]
    pub fn open(context: &'a Context, name: ServerString) -> Self {
        let key = Key::open_with(context, &name, raw::REDISMODULE_READ | raw::REDISMODULE_WRITE);
        Self { key, context, name, events: ArrayVec::new() }
    }

    /// Replaces whatever the key holds, and its expiry.
    #[inline]
    pub fn set_string(&mut self, value: &ServerString) {
        self.record(c"SET", std::slice::from_ref(value), raw::REDISMODULE_NOTIFY_STRING, c"set");
        // SAFETY: the key is open for writing, and takes its own reference to the value.
        unsafe { api!(RedisModule_StringSet)(self.key.raw, value.raw()) };
    }

    /// `pairs` is name, value, name, value… The key is a hash or missing.
    pub fn set_fields(&mut self, pairs: &[ServerString]) {
        if pairs.is_empty() {
            return;
        }
        assert!(matches!(self.kind(), KeyType::Hash | KeyType::Missing));
        self.record(c"HSET", pairs, HASH, c"hset");
        for [name, value] in pairs.as_chunks().0 {
            self.write_field(name, value.raw());
        }
    }

    pub fn delete_fields(&mut self, names: &[ServerString]) {
        let deleted = names
            .iter()
            .filter(|name| self.write_field(name, raw::REDISMODULE_HASH_DELETE.cast_mut()));
        if self.kind() == KeyType::Hash && deleted.count() > 0 {
            self.record(c"HDEL", names, HASH, c"hdel");
        }
    }

    pub fn delete(&mut self) {
        if self.kind() != KeyType::Missing {
            self.record(c"DEL", &[], GENERIC, c"del");
            // SAFETY: the key is open for writing.
            unsafe { api!(RedisModule_DeleteKey)(self.key.raw) };
        }
    }

    /// Does nothing to a missing key, or if the expiry is that already.
    pub fn set_expiry(&mut self, expires_ms: Option<u64>) {
        if self.expires_ms() == expires_ms || self.kind() == KeyType::Missing {
            return;
        }
        match expires_ms {
            Some(time) => {
                self.record(c"PEXPIREAT", &[ServerString::of_number(time)], GENERIC, c"expire")
            }
            None => self.record(c"PERSIST", &[], GENERIC, c"persist"),
        }
        // SAFETY: the key is open for writing. -1 stands for no expiry.
        unsafe {
            api!(RedisModule_SetAbsExpire)(self.key.raw, expires_ms.map_or(-1, |time| time as i64))
        };
    }

    /// Returns whether the field was there.
    fn write_field(&self, name: &ServerString, value: *mut raw::RedisModuleString) -> bool {
        // SAFETY: the list is one name and its value, then null. Both are copied.
        unsafe {
            api!(RedisModule_HashSet)(self.key.raw, 0, name.raw(), value, ptr::null::<c_char>()) > 0
        }
    }

    #[inline]
    fn record(
        &mut self,
        command: &CStr,
        arguments: &[ServerString],
        class: c_int,
        event: &'static CStr,
    ) {
        let (context, verb) = (self.context.0, command.as_ptr());
        // SAFETY: `s` takes a string, `v` an array of strings and its length.
        let status = unsafe {
            let name = self.name.raw();
            match arguments {
                // The server sizes its array by the format, and `v` makes it reallocate.
                [only] => {
                    api!(RedisModule_Replicate)(context, verb, c"ss".as_ptr(), name, only.raw())
                }
                [first, second] => api!(RedisModule_Replicate)(
                    context,
                    verb,
                    c"sss".as_ptr(),
                    name,
                    first.raw(),
                    second.raw(),
                ),
                all => api!(RedisModule_Replicate)(
                    context,
                    verb,
                    c"sv".as_ptr(),
                    name,
                    all.as_ptr(),
                    all.len(),
                ),
            }
        };
        assert_eq!(status, OK, "{command:?} cannot be replicated");
        if !self.events.contains(&(class, event)) {
            self.events.push((class, event));
        }
    }
}

impl<'a> Deref for WriteKey<'a> {
    type Target = Key<'a>;

    fn deref(&self) -> &Key<'a> {
        &self.key
    }
}

impl Drop for WriteKey<'_> {
    #[inline]
    fn drop(&mut self) {
        self.key.close();
        if !self.events.is_empty() {
            // SAFETY: both outlive the call.
            unsafe { api!(RedisModule_SignalModifiedKey)(self.context.0, self.name.raw()) };
        }
        for &(class, event) in &self.events {
            self.context.notify(class, event, &self.name);
        }
    }
}
