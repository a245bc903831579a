//! Memory that is given back a little at a time.

use shorten_core::bloom::{BloomFilter, Digests};

const SMALL: usize = 64 * 1024;

#[derive(Default)]
pub struct LazyFree {
    pub filters: Vec<BloomFilter>,
    pub digests: Vec<Digests>,
}

impl LazyFree {
    pub fn is_empty(&self) -> bool {
        self.filters.is_empty() && self.digests.is_empty()
    }

    /// So that a script of many flushes piles none up.
    pub fn free_small(&mut self) {
        self.filters.retain(|filter| filter.bytes() > SMALL);
        self.digests.retain(|digests| digests.bytes() > SMALL);
    }

    pub fn free_a_part(&mut self) {
        self.filters.pop_if(|filter| !filter.free_shard());
        self.digests.pop_if(|digests| !digests.free_bucket());
    }

    pub fn bytes(&self) -> usize {
        self.filters
            .iter()
            .map(BloomFilter::bytes)
            .chain(self.digests.iter().map(Digests::bytes))
            .sum()
    }
}
