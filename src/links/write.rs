//! Creating links and changing their fields.

use std::ffi::CStr;

use shorten_core::Result;
use shorten_core::arguments::options::Keyword;
use shorten_core::link::rules::Rules;
use shorten_core::link::status::State;

use super::read::{CREATED, FORMAT, MAX_VISITS, NOT_BEFORE, STATE, TAGS, TITLE, URL, VISITS};
use crate::bloom;
use crate::host::info;
use crate::links::keyspace::Keyspace;
use crate::links::stats;
use crate::redis::{Key, KeyType, ServerString, WriteKey};

/// What to set on an owned link. `None` leaves a field as it is.
#[derive(Default)]
pub struct Fields<'a> {
    pub url: Option<&'a [u8]>,
    pub state: Option<State>,
    pub created: Option<u64>,
    pub visits: Option<u64>,
    pub rules: Rules<'a>,
}

impl Fields<'_> {
    pub fn write_to(&self, key: &mut WriteKey) {
        let text = |text: Option<&[u8]>| text.map(ServerString::new);
        let number = |number: Option<u64>| number.map(ServerString::of_number);
        let values = [
            (FORMAT.0, text((key.kind() == KeyType::Missing).then_some(FORMAT.1))),
            (URL, text(self.url)),
            (STATE, text(self.state.map(|state| state.status().name().as_bytes()))),
            (CREATED, number(self.created)),
            (VISITS, number(self.visits)),
            (NOT_BEFORE, number(self.rules.not_before)),
            (MAX_VISITS, number(self.rules.max_visits)),
            (TITLE, text(self.rules.title)),
            (TAGS, text(self.rules.tags.as_deref())),
        ];
        let pairs = values.into_iter().filter_map(|(name, value)| Some([field_name(name), value?]));
        key.set_fields(&pairs.flatten().collect::<Vec<_>>());
        if self.rules.expires_ms.is_some() {
            key.set_expiry(self.rules.expires_ms);
        }
    }
}

/// Takes a rule off an owned link. [`Keyword::Ex`] stands for the expiry, `Disable` for the state.
pub fn clear(key: &mut WriteKey, rule: Keyword) {
    let name = match rule {
        Keyword::NotBefore => NOT_BEFORE,
        Keyword::MaxVisits => MAX_VISITS,
        Keyword::Title => TITLE,
        Keyword::Tag => TAGS,
        Keyword::Disable => STATE,
        _ => return key.set_expiry(None),
    };
    key.delete_fields(&[field_name(name)]);
}

fn field_name(name: &CStr) -> ServerString {
    ServerString::new(name.to_bytes())
}

pub enum Content<'a> {
    Plain(&'a ServerString),
    Owned(&'a Fields<'a>),
}

/// Creates the link if its code is free, like SETNX. Otherwise returns what `inspect` makes of the
/// key. A write always checks the real key, whatever the Bloom filter says.
#[inline]
pub fn create<T>(
    keyspace: &mut Keyspace,
    code: &[u8],
    content: &Content,
    inspect: impl FnOnce(&Key) -> T,
) -> Result<Option<T>> {
    let name = keyspace.name(code, b"");
    let answer = bloom::ask(keyspace.context, &name);
    let mut key = keyspace.write(&name)?;
    if key.kind() == KeyType::Missing && answer.may_exist() {
        answer.was_missing();
        drop(key);
        stats::discard(keyspace, code)?;
        key = keyspace.reopen(&name);
    }
    if key.kind() != KeyType::Missing {
        return Ok(Some(inspect(&key)));
    }
    match content {
        Content::Plain(url) => key.set_string(url),
        Content::Owned(fields) => fields.write_to(&mut key),
    }
    drop(key);
    info::CREATED.add_one();
    keyspace.context.announce(c"shorten.create", &name);
    Ok(None)
}
