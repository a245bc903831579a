//! One byte for each name of a large host set, which rules out most other names.
//!
//! It is small enough to stay in the processor's cache, where the set's own tables do not.

/// Allocating this much at a time takes a few microseconds.
const STEP_WORDS: usize = 2048;

#[derive(Default)]
pub struct Prefilter {
    words: Vec<u64>,
    /// A power of two, or 0 for a prefilter that lets everything through.
    wanted_words: usize,
}

impl Prefilter {
    pub const NONE: Self = Self { words: Vec::new(), wanted_words: 0 };

    pub fn for_names(count: usize) -> Self {
        let wanted_words = (count / 8).next_power_of_two();
        Self { words: Vec::with_capacity(wanted_words), wanted_words }
    }

    /// Clears a part of it. Returns false once it is ready.
    pub fn prepare(&mut self) -> bool {
        let cleared = self.words.len();
        self.words.resize((cleared + STEP_WORDS).min(self.wanted_words), 0);
        cleared < self.wanted_words
    }

    pub fn insert(&mut self, hash: u64) {
        while self.prepare() {}
        let (index, bits) = self.place(hash);
        if let Some(word) = self.words.get_mut(index) {
            *word |= bits;
        }
    }

    #[inline]
    pub fn may_contain(&self, hash: u64) -> bool {
        let (index, bits) = self.place(hash);
        self.words.get(index).is_none_or(|word| word & bits == bits)
    }

    #[inline]
    fn place(&self, hash: u64) -> (usize, u64) {
        let bits = 1 << (hash >> 58) | 1 << (hash >> 52 & 63) | 1 << (hash >> 46 & 63);
        (hash as usize & self.wanted_words.wrapping_sub(1), bits)
    }
}
