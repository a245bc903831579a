//! MurmurHash3 x64-128, steered into the URL's slot on every server.

use super::{CodeFormat, CodeSource, HashSource, OnCollision, Strategy, StrategySettings};
use crate::key::code::Code;
use crate::key::slot;

pub const STRATEGY: Strategy = Strategy {
    name: "murmur",
    source: CodeSource::Hash(HashSource {
        hash: |url, tuning| murmur3::murmur3_x64_128_of_slice(url, tuning.seed),
        on_collision: OnCollision::Rehash,
        to_code,
        has_length: true,
    }),
};

/// Leaves room to multiply by any number of choices below 256.
const FRACTION_BITS: u32 = 120;

/// Reads the hash as a fraction below 1. Each choice multiplies it and keeps the remainder.
fn to_code(hash: u128, format: &CodeFormat, _: &StrategySettings) -> Code {
    let mut fraction = hash >> (128 - FRACTION_BITS);
    let mut choose = |choices: usize| {
        let scaled = fraction * choices as u128;
        fraction = scaled & ((1 << FRACTION_BITS) - 1);
        (scaled >> FRACTION_BITS) as usize
    };

    let alphabet = format.encoding.alphabet();
    let head_length = format.length - if format.is_steered { alphabet.tail_length() } else { 0 };
    let digits = alphabet.digits();
    let head: Code = (0..head_length).map(|_| digits[choose(digits.len())]).collect();
    if format.is_steered { slot::steer(head, format.slot, alphabet, choose) } else { head }
}
