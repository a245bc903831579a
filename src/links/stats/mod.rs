//! A link's statistics: one packed string while they are small, and then a hash of counts and a
//! HyperLogLog of visitors. The first visit makes them, and they expire and are deleted with the
//! link.

mod count;
mod form;
mod hash;
mod whole;

use shorten_core::Result;
use shorten_core::key;

pub use count::VisitCounter;
pub use whole::{check_can_store, dump, store, summary, summary_unless_damaged, visits, visits_in};

use crate::links::keyspace::Keyspace;
use crate::redis::{Key, KeyType};
use form::Form;

type IsOwn = fn(&Key) -> bool;

const KEYS: [(&[u8], IsOwn); 2] = [
    (key::STATS, |key| matches!(Form::of(key), Some(Form::Packed(_) | Form::Hash))),
    (key::VISITORS, |key| key.kind() == KeyType::String),
];

/// Refuses unless both keys are on this node, if they exist, and the caller may change them.
pub fn check_writable(keyspace: &mut Keyspace, code: &[u8]) -> Result<()> {
    KEYS.iter().try_for_each(|(suffix, _)| keyspace.write(&keyspace.name(code, suffix)).map(drop))
}

/// Call [`check_writable`] first.
pub fn set_expiry(keyspace: &mut Keyspace, code: &[u8], expires_ms: Option<u64>) {
    for (suffix, is_own) in KEYS {
        let mut key = keyspace.reopen(&keyspace.name(code, suffix));
        if is_own(&key) {
            key.set_expiry(expires_ms);
        }
    }
}

/// Deletes both keys, or neither. Eviction or a raw DEL can leave either one without its link.
pub fn discard(keyspace: &mut Keyspace, code: &[u8]) -> Result<()> {
    let mut present = Vec::new();
    for (suffix, is_own) in KEYS {
        let name = keyspace.name(code, suffix);
        if keyspace.needs_cleanup(&name, is_own)? {
            present.push((name, is_own));
        }
    }
    for (name, is_own) in present {
        let mut key = keyspace.reopen(&name);
        if is_own(&key) {
            key.delete();
        }
    }
    Ok(())
}
