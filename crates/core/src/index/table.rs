//! The entries, numbered without gaps, and the way from a code to its entry.

use std::hash::BuildHasher;
use std::hint::black_box;
use std::ops::{Index, IndexMut};

use arrayvec::ArrayVec;
use foldhash::quality::FixedState;
use hashbrown::HashTable;

use super::entry::Entry;
use super::paged::Paged;

pub type Id = u32;

/// One large hash table would stall the server when it grew. So there are many small ones, and one
/// of them at a time is split or merged: linear hashing.
const LINKS_IN_A_SHARD: usize = 200;
const SHARD_BYTES_PER_LINK: usize = 11;

pub struct Table {
    entries: Paged<Entry>,
    /// There is at least one.
    shards: Vec<HashTable<Id>>,
    hasher: FixedState,
    long_code_bytes: usize,
}

impl Table {
    pub fn new(secret: u64) -> Self {
        Self {
            entries: Paged::default(),
            shards: vec![HashTable::new()],
            hasher: FixedState::with_seed(secret),
            long_code_bytes: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, id: Id) -> Option<&Entry> {
        self.entries.get(id as usize)
    }

    #[inline]
    pub fn find(&self, code: &[u8]) -> Option<Id> {
        let hash = self.hasher.hash_one(code);
        self.shards[self.shard_of(hash)].find(hash, |&id| *self[id].code == *code).copied()
    }

    #[inline]
    pub fn find_or_add(&mut self, code: &[u8]) -> Id {
        self.find(code).unwrap_or_else(|| self.add(code))
    }

    /// Brings what [`Self::find`] will read into the cache. Only short loops let the waits overlap.
    pub fn warm<'a, const N: usize>(&self, codes: impl Iterator<Item = &'a [u8]>) {
        let hashes = ArrayVec::<_, N>::from_iter(codes.map(|code| self.hasher.hash_one(code)));
        let likely = |&hash: &u64| self.shards[self.shard_of(hash)].find(hash, |_| true);
        for &id in ArrayVec::<_, N>::from_iter(hashes.iter().filter_map(likely)) {
            black_box((self[id].code.len(), self[id].bytes));
        }
    }

    /// The last entry gets the id.
    pub fn swap_remove(&mut self, id: Id) {
        let last = (self.len() - 1) as Id;
        self.unlink(id);
        if id != last {
            self.unlink(last);
        }
        self.long_code_bytes -= self[id].code.heap_bytes();
        if let Some(moved) = self.entries.pop().filter(|_| id != last) {
            self[id] = moved;
            self.link(id);
        }
        // Later than a split, so that one link that comes and goes does not cause both.
        if self.shards.len() > 1 && self.len() < (self.shards.len() - 1) * LINKS_IN_A_SHARD * 3 / 4
        {
            self.shards.pop().into_iter().flatten().for_each(|id| self.link(id));
        }
    }

    pub fn bytes(&self) -> usize {
        self.len() * (size_of::<Entry>() + SHARD_BYTES_PER_LINK) + self.long_code_bytes
    }

    pub fn free_a_part(&mut self) -> bool {
        self.entries.free_page() || self.shards.pop().is_some()
    }

    fn add(&mut self, code: &[u8]) -> Id {
        let id = Id::try_from(self.len()).expect("a namespace has under 2^32 links");
        self.entries.push(Entry { code: code.into(), ..Entry::default() });
        self.long_code_bytes += self[id].code.heap_bytes();
        self.link(id);
        if self.len() > self.shards.len() * LINKS_IN_A_SHARD {
            self.split_next_shard();
        }
        id
    }

    fn split_next_shard(&mut self) {
        let next = self.shards.len() - (1 << self.shards.len().ilog2());
        let half = || HashTable::with_capacity(LINKS_IN_A_SHARD);
        self.shards.push(half());
        let old = std::mem::replace(&mut self.shards[next], half());
        // All at once, so that the processor waits for the entries together.
        let hashed = Vec::from_iter(old.into_iter().map(|id| (self.hash_of(id), id)));
        hashed.into_iter().for_each(|(hash, id)| self.link_by(hash, id));
    }

    fn link(&mut self, id: Id) {
        self.link_by(self.hash_of(id), id);
    }

    fn link_by(&mut self, hash: u64, id: Id) {
        let shard = self.shard_of(hash);
        let Self { entries, shards, hasher, .. } = self;
        let code_of = |id: &Id| &*entries.get(*id as usize).expect("the id is in use").code;
        shards[shard].insert_unique(hash, id, |id| hasher.hash_one(code_of(id)));
    }

    fn unlink(&mut self, id: Id) {
        let hash = self.hash_of(id);
        let shard = self.shard_of(hash);
        self.shards[shard].find_entry(hash, |&it| it == id).expect("it is linked").remove();
    }

    fn hash_of(&self, id: Id) -> u64 {
        self.hasher.hash_one(&*self[id].code)
    }

    /// By bits that a shard itself does not use.
    #[inline]
    fn shard_of(&self, hash: u64) -> usize {
        let mask = self.shards.len().next_power_of_two() - 1;
        let shard = (hash >> 24) as usize & mask;
        if shard < self.shards.len() { shard } else { shard & (mask >> 1) }
    }
}

impl Index<Id> for Table {
    type Output = Entry;

    #[inline]
    fn index(&self, id: Id) -> &Entry {
        self.get(id).expect("the id is in use")
    }
}

impl IndexMut<Id> for Table {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Entry {
        self.entries.get_mut(id as usize).expect("the id is in use")
    }
}
