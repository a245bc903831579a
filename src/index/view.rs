//! A filter, and the part of the keyspace that it can speak for.

use shorten_core::bloom::Filter;
use shorten_core::slot;

use super::Answer;

pub struct View {
    pub filter: Filter,
    /// Some servers hide a slot's keys from a scan while the slot is arriving, and tell a replica
    /// nothing of it. There the filter speaks only for slots in which the scan saw a key.
    pub seen_slots: Option<Box<[bool; slot::COUNT]>>,
}

impl View {
    #[inline]
    pub fn ask(&self, link_key: &[u8]) -> Answer {
        if self.seen_slots.as_ref().is_some_and(|seen| !seen[usize::from(slot::of(link_key))]) {
            Answer::Unknown
        } else if self.filter.may_contain(link_key) {
            Answer::Maybe
        } else {
            Answer::No
        }
    }

    pub fn add_scanned(&mut self, link_key: &[u8]) {
        self.filter.insert(link_key);
        if let Some(seen) = &mut self.seen_slots {
            seen[usize::from(slot::of(link_key))] = true;
        }
    }
}
