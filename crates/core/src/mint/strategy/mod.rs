//! The ways to mint a code. A strategy only proposes numbers; [`crate::mint::claim`] does the rest.
//!
//! To add one, write its file and list it in the table below.

use std::borrow::Cow;

use crate::host::settings::Settings;
use crate::key::code::Code;
use crate::mint::plan::{Plan, Routed};
use crate::{Result, quote, refuse};

macro_rules! table {
    ($($file:ident),+) => {
        $(mod $file;)+
        pub const ALL: &[&Strategy] = &[$(&$file::STRATEGY),+];
    };
}

table!(murmur, murmur32, polynomial, counter, segment, stride, snowflake);

pub struct Strategy {
    pub name: &'static str,
    pub source: Source,
}

pub enum Source {
    Hash(Hashing),
    Ids(Sequence),
}

/// Codes derived from the URL.
pub struct Hashing {
    pub hash: fn(&[u8], &Settings) -> u128,
    pub on_collision: OnCollision,
    /// Writes a hash, or 128 random bits, as a code.
    pub spell: fn(u128, &Plan) -> Code,
    /// Whether the code has a `LENGTH` in base62, rather than an `ENCODING` of a number.
    pub has_length: bool,
}

pub enum OnCollision {
    Rehash,
    AddOne,
}

/// Codes drawn from a number that is kept in the keyspace and only ever rises.
pub struct Sequence {
    /// The suffix of the key that holds the last id issued.
    pub key: &'static [u8],
    /// The id to issue after `last`, given the time in milliseconds.
    pub after: fn(u64, u64, &Settings) -> Result<u64>,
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

impl Hashing {
    /// The codes to try for the plan's URL, in order.
    pub fn candidates(&self, plan: &Plan) -> impl Iterator<Item = Code> {
        let attempts = match self.on_collision {
            OnCollision::Rehash => 32,
            // Neighbours cluster, and a step costs no hashing.
            OnCollision::AddOne => plan.settings.polynomial_modulus.min(1024),
        };
        let hash_of = move |attempt| (self.hash)(&suffixed(plan.url, attempt), plan.settings);
        let mut first_hash = None;
        (0..attempts).map(move |attempt| {
            let hash = match (&plan.routed, &self.on_collision) {
                (Some(Routed { first_candidate: Some(code), .. }), _) if attempt == 0 => {
                    return code.clone();
                }
                (_, OnCollision::Rehash) => hash_of(attempt),
                (_, OnCollision::AddOne) => {
                    *first_hash.get_or_insert_with(|| hash_of(0)) + u128::from(attempt)
                }
            };
            (self.spell)(hash, plan)
        })
    }
}

fn suffixed(url: &[u8], attempt: u64) -> Cow<'_, [u8]> {
    match attempt {
        0 => url.into(),
        1 => [url, b"[DUP]"].concat().into(),
        2 => [url, b"[DUP_AGAIN]"].concat().into(),
        _ => [url, format!("[DUP_AGAIN]{attempt}").as_bytes()].concat().into(),
    }
}
