//! MurmurHash3 x64-128, steered into the URL's slot on every server.

use super::{Hashing, OnCollision, Shape, Source, Strategy, Tuning};
use crate::key::code::Code;
use crate::key::encoding::DIGITS;
use crate::key::slot;

pub const STRATEGY: Strategy = Strategy {
    name: "murmur",
    source: Source::Hash(Hashing {
        hash: |url, tuning| murmur3::murmur3_x64_128_of_slice(url, tuning.seed),
        on_collision: OnCollision::Rehash,
        spell,
        has_length: true,
    }),
};

/// Leaves room to multiply by any number of choices below 256.
const FRACTION_BITS: u32 = 120;

/// Reads the hash as a fraction below 1. Each choice multiplies it and keeps the remainder.
fn spell(hash: u128, shape: &Shape, _: &Tuning) -> Code {
    let mut fraction = hash >> (128 - FRACTION_BITS);
    let mut choose = |choices: usize| {
        let scaled = fraction * choices as u128;
        fraction = scaled & ((1 << FRACTION_BITS) - 1);
        (scaled >> FRACTION_BITS) as usize
    };

    // A random code need not be repeatable in a cluster, and is harder to guess unsteered.
    let is_steered = shape.in_cluster || shape.is_repeatable;
    let head_length = shape.length - if is_steered { slot::TAIL_LENGTH } else { 0 };
    let mut code: Code = (0..head_length).map(|_| DIGITS[choose(DIGITS.len())]).collect();
    if is_steered {
        let tails = slot::Tails::to(shape.slot, &code);
        code.extend(tails.nth(choose(tails.count())));
    }
    code
}
