//! The unused ids of the segments that one server has leased.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::key::slot;

/// Clients choose namespaces, so there must be a bound. A dropped segment only leaves a gap.
const MAX_SEGMENTS: usize = 2 * slot::COUNT;

/// A database, and the name of a counter in it.
pub type SegmentKey = (u32, Vec<u8>);

/// When it is full, the segment that was used longest ago is dropped.
#[derive(Default)]
pub struct Segments {
    held: BTreeMap<SegmentKey, Segment>,
    by_last_use: BTreeMap<u64, SegmentKey>,
}

struct Segment {
    unused: RangeInclusive<u64>,
    last_use: u64,
}

impl Segments {
    pub const NONE: Self = Self { held: BTreeMap::new(), by_last_use: BTreeMap::new() };

    pub fn get(&self, owner: &SegmentKey) -> Option<RangeInclusive<u64>> {
        self.held.get(owner).map(|segment| segment.unused.clone())
    }

    pub fn set(&mut self, owner: SegmentKey, unused: RangeInclusive<u64>) {
        let last_use = self.by_last_use.last_key_value().map_or(0, |(latest, _)| latest + 1);
        if let Some(old) = self.held.insert(owner.clone(), Segment { unused, last_use }) {
            self.by_last_use.remove(&old.last_use);
        }
        self.by_last_use.insert(last_use, owner);
        if self.held.len() > MAX_SEGMENTS
            && let Some((_, idlest)) = self.by_last_use.pop_first()
        {
            self.held.remove(&idlest);
        }
    }
}
