//! The ways to mint a code. A strategy only proposes numbers; the claim loop does the rest.
//!
//! To add one, write its file and list it in [`ALL`].

mod counter;
mod input;
mod murmur;
mod murmur32;
mod polynomial;
mod segment;
mod snowflake;
mod stride;

pub use input::{CodeFormat, StrategySettings};

use crate::key::code::Code;
use crate::{Result, quote, refuse};

pub const ALL: &[&Strategy] = &[
    &murmur::STRATEGY,
    &murmur32::STRATEGY,
    &polynomial::STRATEGY,
    &counter::STRATEGY,
    &segment::STRATEGY,
    &stride::STRATEGY,
    &snowflake::STRATEGY,
];

/// It makes the codes that must be random.
pub const RANDOM: &Strategy = &murmur::STRATEGY;

pub struct Strategy {
    pub name: &'static str,
    pub source: CodeSource,
}

pub enum CodeSource {
    Hash(HashSource),
    Ids(IdSource),
}

/// Codes derived from the URL.
pub struct HashSource {
    pub hash: fn(&[u8], &StrategySettings) -> u128,
    pub on_collision: OnCollision,
    /// Writes a hash, or 128 random bits, as a code.
    pub to_code: fn(u128, &CodeFormat, &StrategySettings) -> Code,
    /// Whether the code has a `LENGTH` in base62 or base32, rather than being a number.
    pub has_length: bool,
}

pub enum OnCollision {
    Rehash,
    AddOne,
}

/// Codes drawn from a number that is kept in the keyspace and only ever rises.
pub struct IdSource {
    /// The suffix of the key that holds the last id issued.
    pub key: &'static [u8],
    /// The id to issue after `last`, given the time in milliseconds.
    pub after: fn(u64, u64, &StrategySettings) -> Result<u64>,
    /// Whether ids are taken from the key `segment-size` at a time.
    pub leases: bool,
}

/// The key that `counter`, `segment`, `stride` and `SHORTEN.LEASE` share.
pub const COUNTER: &[u8] = b":counter";

pub fn named(name: &[u8]) -> Result<&'static Strategy> {
    match ALL.iter().find(|strategy| name.eq_ignore_ascii_case(strategy.name.as_bytes())) {
        Some(strategy) => Ok(strategy),
        None => {
            let names: Vec<_> = ALL.iter().map(|strategy| strategy.name).collect();
            refuse!(ERR, "unknown strategy {}; USING takes {}", quote(name), names.join(", "))
        }
    }
}
