//! Replies. They are written straight to the client, so a command starts one only when it can no
//! longer fail.

use std::ffi::c_long;

use shorten_core::Error;

use super::Context;
use super::context::c_line;

/// A nested reply. The hot commands reply without building one.
pub enum Reply {
    Ok,
    Null,
    Number(u64),
    Text(Vec<u8>),
    Array(Vec<Reply>),
    /// In order. RESP2 gets a flat array.
    Map(Vec<(Vec<u8>, Reply)>),
}

impl Reply {
    pub fn text(text: impl Into<Vec<u8>>) -> Self {
        Self::Text(text.into())
    }

    pub fn map(entries: impl IntoIterator<Item = (impl Into<Vec<u8>>, Self)>) -> Self {
        Self::Map(entries.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }
}

impl Context {
    #[inline]
    pub fn reply_bytes(&self, bytes: &[u8]) {
        // SAFETY: the context is live, and the bytes are copied.
        unsafe {
            api!(RedisModule_ReplyWithStringBuffer)(self.0, bytes.as_ptr().cast(), bytes.len())
        };
    }

    #[inline]
    pub fn reply_null(&self) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithNull)(self.0) };
    }

    #[inline]
    pub fn reply_bytes_or_null(&self, bytes: Option<&[u8]>) {
        match bytes {
            Some(bytes) => self.reply_bytes(bytes),
            None => self.reply_null(),
        }
    }

    /// That many replies must follow.
    #[inline]
    pub fn reply_array(&self, length: usize) {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_ReplyWithArray)(self.0, length as c_long) };
    }

    pub fn reply_number(&self, number: u64) {
        // SAFETY: the context is live.
        unsafe {
            api!(RedisModule_ReplyWithLongLong)(self.0, number.try_into().unwrap_or(i64::MAX))
        };
    }

    pub fn reply(&self, reply: &Reply) {
        match reply {
            Reply::Ok => {
                // SAFETY: the context is live, and the text is copied.
                unsafe { api!(RedisModule_ReplyWithSimpleString)(self.0, c"OK".as_ptr()) };
            }
            Reply::Null => self.reply_null(),
            Reply::Number(number) => self.reply_number(*number),
            Reply::Text(bytes) => self.reply_bytes(bytes),
            Reply::Array(elements) => {
                self.reply_array(elements.len());
                elements.iter().for_each(|element| self.reply(element));
            }
            Reply::Map(entries) => {
                // SAFETY: the context is live, and that many pairs follow.
                unsafe { api!(RedisModule_ReplyWithMap)(self.0, entries.len() as c_long) };
                for (name, value) in entries {
                    self.reply_bytes(name);
                    self.reply(value);
                }
            }
        }
    }

    pub(super) fn reply_error(&self, error: &Error) {
        let line = c_line(&error.to_string());
        // SAFETY: the context is live, and the text is copied.
        unsafe { api!(RedisModule_ReplyWithError)(self.0, line.as_ptr()) };
    }
}
