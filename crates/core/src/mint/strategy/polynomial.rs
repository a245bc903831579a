//! The sum of code point × 1117^i, modulo `polynomial-modulus`, with linear probing.

use super::{CodeFormat, CodeSource, HashSource, OnCollision, Strategy, StrategySettings};
use crate::key::code::Code;
use crate::key::encoding::Encoding;

pub const STRATEGY: Strategy = Strategy {
    name: "polynomial",
    source: CodeSource::Hash(HashSource {
        hash,
        on_collision: OnCollision::AddOne,
        to_code,
        has_length: false,
    }),
};

const BASE: u64 = 1117;

/// A sum below this takes one more character without overflow.
const ROOM: u64 = 1 << 53;

fn hash(url: &[u8], tuning: &StrategySettings) -> u128 {
    let modulus = tuning.polynomial_modulus;
    // A URL that is not UTF-8 is refused later; until then any hash will do.
    let characters = str::from_utf8(url).unwrap_or_default().chars();
    let sum = characters.rev().fold(0, |sum, c| {
        // Division is the slow step, so it waits until the sum is about to overflow.
        let sum = if sum < ROOM { sum } else { sum % modulus };
        sum * BASE + u64::from(c)
    });
    (sum % modulus).into()
}

fn to_code(hash: u128, format: &CodeFormat, tuning: &StrategySettings) -> Code {
    let mut code = format.encoding.write(hash as u64 % tuning.polynomial_modulus);
    if format.encoding == Encoding::Base62 {
        code.reverse();
    }
    format.place(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deferred_division_agrees_with_the_definition() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..2000 {
            let modulus = random.u64(2..=1 << 48) >> random.u32(..40) | 2;
            let text: String = (0..random.usize(..80)).map(|_| random.char(..)).collect();
            let (mut sum, mut power) = (0, 1);
            for c in text.chars() {
                sum = (sum + u128::from(c) * power) % u128::from(modulus);
                power = power * 1117 % u128::from(modulus);
            }
            let tuning =
                StrategySettings { polynomial_modulus: modulus, ..StrategySettings::BLANK };
            assert_eq!(hash(text.as_bytes(), &tuning), sum);
        }
    }
}
