//! A set of host names, each of which covers its subdomains.

use std::hash::BuildHasher;

use foldhash::fast::{FixedState, RandomState};
use hashbrown::HashTable;

use super::host::parse_name;
use super::parse::MAX_NAME_BYTES;
use super::prefilter::Prefilter;
use crate::Result;
use crate::arguments::list;

/// With this many, growing or freeing one shard of the largest set takes well under a millisecond.
const SHARDS_OF_A_LARGE_SET: usize = 1024;
const NAMES_IN_A_LARGE_SET: usize = 1_000_000;

/// A host that is not in it costs about one memory access for each of its labels, at any size.
#[derive(Default)]
pub struct HostSet {
    /// A power of two of them, or none while the set is unused.
    shards: Vec<HostShard>,
    prefilter: Prefilter,
    /// Random, so that the author of a feed cannot make its names collide.
    seed: u64,
    count: usize,
    digest: u64,
}

#[derive(Default)]
struct HostShard {
    /// Each name, after a byte with its length.
    names: Vec<u8>,
    starts: HashTable<u32>,
}

impl HostSet {
    pub const NONE: Self =
        Self { shards: Vec::new(), prefilter: Prefilter::NONE, seed: 0, count: 0, digest: 0 };

    /// An empty set that can take millions of names without a long pause.
    pub fn large() -> Self {
        Self {
            prefilter: Prefilter::for_names(NAMES_IN_A_LARGE_SET),
            ..Self::with_shards(SHARDS_OF_A_LARGE_SET)
        }
    }

    /// Does a part of what the first name would otherwise wait for. Returns false once nothing is
    /// left.
    pub(super) fn prepare(&mut self) -> bool {
        self.prefilter.prepare()
    }

    fn with_shards(count: usize) -> Self {
        let shards = std::iter::repeat_with(HostShard::default).take(count).collect();
        Self { shards, seed: RandomState::default().hash_one(0), ..Self::NONE }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let mut hosts =
            Self { prefilter: Prefilter::for_names(list::items(text).count()), ..Self::NONE };
        for entry in list::items(text) {
            hosts.insert(&parse_name(entry)?);
        }
        Ok(hosts)
    }

    /// `name` comes from [`parse_name`].
    pub(super) fn insert(&mut self, name: &[u8]) {
        if self.shards.is_empty() {
            *self = Self { prefilter: std::mem::take(&mut self.prefilter), ..Self::with_shards(1) };
        }
        let hasher = FixedState::with_seed(self.seed);
        let hash = hasher.hash_one(name);
        if self.contains(name, hash) {
            return;
        }
        self.prefilter.insert(hash);
        let index = self.shard_of(hash);
        let HostShard { names, starts } = &mut self.shards[index];
        let start = u32::try_from(names.len()).expect("a shard has less than 4 GB");
        names.push(u8::try_from(name.len()).expect("a name has at most 253 bytes"));
        names.extend_from_slice(name);
        starts.insert_unique(hash, start, |&start| hasher.hash_one(name_at(names, start)));
        self.count += 1;
        self.digest = self.digest.wrapping_add(list::digest_of_item(name));
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Equal for sets of the same names, in any order and spelling.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    #[inline]
    pub fn covers(&self, host: &[u8]) -> bool {
        self.count > 0 && self.covers_a_suffix(host)
    }

    fn covers_a_suffix(&self, host: &[u8]) -> bool {
        let hasher = FixedState::with_seed(self.seed);
        let mut name = host;
        loop {
            if name.len() <= MAX_NAME_BYTES && self.contains(name, hasher.hash_one(name)) {
                return true;
            }
            match name.iter().position(|&byte| byte == b'.') {
                Some(dot) => name = &name[dot + 1..],
                None => return false,
            }
        }
    }

    /// Frees part of a set that is no longer asked. Returns false once nothing is left.
    pub fn free_shard(&mut self) -> bool {
        self.count = 0;
        self.shards.pop().is_some()
    }

    #[inline]
    fn contains(&self, name: &[u8], hash: u64) -> bool {
        self.prefilter.may_contain(hash) && {
            let HostShard { names, starts } = &self.shards[self.shard_of(hash)];
            starts.find(hash, |&start| name_at(names, start) == name).is_some()
        }
    }

    /// The table uses the hash's lowest and highest bits, so the shard is chosen by others.
    #[inline]
    fn shard_of(&self, hash: u64) -> usize {
        (hash >> 32) as usize & (self.shards.len() - 1)
    }
}

fn name_at(names: &[u8], start: u32) -> &[u8] {
    let start = start as usize;
    &names[start + 1..][..usize::from(names[start])]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_set_covers_its_names_and_their_subdomains_and_nothing_else() {
        let mut hosts = HostSet::large();
        (0..60_000).for_each(|n| hosts.insert(format!("h{}.example", n % 50_000 * 2).as_bytes()));
        assert_eq!(hosts.count(), 50_000);
        for n in 0..100_000 {
            assert_eq!(hosts.covers(format!("a.h{n}.example").as_bytes()), n % 2 == 0);
            assert!(!hosts.covers(format!("ah{n}.example").as_bytes()));
        }
    }

    #[test]
    fn the_digest_depends_on_the_names_alone() {
        let digest = |text| HostSet::parse(text).unwrap().digest();
        assert_eq!(digest("a.example b.example"), digest("B.example. *.a.example a.example"));
        assert_ne!(digest("a.example b.example"), digest("a.example c.example"));
    }
}
