//! What stands for a key in a Bloom filter, and a list of those from which to build one.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

const BITS: u32 = 48;
/// A list keeps a digest's top byte as the number of its bucket, and the other five in that bucket.
const STORED_BYTES: usize = 5;
const BUCKETS: usize = 256;
/// The count of distinct digests is within about 3%.
const SAMPLE: usize = 1024;

/// The `bloomfilter` crate runs SipHash twice over an item, so it is given one word, not the key.
#[derive(Clone, Copy, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Digest(pub(super) u64);

impl Digest {
    #[inline]
    pub fn of(key: &[u8], secret: u64) -> Self {
        Self(FixedState::with_seed(secret).hash_one(key) >> (64 - BITS))
    }

    /// Which of `count` equal ranges it is in.
    #[inline]
    pub(super) fn shard_index(self, count: u64) -> usize {
        ((u128::from(self.0) * u128::from(count)) >> BITS) as usize
    }
}

/// Digests in rough order, so that filling a Bloom filter from them stays in the processor's cache.
#[derive(Default)]
pub struct Digests {
    buckets: Vec<Vec<[u8; STORED_BYTES]>>,
    /// The smallest ones. How small they are tells how many distinct ones there have been.
    sample: BTreeSet<Digest>,
    /// The largest of a full sample.
    bound: Option<Digest>,
    pushed: u64,
    only_counts: bool,
}

/// How far [`Digests::read`] has come.
#[derive(Default)]
pub struct DigestCursor {
    bucket: usize,
    index: usize,
}

impl Digests {
    #[inline]
    pub fn push(&mut self, digest: Digest) {
        self.pushed += 1;
        if self.bound.is_none_or(|bound| digest < bound) {
            self.add_to_sample(digest);
        }
        if self.only_counts {
            return;
        }
        self.buckets.resize_with(BUCKETS, Vec::new);
        let [a, b, c, d, e, top, ..] = digest.0.to_le_bytes();
        let bucket = &mut self.buckets[usize::from(top)];
        if bucket.len() == bucket.capacity() {
            bucket.reserve_exact(bucket.len() / 4 + 4);
        }
        bucket.push([a, b, c, d, e]);
    }

    /// Gives up to `most` more. Returns false once there are none left.
    pub fn read(
        &self,
        cursor: &mut DigestCursor,
        most: usize,
        mut visit: impl FnMut(Digest),
    ) -> bool {
        let Some(bucket) = self.buckets.get(cursor.bucket) else { return false };
        let end = bucket.len().min(cursor.index + most);
        for &[a, b, c, d, e] in &bucket[cursor.index..end] {
            visit(Digest(u64::from_le_bytes([a, b, c, d, e, cursor.bucket as u8, 0, 0])));
        }
        *cursor = if end == bucket.len() {
            DigestCursor { bucket: cursor.bucket + 1, index: 0 }
        } else {
            DigestCursor { index: end, ..*cursor }
        };
        true
    }

    pub fn pushed(&self) -> u64 {
        self.pushed
    }

    pub fn distinct(&self) -> u64 {
        let estimate = |bound: Digest| ((SAMPLE as u64 - 1) << BITS) / bound.0.max(1);
        self.bound.map_or(self.sample.len() as u64, |bound| estimate(bound).min(self.pushed))
    }

    /// Whether [`Self::read`] gives all that were pushed.
    pub fn is_storing(&self) -> bool {
        !self.only_counts
    }

    /// From now on it only counts. Returns what it had, to be freed.
    pub fn take_stored(&mut self) -> Self {
        self.only_counts = true;
        Self { buckets: std::mem::take(&mut self.buckets), only_counts: true, ..Self::default() }
    }

    /// Returns whether there was a bucket left to free.
    pub fn free_bucket(&mut self) -> bool {
        self.only_counts = true;
        self.buckets.pop().is_some()
    }

    pub fn bytes(&self) -> usize {
        self.buckets.iter().map(|bucket| bucket.capacity() * STORED_BYTES).sum()
    }

    #[cold]
    fn add_to_sample(&mut self, digest: Digest) {
        self.sample.insert(digest);
        if self.sample.len() > SAMPLE {
            self.sample.pop_last();
        }
        self.bound = self.sample.last().copied().filter(|_| self.sample.len() == SAMPLE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_gives_back_every_digest_and_counts_the_distinct_ones() {
        for count in [0_u32, 700, 60_000] {
            let given = Vec::from_iter((0..count).map(|key| Digest::of(&key.to_le_bytes(), 1)));
            let (mut digests, mut cursor, mut read) =
                (Digests::default(), DigestCursor::default(), Vec::new());
            given.iter().chain(&given).for_each(|&digest| digests.push(digest));
            while digests.read(&mut cursor, 100, |digest| read.push(digest)) {}
            assert_eq!(read.len(), 2 * given.len());
            assert!(BTreeSet::from_iter(read) == BTreeSet::from_iter(given));
            assert!(digests.distinct().abs_diff(count.into()) <= u64::from(count / 10));
            assert!(digests.bytes() <= 7 * 2 * count as usize + 5120);
        }
    }
}
