//! The keys that hold the last id issued, and the segments this server has leased off them.

use std::ops::RangeInclusive;

use shorten_core::arguments::{MAX_NUMBER, parse_number};
use shorten_core::mint::counter;
use shorten_core::mint::segments::Segments;
use shorten_core::{Result, quote, refuse};

use crate::links::keyspace::Keyspace;
use crate::redis::{Key, KeyType, ServerCell, ServerEvent, ServerString};

static SEGMENTS: ServerCell<Segments> = ServerCell::new(Segments::NONE);

pub fn on_server_event(event: ServerEvent) {
    match event {
        ServerEvent::Tick | ServerEvent::FlushStarted | ServerEvent::ConfigChanged => {}
        // After any of these, a counter may no longer cover the segment that was leased off it.
        ServerEvent::LoadStarted
        | ServerEvent::LoadEnded { .. }
        | ServerEvent::LoadReplacedAll
        | ServerEvent::Flushed(_)
        | ServerEvent::DatabasesSwapped(..)
        | ServerEvent::RoleChanged => forget_segments(),
    }
}

pub fn forget_segments() {
    SEGMENTS.take();
}

pub fn key_name(keyspace: &Keyspace, slot: Option<u16>, suffix: &[u8]) -> ServerString {
    ServerString::new(&counter::key_name(keyspace.scope, slot, suffix))
}

/// Also checks that the key may be written.
pub fn last_id(keyspace: &mut Keyspace, name: &ServerString) -> Result<u64> {
    match stored_id(&*keyspace.write_own(name, KeyType::String)?) {
        Some(id) => Ok(id),
        None => refuse!(
            ERR,
            "the key {} should hold the last id issued; set it to that number",
            quote(name)
        ),
    }
}

/// Call [`last_id`] first. It never lowers the id, which another module may have raised since.
pub fn raise_last_id(keyspace: &mut Keyspace, name: &ServerString, id: u64) {
    let mut key = keyspace.reopen(name);
    if stored_id(&key).is_some_and(|stored| stored < id) {
        key.update_string(&ServerString::of_number(id));
    }
}

fn stored_id(key: &Key) -> Option<u64> {
    match key.string() {
        Some(text) => parse_number(text).filter(|&id| id <= MAX_NUMBER),
        None => (key.kind() == KeyType::Missing).then_some(0),
    }
}

pub fn segment(keyspace: &Keyspace, counter: &[u8]) -> Option<RangeInclusive<u64>> {
    SEGMENTS.borrow().get(&(keyspace.context.database(), counter.into()))
}

pub fn set_segment(keyspace: &Keyspace, counter: &[u8], unused: RangeInclusive<u64>) {
    SEGMENTS.borrow_mut().set((keyspace.context.database(), counter.into()), unused);
}
