//! Links in order, in 12 bytes each. A `BTreeSet` of their places would take five times that.

use std::collections::BTreeMap;

use super::place::{Place, SortBy};
use super::table::{Id, Table};

const FULL_CHUNK: usize = 128;
/// A chunk below this joins the one before it.
const SPARSE_CHUNK: usize = FULL_CHUNK / 4;
const GROWTH: usize = 8;
/// With its share of spare room and of the tree.
pub const BYTES_PER_SLOT: usize = 15;

/// Only between equal keys does a search look at the entries, each of which is a cache miss.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    key: u64,
    id: Id,
}

/// Sorted chunks, the smallest places first.
#[derive(Default)]
pub struct Order {
    first: Vec<Slot>,
    /// Each under a place that is at most its own, and above all those before it.
    rest: BTreeMap<Place, Vec<Slot>>,
}

/// Tells where the links of an order stand.
#[derive(Clone, Copy)]
pub struct Places<'a>(pub SortBy, pub &'a Table);

impl Places<'_> {
    fn of(self, id: Id) -> Place {
        self.1[id].ranked_place(self.0)
    }

    /// How many slots of `chunk` are below `place`.
    fn count_below(self, place: &Place, chunk: &[Slot]) -> usize {
        let key = place.key();
        let is_below = |slot: &Slot| {
            let known = slot.key;
            known < key || (known == key && self.of(slot.id) < *place)
        };
        chunk.partition_point(is_below)
    }
}

impl Order {
    pub fn insert(&mut self, id: Id, places: Places) {
        let place = places.of(id);
        let slot = Slot { key: place.key(), id };
        let is_newest = self.rest.last_key_value().is_some_and(|(start, _)| *start < place);
        let chunk = match self.rest.last_entry() {
            Some(last) if is_newest => last.into_mut(),
            _ => self.chunk_for(&place),
        };
        let at = places.count_below(&place, chunk);
        if chunk.len() < FULL_CHUNK {
            if chunk.len() == chunk.capacity() {
                chunk.reserve_exact(GROWTH.min(chunk.len() + 1));
            }
            return chunk.insert(at, slot);
        }
        // New links come in order, and then leave full chunks behind.
        let upper = if at == FULL_CHUNK && is_newest {
            vec![slot]
        } else {
            let mut upper = chunk.split_off(FULL_CHUNK / 2);
            upper.reserve_exact(1);
            match at.checked_sub(FULL_CHUNK / 2) {
                Some(at) => upper.insert(at, slot),
                None => chunk.insert(at, slot),
            }
            chunk.shrink_to_fit();
            upper
        };
        self.rest.insert(places.of(upper[0].id), upper);
    }

    pub fn remove(&mut self, id: Id, places: Places) {
        let place = places.of(id);
        let (chunk, at) = self.find(id, &place, places);
        chunk.remove(at);
        if chunk.capacity() > chunk.len() + 2 * GROWTH {
            chunk.shrink_to_fit();
        }
        if chunk.len() < SPARSE_CHUNK {
            self.merge_down(&place);
        }
    }

    pub fn renumber(&mut self, old: Id, new: Id, places: Places) {
        let (chunk, at) = self.find(old, &places.of(old), places);
        chunk[at].id = new;
    }

    /// The largest first.
    pub fn below<'a>(
        &'a self,
        place: Option<&Place>,
        places: Places<'a>,
    ) -> impl Iterator<Item = Id> + use<'a> {
        let rest = match place {
            Some(place) => self.rest.range(..place),
            None => self.rest.range(..),
        };
        let mut chunks = rest.rev().map(|(_, chunk)| &chunk[..]).chain([&self.first[..]]);
        let top = chunks.next().unwrap_or_default();
        let top = &top[..place.map_or(top.len(), |place| places.count_below(place, top))];
        [top].into_iter().chain(chunks).flat_map(|chunk| chunk.iter().rev().map(|slot| slot.id))
    }

    /// Returns whether there was one.
    pub fn free_chunk(&mut self) -> bool {
        self.rest.pop_last().is_some()
    }

    fn find(&mut self, id: Id, place: &Place, places: Places) -> (&mut Vec<Slot>, usize) {
        let chunk = self.chunk_for(place);
        let at = places.count_below(place, chunk);
        assert!({ chunk[at].id } == id, "a link has moved without its slot");
        (chunk, at)
    }

    fn chunk_for(&mut self, place: &Place) -> &mut Vec<Slot> {
        self.rest.range_mut(..=place).next_back().map_or(&mut self.first, |(_, chunk)| chunk)
    }

    /// Joins the chunk for `place` to the one before it, if both fit in one.
    fn merge_down(&mut self, place: &Place) {
        let mut chunks = self.rest.range_mut(..=place).rev();
        let Some((start, upper)) = chunks.next() else { return };
        let lower = chunks.next().map_or(&mut self.first, |(_, chunk)| chunk);
        if lower.len() + upper.len() <= FULL_CHUNK {
            lower.reserve_exact(upper.len());
            lower.append(upper);
            let start = start.clone();
            self.rest.remove(&start);
        }
    }
}
