//! Keeps the indexes from taking the server to `maxmemory`, and frees them a little at a time.

use std::collections::BTreeMap;

use shorten_core::index::{Census, Index, USUAL_BYTES_PER_LINK};
use shorten_core::{Result, refuse};

use super::database::{Database, KeptIndex, Namespace};
use super::{INVENTORY, Inventory, with};
use crate::host::background::TimeSlice;
use crate::redis::{self, Context, Counter, log_notice};

/// An index is built only if it fits below this share of `maxmemory`. That is less than the share
/// at which it is dropped, so that it is not built again at once.
const ROOM_TO_BUILD: f32 = 0.85;
/// Above this share, the very next write could be refused, so freeing does not stop for time.
const FULL: f32 = 0.99;

pub static DROPPED: Counter = Counter::new();

#[derive(Default)]
pub struct MemoryWatch {
    /// Each with the bytes that it had.
    indexes: Vec<(Index, usize)>,
    databases: Vec<(Census, BTreeMap<Namespace, KeptIndex>)>,
    /// Whether there was a `maxmemory` at the latest event or new index.
    has_limit: bool,
}

impl MemoryWatch {
    pub fn check_for_limit(&mut self) {
        self.has_limit = redis::memory_in_use() > 0.0;
    }

    pub fn discard(&mut self, databases: impl IntoIterator<Item = Database>) {
        self.databases.extend(databases.into_iter().map(|it| (it.census, it.indexes)));
    }

    pub fn has_garbage(&self) -> bool {
        !(self.indexes.is_empty() && self.databases.is_empty())
    }

    pub fn bytes_to_free(&self) -> usize {
        let waiting = self.databases.iter().flat_map(|(_, indexes)| indexes.values());
        waiting.map(|kept| kept.index.bytes()).chain(self.indexes.iter().map(|it| it.1)).sum()
    }

    /// Returns false if there was nothing to free.
    pub fn free_a_part(&mut self) -> bool {
        if !self.indexes.is_empty() {
            self.indexes.pop_if(|(index, _)| !index.free_a_part());
            return true;
        }
        let Some((census, indexes)) = self.databases.last_mut() else { return false };
        match indexes.pop_last() {
            Some((_, kept)) => self.discard_index(kept.index),
            None if census.free_tally() => {}
            None => drop(self.databases.pop()),
        }
        true
    }

    fn discard_index(&mut self, index: Index) {
        let bytes = index.bytes();
        self.indexes.push((index, bytes));
    }
}

/// Called for every command of the server, because clients can fill it between two ticks.
#[inline]
pub fn on_command() {
    if INVENTORY.borrow().as_ref().is_some_and(|it| it.memory.has_limit) {
        with(Inventory::relieve_memory);
    }
}

/// Refuses unless an index of the namespace would fit.
pub fn check_has_room(context: &Context, database: &Database, namespace: &[u8]) -> Result<()> {
    let in_use = redis::memory_in_use();
    if in_use == 0.0 {
        return Ok(());
    }
    let maxmemory = context.info_field(c"memory", c"maxmemory").and_then(|it| it.parse().ok());
    let room = (ROOM_TO_BUILD - in_use) * maxmemory.unwrap_or(0.0);
    let links =
        database.census.get(namespace).map_or(0, |it| it.links.bounds.low.max(it.links.found));
    let each = database.bytes_per_link.get(namespace).map_or(USUAL_BYTES_PER_LINK, |&bytes| bytes);
    if room < links as f32 * each as f32 {
        refuse!(
            OOM,
            "an index of this namespace would take the server over {:.0}% of maxmemory; make room, or use SHORTEN.SCAN",
            100.0 * ROOM_TO_BUILD
        );
    }
    Ok(())
}

impl Inventory {
    /// While memory is short, frees indexes for up to a slice, the largest first.
    pub(super) fn relieve_memory(&mut self) {
        let mut slice = None;
        while self.may_have_indexes()
            && redis::is_memory_short()
            && (!slice.get_or_insert_with(TimeSlice::start).is_over()
                || redis::memory_in_use() > FULL)
            && (self.memory.free_a_part() || self.drop_largest_index())
        {}
    }

    fn may_have_indexes(&self) -> bool {
        self.memory.has_garbage() || self.databases.values().any(|it| !it.indexes.is_empty())
    }

    /// With all that are nearly as large, so that thousands of small ones take few rounds.
    fn drop_largest_index(&mut self) -> bool {
        let all = self.databases.values().flat_map(|database| database.indexes.values());
        let Some(largest) = all.map(|kept| kept.index.bytes()).max() else { return false };
        for database in self.databases.values_mut() {
            let large = database.indexes.iter().filter(|(_, it)| it.index.bytes() >= largest / 2);
            for namespace in Vec::from_iter(large.map(|(name, _)| name.clone())) {
                let Some(KeptIndex { index, .. }) = database.indexes.remove(&namespace) else {
                    continue;
                };
                database.bytes_per_link.extend(index.bytes_per_link().map(|it| (namespace, it)));
                self.memory.discard_index(index);
                DROPPED.add_one();
            }
        }
        log_notice("memory is short, so the largest indexes of links are dropped");
        true
    }
}
