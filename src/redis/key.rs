//! Reading a key.

use std::ffi::{c_char, c_int, c_void};
use std::{ptr, slice};

use redis_module::raw;

use super::guard::guarded;
use super::scan::ScanCursor;
use super::{Context, ServerString, string};

#[derive(Clone, Copy, PartialEq)]
pub enum KeyType {
    Missing,
    String,
    Hash,
    Other,
}

/// An open key. The handle points at the value, so it is the only one open, and nothing that fires
/// an event for another key can happen while it lives.
pub struct Key<'a> {
    /// Null for a missing key that was opened for reading.
    pub(super) raw: *mut raw::RedisModuleKey,
    pub(super) context: &'a mut Context,
}

impl<'a> Key<'a> {
    #[inline]
    pub fn open(context: &'a mut Context, name: &ServerString) -> Self {
        Self::open_with(context, name, raw::REDISMODULE_READ)
    }

    /// Opens it without making it look recently used.
    pub fn peek(context: &'a mut Context, name: &ServerString) -> Self {
        Self::open_with(context, name, raw::REDISMODULE_READ | raw::REDISMODULE_OPEN_KEY_NOTOUCH)
    }

    #[inline]
    pub(super) fn open_with(context: &'a mut Context, name: &ServerString, mode: u32) -> Self {
        // SAFETY: the context is live, no other key is open, and the handle takes its own
        // reference to the name.
        let raw = unsafe { api!(RedisModule_OpenKey)(context.0, name.raw(), mode as c_int) };
        Self { raw, context }
    }

    /// To reply with what is borrowed from the key.
    #[inline]
    pub fn context(&self) -> &Context {
        self.context
    }

    #[inline]
    pub fn kind(&self) -> KeyType {
        // SAFETY: the handle is open or null, which the server takes for a missing key.
        match unsafe { api!(RedisModule_KeyType)(self.raw) } as isize {
            raw::REDISMODULE_KEYTYPE_EMPTY => KeyType::Missing,
            raw::REDISMODULE_KEYTYPE_STRING => KeyType::String,
            raw::REDISMODULE_KEYTYPE_HASH => KeyType::Hash,
            _ => KeyType::Other,
        }
    }

    /// The value, if the key is a string.
    #[inline]
    pub fn string(&self) -> Option<&[u8]> {
        let mut length = 0;
        // SAFETY: the first call may move the bytes. They then stay in place until this key is
        // written or an event fires, and both take `&mut`.
        (self.kind() == KeyType::String).then(|| unsafe {
            let start =
                api!(RedisModule_StringDMA)(self.raw, &mut length, raw::REDISMODULE_READ as c_int);
            slice::from_raw_parts(start.cast(), length)
        })
    }

    /// The length of [`Self::string`]. Unlike that, it leaves a short string stored as it is.
    #[inline]
    pub fn string_length(&self) -> Option<usize> {
        // SAFETY: the key is open.
        (self.kind() == KeyType::String).then(|| unsafe { api!(RedisModule_ValueLength)(self.raw) })
    }

    /// A field, if the key is a hash that has it.
    pub fn field(&self, name: &'static str) -> Option<ServerString> {
        self.field_named(&ServerString::constant(name))
    }

    pub fn field_named(&self, name: &ServerString) -> Option<ServerString> {
        if self.raw.is_null() {
            return None;
        }
        let mut value = ptr::null_mut();
        // SAFETY: the list is one name and its destination, then null. For a key of another type
        // the server leaves `value` alone; otherwise it is null or a copy. No event fires, even
        // for a field that has expired.
        unsafe {
            api!(RedisModule_HashGet)(
                self.raw,
                0,
                name.raw(),
                &raw mut value,
                ptr::null::<c_char>(),
            );
            ServerString::adopt(value)
        }
    }

    /// Every field and its value, if the key is a hash.
    pub fn fields(&self) -> Vec<(Vec<u8>, Vec<u8>)> {
        type Fields = Vec<(Vec<u8>, Vec<u8>)>;
        unsafe extern "C" fn collect(
            _key: *mut raw::RedisModuleKey,
            name: *mut raw::RedisModuleString,
            value: *mut raw::RedisModuleString,
            fields: *mut c_void,
        ) {
            // SAFETY: `fields` is the vector below, and a hash's entries have both strings.
            let (fields, name, value) = unsafe {
                (&mut *fields.cast::<Fields>(), string::bytes(name), string::bytes(value))
            };
            guarded(|| fields.push((name.into(), value.into())));
        }

        let mut fields = Fields::new();
        let cursor = ScanCursor::new();
        let mut has_more = self.kind() == KeyType::Hash;
        while has_more {
            // SAFETY: the key is an open hash, and `fields` outlives the call.
            has_more = unsafe {
                api!(RedisModule_ScanKey)(
                    self.raw,
                    cursor.0,
                    Some(collect),
                    (&raw mut fields).cast(),
                ) != 0
            };
        }
        fields
    }

    pub fn expires_ms(&self) -> Option<u64> {
        if self.kind() == KeyType::Missing {
            return None;
        }
        // SAFETY: the key has a value, which Redis 8 does not check. No expiry is -1.
        unsafe { api!(RedisModule_GetAbsExpire)(self.raw) }.try_into().ok()
    }

    #[inline]
    pub(super) fn close(&mut self) {
        let raw = std::mem::replace(&mut self.raw, ptr::null_mut());
        if !raw.is_null() {
            // SAFETY: the handle is open, and is not used again.
            unsafe { api!(RedisModule_CloseKey)(raw) }
        }
    }
}

impl Drop for Key<'_> {
    #[inline]
    fn drop(&mut self) {
        self.close();
    }
}
