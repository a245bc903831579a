//! Creating links.

use shorten_core::Result;
use shorten_core::link::{AuditSnapshot, LinkFields, Rule};

use super::keyspace::Keyspace;
use super::read::StoredLink;
use super::{audit, quota, stats};
use crate::bloom;
use crate::host::{eviction, info, settings};
use crate::redis::{Key, KeyType, ServerCell, ServerString};

static LAST_CREATED_US: ServerCell<u64> = ServerCell::new(0);

/// Later than any time that it has given before, so that links have an order.
pub fn creation_time_us(now_us: u64) -> u64 {
    let mut last = LAST_CREATED_US.borrow_mut();
    *last = now_us.max(*last + 1);
    *last
}

pub enum NewValue<'a> {
    Plain(&'a ServerString),
    Owned(&'a LinkFields<'a>),
}

/// Creates the link if its code is free, like SETNX. Otherwise returns what `inspect` makes of the
/// key. It always opens the real key, whatever the Bloom filter says.
#[inline]
pub fn create<T>(
    keyspace: &mut Keyspace,
    code: &[u8],
    content: &NewValue,
    inspect: impl FnOnce(&Key) -> T,
) -> Result<Option<T>> {
    keyspace.check_script_may_create(code)?;
    let name = keyspace.name(code, b"");
    // Routing has done that for the declared key.
    if !keyspace.is_declared(&name) {
        bloom::prefetch(&name);
    }
    let namespace = keyspace.scope.namespace();
    let mut key = keyspace.write(&name)?;
    let membership = bloom::check(key.context(), &name);
    if key.kind() == KeyType::Missing && membership.may_exist() {
        membership.was_missing();
        check_has_room(namespace, content)?;
        drop(key);
        stats::discard(keyspace, code)?;
        key = keyspace.reopen(&name);
    }
    if key.kind() != KeyType::Missing {
        return Ok(Some(inspect(&key)));
    }
    check_has_room(namespace, content)?;
    quota::on_create(key.context(), namespace, &name);
    match content {
        NewValue::Plain(url) => key.set_string(url),
        NewValue::Owned(fields) => {
            key.set_string(&ServerString::new(&fields.encode()));
            fields.rules.number(Rule::Expiry).inspect(|&time| key.set_expiry(Some(time)));
        }
    }
    let audits = settings::current().audits;
    let created = audits.then(|| StoredLink::of(&key).as_ref().map(audit::snapshot)).flatten();
    drop(key);
    if let Some(link) = created {
        audit::log(keyspace, code, AuditSnapshot::default(), link);
    }
    info::CREATED.add_one();
    keyspace.context.announce(c"shorten.create", &name);
    Ok(None)
}

#[inline]
fn check_has_room(namespace: &[u8], content: &NewValue) -> Result<()> {
    eviction::check(
        matches!(content, NewValue::Owned(new) if new.rules.get(Rule::Expiry).is_some()),
    )?;
    quota::check(namespace)
}
