//! The keys that hold the last id issued, and the segments this server has leased off them.

use std::ops::RangeInclusive;

use shorten_core::options::{MAX_NUMBER, parse_number};
use shorten_core::segments::Segments;
use shorten_core::{Result, quote, refuse, slot};

use crate::keyspace::Keyspace;
use crate::redis::{KeyType, ServerCell, ServerString, WriteKey};

static SEGMENTS: ServerCell<Segments> = ServerCell::new(Segments::NONE);

pub fn forget_segments() {
    SEGMENTS.take();
}

/// The key of one sequence. A cluster has one for each slot, and is given the slot.
pub fn key_name(keyspace: &Keyspace, slot: Option<u16>, suffix: &[u8]) -> ServerString {
    keyspace.name(slot.map(slot::tag).as_deref().unwrap_or(b"ids"), suffix)
}

pub struct LastId<'a> {
    key: WriteKey<'a>,
    pub value: u64,
}

impl<'a> LastId<'a> {
    pub fn open(keyspace: &Keyspace<'a>, name: &ServerString) -> Result<Self> {
        let key = keyspace.write_own(name, KeyType::String)?;
        match key.string().map_or(Some(0), parse_number) {
            Some(value) if value <= MAX_NUMBER => Ok(Self { key, value }),
            _ => refuse!(
                ERR,
                "the key {} should hold the last id issued; set it to that number",
                quote(name)
            ),
        }
    }

    pub fn set(mut self, id: u64) {
        self.key.update_string(&ServerString::of_number(id));
    }
}

pub fn segment(keyspace: &Keyspace, counter: &[u8]) -> Option<RangeInclusive<u64>> {
    SEGMENTS.borrow().get(&(keyspace.context.database(), counter.into()))
}

pub fn set_segment(keyspace: &Keyspace, counter: &[u8], unused: RangeInclusive<u64>) {
    SEGMENTS.borrow_mut().set((keyspace.context.database(), counter.into()), unused);
}
