//! Building a Bloom filter from the keyspace, in steps of a few microseconds.

use shorten_core::bloom::BloomFilter;
use shorten_core::key;

use super::census::Census;
use super::view::View;
use crate::host::walk::Walk;
use crate::host::{server, settings};
use crate::redis::{self, Context, KeyEvent};

const MIN_CAPACITY: u64 = 4096;

/// Leaves room for two fifths more.
pub fn capacity_for(links: u64) -> u64 {
    (links + links * 2 / 5).max(MIN_CAPACITY)
}

pub struct Build {
    /// `None` while the links are counted. Sizing by all keys instead could take a lot of the
    /// host's memory for a few links.
    filter: Option<BloomFilter>,
    is_filling: bool,
    walk: Walk,
    pub census: Census,
    /// Keys that the scan passed over because they are not the module's.
    pub other_keys: u64,
}

impl Build {
    /// Counts the links first, unless their number is known.
    pub fn new(links: Option<u64>) -> Self {
        Self {
            filter: links.map(unallocated_filter),
            is_filling: false,
            walk: Walk::new(server::databases(), links.is_some() && server::may_hide_slots()),
            census: Census::default(),
            other_keys: 0,
        }
    }

    /// The finished Bloom filter of an empty keyspace.
    pub fn empty() -> View {
        let mut filter = unallocated_filter(0);
        while filter.allocate_shard() {}
        View { filter, proven_slots: None }
    }

    /// Returns false once the build is complete.
    pub fn step(&mut self, context: &Context) -> bool {
        let prefix = &settings::current().prefix;
        match &mut self.filter {
            None => {
                let has_more = self.walk.step(context, |database, name| {
                    if key::is_link(prefix, name) {
                        self.census.count(database, KeyEvent::Arrived);
                    }
                });
                if !has_more {
                    *self = Self::new(Some(self.census.total()));
                }
                true
            }
            Some(filter) if !self.is_filling => {
                self.is_filling = !filter.allocate_shard();
                true
            }
            Some(filter) => self.walk.step(context, |database, name| {
                match key::link_of(prefix, name).map(|link_key| filter.insert(link_key)) {
                    Some(true) => self.census.count(database, KeyEvent::Arrived),
                    Some(false) => {}
                    None => self.other_keys += 1,
                }
            }),
        }
    }

    /// Ends a run of steps.
    pub fn pause(&mut self) {
        self.walk.pause();
    }

    /// Before the filling starts there is nothing to do: the scan will find the key.
    #[inline]
    pub fn on_arrival(&mut self, link_key: &[u8]) {
        if let Some(filter) = self.filter.as_mut().filter(|_| self.is_filling) {
            filter.insert(link_key);
        }
    }

    #[inline]
    pub fn count(&mut self, database: u32, event: KeyEvent) {
        if self.is_filling {
            self.census.count(database, event);
        }
    }

    pub fn follow_swap(&mut self, first: u32, second: u32) {
        self.walk.follow_swap(first, second);
        self.census.swap(first, second);
    }

    pub fn bytes(&self) -> usize {
        self.filter.as_ref().map_or(0, BloomFilter::bytes)
    }

    pub fn abandon(self) -> Option<BloomFilter> {
        self.filter
    }

    /// For a complete build.
    pub fn finish(self) -> (View, Census) {
        let filter = self.filter.expect("it has been filled");
        (View { filter, proven_slots: self.walk.into_proven_slots() }, self.census)
    }
}

fn unallocated_filter(links: u64) -> BloomFilter {
    let error_rate = settings::current().bloom_error_rate;
    BloomFilter::unallocated(capacity_for(links), error_rate, redis::random_bytes())
}
