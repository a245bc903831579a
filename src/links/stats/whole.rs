//! Reading and writing all of a link's statistics.

use shorten_core::key::{self, Scope};
use shorten_core::stats::totals::Totals;
use shorten_core::stats::{Statistics, hash, hyperloglog, is_small, packed_visits};
use shorten_core::{Result, refuse};

use super::form::{Form, damaged, unpack};
use crate::host::server;
use crate::links::keyspace::{Keyspace, foreign_value};
use crate::redis::{Key, KeyType, ServerString};

/// Those that the statistics hold; see [`crate::links::StoredLink::own_visits`] for the rest.
pub fn visits(keyspace: &mut Keyspace, scope: Scope, code: &[u8]) -> Result<u64> {
    let name = ServerString::new(&scope.name(code, key::STATS));
    let key = keyspace.read(&name)?;
    Form::checked(&key, &name)?;
    visits_in(&key).ok_or_else(|| damaged(&name))
}

/// The same from the key of the counts. `None` if it holds anything else.
pub fn visits_in(key: &Key) -> Option<u64> {
    match Form::of(key)? {
        Form::Packed(bytes) => packed_visits(bytes),
        _ => Some(key.field(hash::VISITS).map_or(0, |text| Totals::parse(&text).visits)),
    }
}

/// The counts, and the number of visitors.
pub fn summary(keyspace: &mut Keyspace, code: &[u8]) -> Result<(Statistics, u64)> {
    let (counts, visitors_key) = read_counts(keyspace, code)?;
    let visitors = match visitors_key {
        // Given one key, PFCOUNT writes a cache into it. Given two, it only reads.
        Some(name) => keyspace.context.call(c"PFCOUNT", &[&name, &name])?.integer().unsigned_abs(),
        None => counts.visitors.len() as u64,
    };
    Ok((counts, visitors))
}

/// The same for a sum over many links, which one damaged key must not end.
pub fn summary_unless_damaged(keyspace: &mut Keyspace, code: &[u8]) -> Result<(Statistics, u64)> {
    summary(keyspace, code).or_else(|error| match dump(keyspace, code) {
        Err(damage) if damage.word == "ERR" => Ok(Default::default()),
        // A node refuses PFCOUNT in a slot that it is still importing.
        Ok(_) if server::in_cluster() && keyspace.context.has_command(c"PFCOUNT") => {
            refuse!(TRYAGAIN, "a link's slot is moving between nodes; retry shortly")
        }
        _ => Err(error),
    })
}

/// All that [`store`] needs to make them again.
pub fn dump(keyspace: &mut Keyspace, code: &[u8]) -> Result<Statistics> {
    let (mut all, visitors_key) = read_counts(keyspace, code)?;
    if let Some(name) = visitors_key
        && let Some(stored) = Key::open(keyspace.context, &name).string()
    {
        all.visitors = hyperloglog::decode(stored).ok_or_else(|| damaged(&name))?;
    }
    Ok(all)
}

/// Also returns the key of the visitors, if they have their own.
fn read_counts(keyspace: &mut Keyspace, code: &[u8]) -> Result<(Statistics, Option<ServerString>)> {
    let name = keyspace.name(code, key::STATS);
    let key = keyspace.read(&name)?;
    if let Form::Packed(bytes) = Form::checked(&key, &name)? {
        return Ok((unpack(bytes, &name)?, None));
    }
    let counts = Statistics::from_fields(&key.fields());
    drop(key);
    let name = keyspace.name(code, key::VISITORS);
    let has_visitors = keyspace.read_own(&name, KeyType::String)?.kind() == KeyType::String;
    Ok((counts, has_visitors.then_some(name)))
}

/// Refuses unless both keys are on this node, may be changed, and are not another program's.
pub fn check_can_store(keyspace: &mut Keyspace, code: &[u8]) -> Result<()> {
    let name = keyspace.name(code, key::STATS);
    Form::checked(&*keyspace.write(&name)?, &name)?;
    let name = keyspace.name(code, key::VISITORS);
    if may_hold_visitors(&*keyspace.write(&name)?) { Ok(()) } else { Err(foreign_value(&name)) }
}

/// Replaces the statistics, in the form that suits their size. Call [`check_can_store`] first.
pub fn store(keyspace: &mut Keyspace, code: &[u8], all: &Statistics, expires_ms: Option<u64>) {
    let bytes = all.pack();
    if !is_small(&bytes) {
        return store_large(keyspace, code, all, expires_ms);
    }
    let mut key = keyspace.reopen(&keyspace.name(code, key::STATS));
    if Form::of(&key).is_some() {
        key.set_string(&ServerString::new(&bytes));
        key.set_expiry(expires_ms);
    }
}

pub fn store_large(
    keyspace: &mut Keyspace,
    code: &[u8],
    all: &Statistics,
    expires_ms: Option<u64>,
) {
    let mut key = keyspace.reopen(&keyspace.name(code, key::VISITORS));
    if !all.visitors.is_empty() && may_hold_visitors(&key) {
        key.set_string(&ServerString::new(&hyperloglog::encode(&all.visitors)));
        key.set_expiry(expires_ms);
    }
    drop(key);
    let mut key = keyspace.reopen(&keyspace.name(code, key::STATS));
    if Form::of(&key).is_some() {
        let words = all.to_fields().into_iter().flat_map(<[_; 2]>::from);
        key.delete();
        key.set_fields(&Vec::from_iter(words.map(|word| ServerString::new(&word))));
        key.set_expiry(expires_ms);
    }
}

fn may_hold_visitors(key: &Key) -> bool {
    key.kind() == KeyType::Missing
        || key.string().is_some_and(|it| it.starts_with(hyperloglog::MAGIC))
}
