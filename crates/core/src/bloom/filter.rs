//! A Bloom filter that keeps its error rate past its capacity, and is allocated in small pieces.
//!
//! It is split into shards. A full shard adds a layer with a stricter rate, and the rates of all
//! layers sum to the one that was asked for. Layers slow a query down, so the owner replaces a
//! layered Bloom filter with a larger one when it can.

use std::f64::consts::LN_2;
use std::hash::Hasher;

use bloomfilter::Bloom;
use bloomfilter::reexports::siphasher::sip::SipHasher13;

use super::digest::Digest;

/// About 100 KB at the default rate: allocated or freed in well under a millisecond.
const SHARD_CAPACITY: u64 = 65_536;

/// The part of the error rate that the first layer may use. Each later one gets half of the rest.
const FIRST_LAYER_SHARE: f64 = 0.7;

/// What the crate puts before a layer's bits.
const HEADER_BYTES: usize = 45;

pub struct BloomFilter {
    shards: Vec<Shard>,
    shard_count: u64,
    capacity: u64,
    error_rate: f64,
    seed: [u8; 32],
    /// The pair that every layer derives from the seed.
    hashers: [SipHasher13; 2],
    len: u64,
    bytes: usize,
}

struct Shard {
    newest: Bloom<Digest>,
    full: Vec<Bloom<Digest>>,
    /// How many items all its layers are sized for, and how many of those are still to come.
    capacity: u64,
    room: u64,
}

impl BloomFilter {
    /// An empty Bloom filter, usable once [`Self::allocate_shard`] has returned false.
    pub fn unallocated(capacity: u64, error_rate: f64, seed: [u8; 32]) -> Self {
        let shard_count = capacity.div_ceil(SHARD_CAPACITY);
        let shards = Vec::with_capacity(shard_count as usize);
        let bytes = shards.capacity() * size_of::<Shard>();
        let hashers = [0, 1].map(|half| SipHasher13::new_with_key(&seed.as_chunks().0[half]));
        Self { shards, shard_count, capacity, error_rate, seed, hashers, len: 0, bytes }
    }

    /// Returns whether there was a shard left to allocate.
    pub fn allocate_shard(&mut self) -> bool {
        if self.shards.len() as u64 == self.shard_count {
            return false;
        }
        let capacity = self.capacity.div_ceil(self.shard_count);
        let newest = layer(capacity, self.error_rate * FIRST_LAYER_SHARE, &self.seed);
        self.bytes += newest.as_slice().len();
        self.shards.push(Shard { newest, full: Vec::new(), capacity, room: capacity });
        true
    }

    /// Returns whether there was a shard left to free. The Bloom filter is unusable from then on.
    pub fn free_shard(&mut self) -> bool {
        let Some(shard) = self.shards.pop() else {
            return false;
        };
        self.bytes -= shard
            .full
            .iter()
            .chain([&shard.newest])
            .map(|layer| layer.as_slice().len())
            .sum::<usize>();
        true
    }

    #[inline]
    pub fn may_contain(&self, item: Digest) -> bool {
        let shard = &self.shards[item.shard_index(self.shard_count)];
        shard.newest.check(&item) || shard.full.iter().any(|layer| layer.check(&item))
    }

    /// Returns whether the key was new to the Bloom filter.
    #[inline]
    pub fn insert(&mut self, item: Digest) -> bool {
        let index = item.shard_index(self.shard_count);
        let shard = &mut self.shards[index];
        if shard.newest.check_and_set(&item) {
            return false;
        }
        self.len += 1;
        shard.room -= 1;
        if shard.room == 0 {
            self.add_layer(index);
        }
        true
    }

    /// Calls `touch` with each byte that a query for `item` may read, so that it can be prefetched.
    ///
    /// The crate does not tell where it probes, so this repeats its arithmetic. Were that to
    /// change, answers would stay right and only get slower.
    #[inline]
    pub fn prefetch(&self, item: Digest, mut touch: impl FnMut(&u8)) {
        let [first, second] = self.hashers.map(|mut hasher| {
            hasher.write_u64(item.0);
            hasher.finish()
        });
        let shard = &self.shards[item.shard_index(self.shard_count)];
        for layer in shard.full.iter().chain([&shard.newest]) {
            let bytes = &layer.as_slice()[HEADER_BYTES..];
            for probe in 0..u64::from(layer.number_of_hash_functions()) {
                let hash = if probe == 1 {
                    second
                } else {
                    first.wrapping_add(second.wrapping_mul(probe))
                };
                touch(&bytes[(hash % (bytes.len() as u64 * 8) / 8) as usize]);
            }
        }
    }

    /// About how many distinct keys were inserted.
    pub fn inserted(&self) -> u64 {
        self.len
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    pub fn error_rate(&self) -> f64 {
        self.error_rate
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    #[cold]
    fn add_layer(&mut self, index: usize) {
        let shard = &mut self.shards[index];
        let shard_index = (1.0 - FIRST_LAYER_SHARE) / 2_f64.powi(shard.full.len() as i32 + 1);
        shard.room = shard.capacity.div_ceil(2);
        shard.capacity += shard.room;
        let newest = layer(shard.room, self.error_rate * shard_index, &self.seed);
        self.bytes += newest.as_slice().len();
        shard.full.push(std::mem::replace(&mut shard.newest, newest));
    }
}

/// Uses half the textbook number of probes, each a likely cache miss, for about 13% more bits.
fn layer(capacity: u64, error_rate: f64, seed: &[u8; 32]) -> Bloom<Digest> {
    let probes = (-error_rate.log2() / 2.0).ceil();
    let bits = -probes * capacity as f64 / (1.0 - error_rate.powf(1.0 / probes)).ln();
    let bytes = (bits / 8.0).ceil();
    // The crate derives the number of probes from this count.
    let nominal_items = (bytes * 8.0 * LN_2 / probes).ceil();
    Bloom::new_with_seed(bytes as usize, nominal_items as usize, seed)
        .expect("the sizes are positive")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(key: u32) -> Digest {
        Digest::of(&key.to_le_bytes(), 7)
    }

    fn filter_with_keys(capacity: u64, error_rate: f64, keys: u32) -> BloomFilter {
        let mut filter =
            BloomFilter::unallocated(capacity, error_rate, std::array::from_fn(|i| i as u8));
        while filter.allocate_shard() {}
        for key in 0..keys {
            filter.insert(digest(key));
        }
        filter
    }

    #[test]
    fn it_keeps_every_key_and_its_error_rate_however_far_it_grows() {
        for (capacity, error_rate, keys) in
            [(140_000, 0.01, 139_000), (4096, 0.01, 100_000), (4096, 0.1, 20_000)]
        {
            let filter = filter_with_keys(capacity, error_rate, keys);
            assert!((0..keys).all(|key| filter.may_contain(digest(key))));
            let strangers = (keys..keys + 100_000).filter(|&key| filter.may_contain(digest(key)));
            let measured = strangers.count() as f64 / 100_000.0;
            assert!(measured < error_rate * 1.1, "{measured} with {keys} keys");
        }
    }

    #[test]
    fn it_foresees_the_bytes_that_the_crate_uses() {
        for key in 0..200_u32 {
            let mut filter = filter_with_keys(4096, 0.01, 0);
            filter.insert(digest(key));
            let mut foreseen = std::collections::BTreeSet::new();
            filter.prefetch(digest(key), |byte| foreseen.extend([std::ptr::from_ref(byte)]));
            let set = filter.shards[0].newest.as_slice()[HEADER_BYTES..]
                .iter()
                .filter(|&&byte| byte != 0);
            assert!(set.map(std::ptr::from_ref).eq(foreseen));
        }
    }

    #[test]
    fn freeing_gives_back_every_layer() {
        let mut filter = filter_with_keys(4096, 0.01, 20_000);
        assert!(filter.bytes() > 30_000);
        while filter.free_shard() {}
        assert!(filter.bytes() < 1000);
    }
}
