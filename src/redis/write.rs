//! Writing a key. Each change is replicated and announced as the native command would be.

use std::ffi::{CStr, c_char, c_int};
use std::ops::Deref;
use std::ptr;

use arrayvec::ArrayVec;
use redis_module::raw;

use super::{Context, Key, KeyType, OK, ServerString};

/// The native commands that a change is replicated as.
#[derive(Clone, Copy, PartialEq)]
pub enum WriteOp {
    Set,
    HSet,
    HDel,
    Del,
    Expire,
    Persist,
}

impl WriteOp {
    /// Nothing may be written unless the server has them all.
    pub const ALL: [Self; 6] =
        [Self::Set, Self::HSet, Self::HDel, Self::Del, Self::Expire, Self::Persist];

    pub fn command(self) -> &'static CStr {
        self.describe().0
    }

    /// The command, and the class and name of its keyspace event.
    fn describe(self) -> (&'static CStr, c_int, &'static CStr) {
        match self {
            Self::Set => (c"SET", raw::REDISMODULE_NOTIFY_STRING, c"set"),
            Self::HSet => (c"HSET", raw::REDISMODULE_NOTIFY_HASH, c"hset"),
            Self::HDel => (c"HDEL", raw::REDISMODULE_NOTIFY_HASH, c"hdel"),
            Self::Del => (c"DEL", raw::REDISMODULE_NOTIFY_GENERIC, c"del"),
            Self::Expire => (c"PEXPIREAT", raw::REDISMODULE_NOTIFY_GENERIC, c"expire"),
            Self::Persist => (c"PERSIST", raw::REDISMODULE_NOTIFY_GENERIC, c"persist"),
        }
    }
}

/// A key opened for writing. Opening it changes nothing and trips no WATCH.
///
/// Creating the key fires `new` in the middle of the write. The server itself goes on using the
/// value after that, as it does in SET and HSET, so no listener may free it then.
pub struct WriteKey<'a> {
    key: Key<'a>,
    name: ServerString,
    /// Announced once the key is closed, since another module's listener may touch it.
    changes: ArrayVec<WriteOp, { WriteOp::ALL.len() }>,
}

impl<'a> WriteKey<'a> {
    #[inline]
    pub fn open(context: &'a mut Context, name: ServerString) -> Self {
        let key = Key::open_with(context, &name, raw::REDISMODULE_READ | raw::REDISMODULE_WRITE);
        Self { key, name, changes: ArrayVec::new() }
    }

    /// Replaces whatever the key holds, and its expiry.
    #[inline]
    pub fn set_string(&mut self, value: &ServerString) {
        self.record(WriteOp::Set, std::slice::from_ref(value));
        // SAFETY: the key is open for writing, and takes its own reference to the value.
        unsafe { api!(RedisModule_StringSet)(self.key.raw, value.raw()) };
    }

    /// The same, but the key keeps its expiry. A string is changed in place: replacing it would
    /// remove its key, and announce a new one.
    pub fn update_string(&mut self, bytes: &[u8]) {
        let value = ServerString::new(bytes);
        let Some(old_length) = self.string().map(<[u8]>::len) else {
            let expires_ms = self.expires_ms();
            self.set_string(&value);
            return self.set_expiry(expires_ms);
        };
        self.record(WriteOp::Set, &[value, ServerString::new(b"KEEPTTL")]);
        let mut length = 0;
        // SAFETY: the key is a string that is open for writing, so the server unshares its bytes.
        let stored = unsafe {
            let resize = |length| api!(RedisModule_StringTruncate)(self.key.raw, length);
            // A string that grows gets twice the room that it needs, and gives that back only when
            // it shrinks.
            if bytes.len() > old_length {
                resize(bytes.len() + 1);
            }
            if bytes.len() != old_length {
                resize(bytes.len());
            }
            let mode = raw::REDISMODULE_WRITE as c_int;
            let start = api!(RedisModule_StringDMA)(self.key.raw, &mut length, mode);
            std::slice::from_raw_parts_mut(start.cast::<u8>(), length)
        };
        stored.copy_from_slice(bytes);
    }

    /// `pairs` is name, value, name, value… The key is a hash or missing.
    pub fn set_fields(&mut self, pairs: &[ServerString]) {
        if pairs.is_empty() {
            return;
        }
        assert!(matches!(self.kind(), KeyType::Hash | KeyType::Missing));
        self.record(WriteOp::HSet, pairs);
        for [name, value] in pairs.as_chunks().0 {
            self.write_field(name, value.raw());
        }
    }

    pub fn delete_fields(&mut self, names: &[ServerString]) {
        if self.kind() != KeyType::Hash {
            return;
        }
        let delete =
            |name: &&ServerString| self.write_field(name, raw::REDISMODULE_HASH_DELETE.cast_mut());
        if names.iter().filter(delete).count() > 0 {
            self.record(WriteOp::HDel, names);
        }
    }

    pub fn delete(&mut self) {
        if self.kind() != KeyType::Missing {
            self.record(WriteOp::Del, &[]);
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
            Some(time) => self.record(WriteOp::Expire, &[ServerString::of_number(time)]),
            None => self.record(WriteOp::Persist, &[]),
        }
        // SAFETY: the key is open for writing. -1 stands for no expiry.
        unsafe {
            api!(RedisModule_SetAbsExpire)(self.key.raw, expires_ms.map_or(-1, |time| time as i64))
        };
    }

    /// Returns whether the field was there.
    fn write_field(&mut self, name: &ServerString, value: *mut raw::RedisModuleString) -> bool {
        // SAFETY: the list is one name and its value, then null. Both are copied. Nothing is
        // borrowed from the key.
        unsafe {
            api!(RedisModule_HashSet)(self.key.raw, 0, name.raw(), value, ptr::null::<c_char>()) > 0
        }
    }

    #[inline]
    fn record(&mut self, change: WriteOp, arguments: &[ServerString]) {
        let command = change.command();
        let context = self.key.context.0;
        let verb = command.as_ptr();
        // The server sizes its array by the format, and `v` makes it reallocate.
        let formats = [c"s", c"ss", c"sss", c"ssss", c"sssss", c"ssssss", c"sssssss"];
        // SAFETY: `s` takes a string, `v` an array of strings and its length. Arguments beyond the
        // format are not read.
        let status = unsafe {
            let replicate = api!(RedisModule_Replicate);
            let name = self.name.raw();
            match formats.get(arguments.len()) {
                Some(format) => {
                    let [a, b, c, d, e, f] = std::array::from_fn(|at| {
                        arguments.get(at).map_or(ptr::null_mut(), ServerString::raw)
                    });
                    replicate(context, verb, format.as_ptr(), name, a, b, c, d, e, f)
                }
                None => replicate(
                    context,
                    verb,
                    c"sv".as_ptr(),
                    name,
                    arguments.as_ptr(),
                    arguments.len(),
                ),
            }
        };
        assert_eq!(status, OK, "{command:?} cannot be replicated");
        if !self.changes.contains(&change) {
            self.changes.push(change);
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
        if !self.changes.is_empty() {
            // SAFETY: both outlive the call.
            unsafe { api!(RedisModule_SignalModifiedKey)(self.key.context.0, self.name.raw()) };
        }
        for (_, class, event) in self.changes.iter().map(|change| change.describe()) {
            self.key.context.notify(class, event, &self.name);
        }
    }
}
