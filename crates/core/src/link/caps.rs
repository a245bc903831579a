//! `max-links`: how many links each capped namespace may have.

use std::collections::BTreeMap;

use crate::arguments::{MAX_NUMBER, list, number_in};
use crate::{Result, key, quote, refuse};

/// INFO lists them all, so there must be a bound.
const MAX_CAPS: usize = 2000;

/// The default namespace has the empty name.
pub type LinkCaps = BTreeMap<Vec<u8>, u64>;

pub fn parse_caps(text: &str) -> Result<LinkCaps> {
    let mut caps = LinkCaps::new();
    for entry in list::items(text) {
        let (namespace, count) = key::split_namespaced(entry, "1000")?;
        let count = number_in("a cap", count.as_bytes(), 0..=MAX_NUMBER)?;
        if caps.insert(namespace.into(), count).is_some() {
            refuse!(ERR, "{} is a second cap for the same namespace", quote(entry.as_bytes()));
        }
        if caps.len() > MAX_CAPS {
            refuse!(ERR, "at most {MAX_CAPS} namespaces can be capped");
        }
    }
    Ok(caps)
}
