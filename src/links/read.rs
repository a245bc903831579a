//! Reading a link: a plain one is its URL, and an owned one a record under the same name.

use shorten_core::index::LinkFacts;
use shorten_core::key::Scope;
use shorten_core::link::{
    Audience, Availability, Condition, Destination, Field, LinkFields, RECORD_MARKER, Record, Rule,
    RuleType, RuleValue, StoredState, legacy,
};
use shorten_core::url::looks_like_url;
use shorten_core::{Result, refuse};

use crate::host::settings;
use crate::redis::Key;

pub struct StoredLink<'k> {
    key: &'k Key<'k>,
    content: Content<'k>,
}

enum Content<'k> {
    Plain(&'k [u8]),
    Owned(Record<'k>),
}

/// [`StoredLink::size`] without reading a string, so any string counts as a link.
#[inline]
pub fn size_of_link(key: &Key) -> Option<u64> {
    key.string_length().map(|length| length as u64).or_else(|| Some(StoredLink::of(key)?.size()))
}

impl<'k> StoredLink<'k> {
    /// `None` if the key holds something else.
    #[inline(always)]
    pub fn of(key: &'k Key) -> Option<Self> {
        let content = match key.string() {
            Some(bytes) if bytes.starts_with(RECORD_MARKER) => {
                Content::Owned(Record::decode(bytes.into()))
            }
            Some(url) => looks_like_url(url).then_some(Content::Plain(url))?,
            None => Content::Owned(legacy::read(|name| key.field(name))?),
        };
        Some(Self { key, content })
    }

    /// `None` for a plain link.
    #[inline]
    pub fn record(&self) -> Option<&Record<'k>> {
        match &self.content {
            Content::Plain(_) => None,
            Content::Owned(record) => Some(record),
        }
    }

    #[inline]
    pub fn url(&self) -> &[u8] {
        match &self.content {
            Content::Plain(url) => url,
            Content::Owned(record) => record.url(),
        }
    }

    /// The bytes of its string. A hash counts as the string that it will become.
    pub fn size(&self) -> u64 {
        self.record().map_or(self.url().len(), Record::size) as u64
    }

    /// What the index holds of it. It has no retired codes.
    pub fn facts(&self) -> Option<LinkFacts<'_>> {
        (!self.is_retired()).then(|| LinkFacts {
            created_us: self.record().and_then(Record::created_us).unwrap_or(0),
            own_visits: self.own_visits(),
            bytes: self.size().try_into().unwrap_or(u32::MAX),
            tags: self.record().map(|record| record.text(Rule::Tags)).unwrap_or_default(),
        })
    }

    /// The URL that `audience` gets, if the link has that destination.
    #[inline]
    pub fn url_for(&self, destination: Destination, audience: Audience) -> Option<&[u8]> {
        match &self.content {
            Content::Plain(url) => (destination == Destination::Own).then_some(url),
            Content::Owned(record) => record.url_for(destination, audience),
        }
    }

    /// Whether its URL, its fallback or a target passes `test`.
    #[inline]
    pub fn has_url(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        self.record().map_or_else(|| test(self.url()), |record| record.urls().any(&test))
    }

    #[inline]
    pub fn is_plain(&self) -> bool {
        self.record().is_none()
    }

    /// Whether callers of SHORTEN may have been given it.
    pub fn is_shared(&self) -> bool {
        self.is_plain() || self.field(Field::Shared).is_some()
    }

    pub fn is_retired(&self) -> bool {
        self.state() == Some(StoredState::Deleted)
    }

    pub fn is_erased(&self) -> bool {
        self.record().is_some_and(Record::is_erased)
    }

    pub fn condition(&self) -> Condition {
        self.record().map_or(Condition::Sound, Record::condition)
    }

    pub fn check_is_whole(&self) -> Result<()> {
        if self.condition() == Condition::Damaged {
            refuse!(
                ERR,
                "the link's record is damaged, so the link is closed; free the code with SHORTEN.DEL PURGE, and restore it from a backup"
            );
        }
        Ok(())
    }

    /// The visits that its statistics hold are not yet taken off its limit.
    #[inline(always)]
    pub fn availability(&self, scope: Scope) -> Availability {
        let hosts = &settings::current().urls.hosts;
        let is_blocked = hosts.may_block(scope.namespace())
            && self.has_url(|url| hosts.blocks(scope.namespace(), url));
        Availability { is_blocked, ..self.record().map(Record::availability).unwrap_or_default() }
    }

    pub fn state(&self) -> Option<StoredState> {
        self.record()?.state()
    }

    pub fn field(&self, field: Field) -> Option<&[u8]> {
        self.record()?.get(field)
    }

    /// See [`Record::own_visits`].
    pub fn own_visits(&self) -> u64 {
        self.record().map_or(0, Record::own_visits)
    }

    #[inline]
    pub fn password_hash(&self) -> Option<&[u8]> {
        self.record().filter(|record| record.has(Rule::Password)).map(|it| it.text(Rule::Password))
    }

    /// For a rule that the record holds.
    #[inline]
    pub fn has(&self, rule: Rule) -> bool {
        self.record().is_some_and(|record| record.has(rule))
    }

    pub fn rule(&self, rule: Rule) -> Option<RuleValue> {
        if rule.value_type() == RuleType::KeyExpiry {
            return self.number(rule).map(RuleValue::Number);
        }
        self.record()?.rule(rule)
    }

    /// For a rule whose value is a number.
    pub fn number(&self, rule: Rule) -> Option<u64> {
        if rule.value_type() == RuleType::KeyExpiry {
            return self.key.expires_ms();
        }
        self.record()?.number(rule)
    }

    /// Its record after a change: `fields`, and each other field whose tag it `keeps`.
    pub fn changed(&self, fields: &LinkFields, keeps: impl Fn(u8) -> bool) -> Vec<u8> {
        match &self.content {
            Content::Owned(record) => fields.encode_over(record, keeps),
            Content::Plain(url) => {
                let shared = LinkFields { url: Some(url), is_shared: true, ..<_>::default() };
                fields.encode_over(&Record::decode(shared.encode().into()), keeps)
            }
        }
    }
}
