//! A link's statistics: a hash of counts, and a HyperLogLog of visitors. Both are made by the
//! first visit that needs them, and expire and are deleted with the link.

mod record;
mod summary;

use std::ffi::CStr;

use shorten_core::options::parse_number;
use shorten_core::totals::Totals;
use shorten_core::{Result, key};

pub use record::{Recorder, Visit};
pub use summary::Summary;

use crate::keyspace::Keyspace;
use crate::redis::{Key, KeyType, WriteKey};

const VISITS: &CStr = c"visits";
const BOTS: &CStr = c"bots";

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

/// A day before the latest has a field named by its number.
fn day_of_field(name: &[u8]) -> Option<u64> {
    parse_number(name)
}

/// The visits that the statistics hold; see [`crate::link::Link::own_visits`] for the rest.
pub fn visits(keyspace: &Keyspace, code: &[u8]) -> Result<u64> {
    let counts = keyspace.read_own(&keyspace.name(code, key::STATS), KeyType::Hash)?;
    Ok(totals(&counts).visits)
}

fn totals(counts: &Key) -> Totals {
    counts.field(VISITS).map(|text| Totals::parse(&text)).unwrap_or_default()
}

/// Both keys, opened to follow their link.
pub fn open_keys<'a>(keyspace: &Keyspace<'a>, code: &[u8]) -> Result<Vec<WriteKey<'a>>> {
    let mut keys = Vec::new();
    for (suffix, kind) in KEYS {
        keys.extend(
            Some(keyspace.write(&keyspace.name(code, suffix))?).filter(|key| key.kind() == kind),
        );
    }
    Ok(keys)
}

/// A link that was evicted or removed by a plain DEL leaves statistics that are not the next one's.
pub fn discard_orphans(keyspace: &Keyspace, code: &[u8]) -> Result<()> {
    for (suffix, kind) in KEYS {
        // Visitors are only ever counted beside visits.
        let Some(mut key) = keyspace.write_if_here(&keyspace.name(code, suffix), kind)? else {
            break;
        };
        key.delete();
    }
    Ok(())
}

const KEYS: [(&[u8], KeyType); 2] = [(key::STATS, KeyType::Hash), (key::VISITORS, KeyType::String)];
