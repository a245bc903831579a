//! Creating links.

use shorten_core::Result;
use shorten_core::link::{AuditSnapshot, LinkFields, Measure, Rule};

use super::inventory::{self, quota};
use super::keyspace::Keyspace;
use super::read::StoredLink;
use super::{audit, stats};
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
        admit(namespace, content)?;
        drop(key);
        stats::discard(keyspace, code)?;
        key = keyspace.reopen(&name);
    }
    if key.kind() != KeyType::Missing {
        return Ok(Some(inspect(&key)));
    }
    let (value, expires_ms) = admit(namespace, content)?;
    key.set_string(&value);
    expires_ms.inspect(|&time| key.set_expiry(Some(time)));
    inventory::on_create(&key, namespace, code);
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

/// The string to store and its expiry, unless there is no room for such a link.
#[inline]
fn admit(namespace: &[u8], content: &NewValue) -> Result<(ServerString, Option<u64>)> {
    let (value, expires_ms) = match content {
        NewValue::Plain(url) => ((*url).clone(), None),
        NewValue::Owned(fields) => {
            (ServerString::new(&fields.encode()), fields.rules.number(Rule::Expiry))
        }
    };
    eviction::check(expires_ms.is_some())?;
    if settings::current().has_caps() {
        quota::check(namespace, Measure::Links, 1)?;
        quota::check(namespace, Measure::Bytes, value.len() as u64)?;
    }
    Ok((value, expires_ms))
}
