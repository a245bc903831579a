//! Whether the Bloom filter in use should be replaced, and whether now is the time.

use std::time::{Duration, Instant};

use shorten_core::bloom::BloomFilter;

use super::build::capacity_for;
use super::census::Census;
use crate::host::{server, settings};
use crate::redis::{Context, KeyEvent};

/// A scan has to read the host's keys too. The next scan waits this long for each of them, so that
/// in a large database a few busy links cost at most a few percent of a core.
const REST_PER_OTHER_KEY: Duration = Duration::from_micros(10);

/// Fewer keys than this are never worth a scan.
const FEW: u64 = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// The Bloom filter has grown layers, holds many deleted links, or slots have come or gone.
    Worn,
    Oversized,
    Pressing,
}

pub struct Gauge {
    pub census: Census,
    /// The census may be far off, so the next build counts the links again.
    needs_recount: bool,
    /// How many keys of any kind the events add up to. An atomic slot migration fires no events.
    expected_keys: u64,
    unannounced_keys: u64,
    /// The census takes statistics without a link for a link, and cannot tell when they go.
    removed_statistics: u64,
    changes_since_tick: u64,
    links_at_tick: u64,
    rest_until: Instant,
}

impl Gauge {
    pub fn new() -> Self {
        Self {
            census: Census::default(),
            needs_recount: false,
            expected_keys: 0,
            unannounced_keys: 0,
            removed_statistics: 0,
            changes_since_tick: 0,
            links_at_tick: 0,
            rest_until: Instant::now(),
        }
    }

    #[inline]
    pub fn count_key(&mut self, event: KeyEvent) {
        let change = if event == KeyEvent::Arrived { 1 } else { -1 };
        self.expected_keys = self.expected_keys.saturating_add_signed(change);
    }

    #[inline]
    pub fn count_link(&mut self, database: u32, event: KeyEvent) {
        self.changes_since_tick += 1;
        self.census.count(database, event);
    }

    pub fn count_removed_statistics(&mut self) {
        self.changes_since_tick += 1;
        self.removed_statistics += 1;
    }

    pub fn on_flush(&mut self, context: &Context, database: Option<u32>) {
        match database {
            // A code that is in two databases was counted in only one of them.
            Some(database) => self.needs_recount |= self.census.flush(database) > 0,
            None => self.census = Census::default(),
        }
        self.expect_present_keys(context);
    }

    /// Returns the number of links to build for, if it is known.
    pub fn on_build_start(&mut self, context: &Context) -> Option<u64> {
        let is_known = !std::mem::take(&mut self.needs_recount) && !self.slots_have_moved();
        self.expect_present_keys(context);
        self.removed_statistics = 0;
        is_known.then(|| self.census.total())
    }

    pub fn on_build_end(&mut self, census: Census, other_keys: u64) {
        self.census = census;
        self.rest_until = Instant::now() + REST_PER_OTHER_KEY.mul_f64(other_keys as f64);
    }

    pub fn need(&self, filter: &BloomFilter) -> Option<Need> {
        let (inserted, capacity, links) =
            (filter.inserted(), filter.capacity(), self.census.total());
        let is_stale = inserted.saturating_sub(links) > (inserted / 4).max(FEW)
            || self.removed_statistics > (links / 2).max(FEW);
        if inserted > 5 * capacity || filter.error_rate() != settings::current().bloom_error_rate {
            Some(Need::Pressing)
        } else if capacity > 2 * capacity_for(links) {
            Some(Need::Oversized)
        } else {
            (inserted > capacity || is_stale || self.slots_have_moved()).then_some(Need::Worn)
        }
    }

    /// Returns whether to replace `filter` now.
    pub fn tick(&mut self, context: &Context, filter: &BloomFilter) -> bool {
        if server::in_cluster() {
            self.unannounced_keys = self.expected_keys.abs_diff(context.total_keys());
        }
        // A Bloom filter sized in the middle of a bulk change would be wrong again at once. But
        // steady traffic must not keep a large Bloom filter alive, so shrinking only waits while
        // links fall.
        let links = self.census.total();
        let is_calm = std::mem::take(&mut self.changes_since_tick) <= links / 500;
        let is_falling = links < std::mem::replace(&mut self.links_at_tick, links);
        Instant::now() >= self.rest_until
            && self.need(filter).is_some_and(|need| match need {
                Need::Pressing => true,
                Need::Oversized => is_calm || !is_falling,
                Need::Worn => is_calm,
            })
    }

    fn slots_have_moved(&self) -> bool {
        self.unannounced_keys > (self.census.total() / 4).max(FEW)
    }

    fn expect_present_keys(&mut self, context: &Context) {
        if server::in_cluster() {
            (self.expected_keys, self.unannounced_keys) = (context.total_keys(), 0);
        }
    }
}
