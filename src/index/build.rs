//! Building a filter from the keyspace, in steps of a few microseconds.

use shorten_core::bloom::Filter;
use shorten_core::{key, slot};

use super::view::View;
use crate::redis::{self, Context, KeyScan};
use crate::settings;

const BUCKETS_PER_STEP: usize = 32;
const MIN_CAPACITY: u64 = 4096;

/// Leaves room for two fifths more.
pub fn capacity_for(links: u64) -> u64 {
    (links + links * 2 / 5).max(MIN_CAPACITY)
}

pub struct Build {
    stage: Stage,
    scan: KeyScan,
    hides_slots: bool,
    /// Keys that the scan passed over because they are not the module's.
    pub other_keys: u64,
    /// Links that left while it ran. The new filter may or may not hold them.
    pub departures: u64,
}

enum Stage {
    /// Sizing by all keys instead could take a lot of the host's memory for a few links.
    Counting(u64),
    Allocating(View),
    Filling(View),
}

impl Build {
    /// Counts the links first, unless their number is known.
    pub fn new(links: Option<u64>, hides_slots: bool) -> Self {
        let stage = links
            .map_or(Stage::Counting(0), |links| Stage::Allocating(empty_view(links, hides_slots)));
        Self { stage, scan: KeyScan::new(), hides_slots, other_keys: 0, departures: 0 }
    }

    /// The finished filter of an empty keyspace.
    pub fn empty() -> View {
        let mut view = empty_view(0, false);
        while view.filter.allocate_shard() {}
        view
    }

    /// Returns false once the build is complete.
    pub fn step(&mut self, context: &Context) -> bool {
        let prefix = &settings::current().prefix;
        match &mut self.stage {
            Stage::Counting(links) => {
                let count = &mut |name: &[u8]| *links += u64::from(key::is_link(prefix, name));
                if !self.scan.step(context, BUCKETS_PER_STEP, count) {
                    *self = Self::new(Some(*links), self.hides_slots);
                }
                true
            }
            Stage::Allocating(view) => {
                if !view.filter.allocate_shard()
                    && let Stage::Allocating(view) =
                        std::mem::replace(&mut self.stage, Stage::Counting(0))
                {
                    self.stage = Stage::Filling(view);
                }
                true
            }
            Stage::Filling(view) => {
                self.scan.step(context, BUCKETS_PER_STEP, &mut |name| match key::link_of(
                    prefix, name,
                ) {
                    Some(link_key) => view.add_scanned(link_key),
                    None => self.other_keys += 1,
                })
            }
        }
    }

    /// Before the filling starts there is nothing to do: the scan will find the key.
    #[inline]
    pub fn on_arrival(&mut self, link_key: &[u8]) {
        if let Stage::Filling(view) = &mut self.stage {
            view.filter.insert(link_key);
        }
    }

    /// For when keys may have moved behind the cursor.
    pub fn rewind(&mut self) {
        self.scan = KeyScan::new();
        self.other_keys = 0;
        if let Stage::Counting(links) = &mut self.stage {
            *links = 0;
        }
    }

    pub fn bytes(&self) -> usize {
        match &self.stage {
            Stage::Counting(_) => 0,
            Stage::Allocating(view) | Stage::Filling(view) => view.filter.bytes(),
        }
    }

    pub fn into_view(self) -> Option<View> {
        match self.stage {
            Stage::Counting(_) => None,
            Stage::Allocating(view) | Stage::Filling(view) => Some(view),
        }
    }
}

fn empty_view(links: u64, hides_slots: bool) -> View {
    let error_rate = settings::current().bloom_error_rate;
    View {
        filter: Filter::unallocated(capacity_for(links), error_rate, redis::random_bytes()),
        seen_slots: hides_slots.then(|| Box::new([false; slot::COUNT])),
    }
}
