//! `DEDUPE`'s reverse keys: for a URL, the code that each strategy and encoding gave it.
//!
//! An entry is only a hint. Whoever reads one checks that the link is still the URL's.

use shorten_core::Result;
use shorten_core::key::code::{self, Code};
use shorten_core::key::{self, slot};
use shorten_core::mint::plan::Plan;

use crate::host::server;
use crate::links::keyspace::Keyspace;
use crate::redis::{Key, KeyType, ServerString};

pub fn key_name(keyspace: &Keyspace, url: &[u8]) -> ServerString {
    keyspace.name(&slot::tag(slot::of(url)), key::reverse_suffix(url).as_bytes())
}

pub fn lookup(key: &Key, plan: &Plan) -> Option<Code> {
    let code = Code::try_from(&*key.field_named(&field(plan))?).ok()?;
    (code::is_valid(&code) && is_in_same_slot(&code, plan.url)).then_some(code)
}

/// Call [`recall`] first, on a key that was opened with its checks.
pub fn insert(keyspace: &mut Keyspace, plan: &Plan, code: &[u8]) {
    let mut key = keyspace.reopen(&key_name(keyspace, plan.url));
    if matches!(key.kind(), KeyType::Hash | KeyType::Missing) {
        key.set_fields(&[field(plan), ServerString::new(code)]);
    }
}

/// Drops the entries for a plain link that is about to be edited or deleted.
pub fn remove(keyspace: &mut Keyspace, code: &[u8], url: &[u8]) -> Result<()> {
    let name = key_name(keyspace, url);
    if is_in_same_slot(code, url)
        && keyspace.needs_cleanup(&name, |key| key.kind() == KeyType::Hash)?
    {
        let mut key = keyspace.reopen(&name);
        let entries = key.fields().into_iter().filter(|(_, value)| value == code);
        key.delete_fields(&entries.map(|(name, _)| ServerString::new(&name)).collect::<Vec<_>>());
    }
    Ok(())
}

/// A code that was minted on a standalone server need not be in its URL's slot.
fn is_in_same_slot(code: &[u8], url: &[u8]) -> bool {
    !server::in_cluster() || slot::of(code) == slot::of(url)
}

fn field(plan: &Plan) -> ServerString {
    ServerString::new(format!("{}:{}", plan.strategy.name, plan.format.encoding.name()).as_bytes())
}
