//! A link's statistics: a hash of counts, and a HyperLogLog of visitors. Both are made by the
//! first visit that needs them, and expire and are deleted with the link.

mod record;
mod summary;

use shorten_core::Result;
use shorten_core::arguments::parse_number;
use shorten_core::key::{self, Scope};
use shorten_core::stats::totals::Totals;

pub use record::{StatsWriter, VisitDetails, count_visitor};
pub use summary::Summary;

use crate::links::keyspace::Keyspace;
use crate::redis::{Key, KeyType, ServerString};

const VISITS: &str = "visits";
const BOTS: &str = "bots";

/// A top list. Its entries are the fields that start with its prefix.
#[derive(Clone, Copy)]
pub enum Dimension {
    Referrer,
    Browser,
    Country,
}

impl Dimension {
    fn prefix(self) -> &'static str {
        match self {
            Self::Referrer => "r:",
            Self::Browser => "b:",
            Self::Country => "c:",
        }
    }
}

/// Each day but the latest has its own field, named by the day's number.
fn day_of_field(name: &[u8]) -> Option<u64> {
    parse_number(name)
}

/// The visits that the statistics hold; see [`crate::links::StoredLink::own_visits`] for the rest.
pub fn visits(keyspace: &mut Keyspace, scope: Scope, code: &[u8]) -> Result<u64> {
    let name = ServerString::new(&scope.name(code, key::STATS));
    let counts = keyspace.read_own(&name, KeyType::Hash)?;
    Ok(totals(&counts).visits)
}

fn totals(counts: &Key) -> Totals {
    counts.field(VISITS).map(|text| Totals::parse(&text)).unwrap_or_default()
}

/// Refuses unless both keys are on this node, if they exist, and the caller may change them.
pub fn check_writable(keyspace: &mut Keyspace, code: &[u8]) -> Result<()> {
    KEYS.iter().try_for_each(|(suffix, _)| keyspace.write(&keyspace.name(code, suffix)).map(drop))
}

/// Call [`check_writable`] first.
pub fn set_expiry(keyspace: &mut Keyspace, code: &[u8], expires_ms: Option<u64>) {
    for (suffix, kind) in KEYS {
        let mut key = keyspace.reopen(&keyspace.name(code, suffix));
        if key.kind() == kind {
            key.set_expiry(expires_ms);
        }
    }
}

/// Deletes both keys, or neither. Eviction or a raw DEL can leave either one without its link.
pub fn discard(keyspace: &mut Keyspace, code: &[u8]) -> Result<()> {
    let mut present = Vec::new();
    for (suffix, kind) in KEYS {
        let name = keyspace.name(code, suffix);
        if keyspace.needs_cleanup(&name, kind)? {
            present.push((name, kind));
        }
    }
    for (name, kind) in present {
        let mut key = keyspace.reopen(&name);
        if key.kind() == kind {
            key.delete();
        }
    }
    Ok(())
}

const KEYS: [(&[u8], KeyType); 2] = [(key::STATS, KeyType::Hash), (key::VISITORS, KeyType::String)];
