//! What the key of a link's counts holds.

use shorten_core::stats::{STATS_MARKER, Statistics};
use shorten_core::{Error, Result, quote};

use crate::links::keyspace::foreign_value;
use crate::redis::{Key, KeyType};

pub enum Form<'k> {
    Missing,
    /// With the visitors. It may be damaged.
    Packed(&'k [u8]),
    /// The visitors have their own key.
    Hash,
}

impl<'k> Form<'k> {
    /// `None` for another program's value.
    #[inline]
    pub fn of(key: &'k Key) -> Option<Self> {
        match key.kind() {
            KeyType::Missing => Some(Self::Missing),
            KeyType::Hash => Some(Self::Hash),
            _ => key.string().filter(|bytes| bytes.starts_with(STATS_MARKER)).map(Self::Packed),
        }
    }

    #[inline]
    pub fn checked(key: &'k Key, name: &[u8]) -> Result<Self> {
        Self::of(key).ok_or_else(|| foreign_value(name))
    }
}

pub fn unpack(bytes: &[u8], name: &[u8]) -> Result<Statistics> {
    Statistics::unpack(bytes).ok_or_else(|| damaged(name))
}

pub fn damaged(name: &[u8]) -> Error {
    Error::new("ERR", format_args!("the key {} holds damaged statistics; delete it", quote(name)))
}
