//! MurmurHash3 x86-32, the textbook short code.

use super::{Hashing, OnCollision, Source, Strategy};

pub const STRATEGY: Strategy = Strategy {
    name: "murmur32",
    source: Source::Hash(Hashing {
        hash: |url, tuning| murmur3::murmur3_32_of_slice(url, tuning.seed).into(),
        on_collision: OnCollision::Rehash,
        spell: |hash, shape, _| shape.write((hash as u32).into()),
        has_length: false,
    }),
};
