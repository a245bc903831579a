//! MurmurHash3 x86-32, the textbook short code.

use super::{CodeSource, HashSource, OnCollision, Strategy};

pub const STRATEGY: Strategy = Strategy {
    name: "murmur32",
    source: CodeSource::Hash(HashSource {
        hash: |url, tuning| murmur3::murmur3_32_of_slice(url, tuning.seed).into(),
        on_collision: OnCollision::Rehash,
        to_code: |hash, format, _| format.write((hash as u32).into()),
        has_length: false,
    }),
};
