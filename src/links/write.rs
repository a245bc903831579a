//! Creating links and changing their fields.

use shorten_core::Result;
use shorten_core::link::field::{CREATED, FORMAT, FORMAT_1, FORMAT_2, ID, STATE, URL, VISITS};
use shorten_core::link::{AuditSnapshot, Rule, RuleType, Rules, StoredState};

use super::keyspace::Keyspace;
use super::read::StoredLink;
use super::{audit, quota, stats};
use crate::bloom;
use crate::host::{eviction, info, settings};
use crate::redis::{Key, KeyType, ServerString, WriteKey};

/// What to set on an owned link. `None` leaves a field as it is.
#[derive(Default)]
pub struct LinkFields<'a> {
    pub url: Option<&'a [u8]>,
    pub state: Option<StoredState>,
    pub created: Option<u64>,
    pub visits: Option<u64>,
    pub id: Option<&'a [u8]>,
    pub rules: Rules,
}

impl LinkFields<'_> {
    pub fn write_to(&self, key: &mut WriteKey) {
        let text = |text: Option<&[u8]>| text.map(ServerString::new);
        let number = |number: Option<u64>| number.map(ServerString::of_number);
        let format = if self.rules.iter().any(|(rule, _)| rule.needs_format_2()) {
            Some(FORMAT_2)
        } else {
            (key.kind() == KeyType::Missing).then_some(FORMAT_1)
        };
        let own_fields = [
            (FORMAT, text(format)),
            (URL, text(self.url)),
            (STATE, text(self.state.map(|state| state.status().name().as_bytes()))),
            (CREATED, number(self.created)),
            (VISITS, number(self.visits)),
            (ID, text(self.id)),
        ];
        let rules = self.rules.iter().filter(|(rule, _)| rule.value_type() != RuleType::KeyExpiry);
        let fields = own_fields
            .into_iter()
            .chain(rules.map(|(rule, value)| (rule.name(), text(Some(&value.to_bytes())))));
        let pairs = fields.filter_map(|(name, value)| value.map(|value| [field_name(name), value]));
        key.set_fields(&pairs.flatten().collect::<Vec<_>>());
        if let Some(expires_ms) = self.rules.number(Rule::Expiry) {
            key.set_expiry(Some(expires_ms));
        }
    }
}

/// Takes a rule off an owned link.
pub fn clear_rule(key: &mut WriteKey, rule: Rule) {
    if rule.value_type() == RuleType::KeyExpiry {
        key.set_expiry(None);
    } else {
        key.delete_fields(&[field_name(rule.name())]);
    }
}

pub fn clear_state(key: &mut WriteKey) {
    key.delete_fields(&[field_name(STATE)]);
}

fn field_name(name: &str) -> ServerString {
    ServerString::new(name.as_bytes())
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
    let membership = bloom::check(keyspace.context, &name);
    let namespace = keyspace.scope.namespace();
    let mut key = keyspace.write(&name)?;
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
        NewValue::Owned(fields) => fields.write_to(&mut key),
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
