//! Reading a link: a plain one is a string, an owned one a hash under the same name.

use shorten_core::key::Scope;
use shorten_core::link::field::{
    CREATED, FORMAT, FORMAT_2, ID, LIST_SEPARATOR, STATE, URL, VISITS, is_known_format,
};
use shorten_core::link::{
    Audience, Availability, Destination, Rule, RuleType, RuleValue, StoredState, Targets,
};
use shorten_core::url::looks_like_url;

use crate::host::settings;
use crate::redis::{Key, ServerString};

pub struct StoredLink<'k> {
    key: &'k Key<'k>,
    url: StoredUrl<'k>,
    /// Other links are not searched for the rules of format 2.
    has_format_2: bool,
}

enum StoredUrl<'k> {
    Plain(&'k [u8]),
    Owned(ServerString),
}

impl<'k> StoredLink<'k> {
    /// `None` if the key holds something else.
    #[inline]
    pub fn of(key: &'k Key) -> Option<Self> {
        if let Some(text) = key.string() {
            let link = Self { key, url: StoredUrl::Plain(text), has_format_2: false };
            return looks_like_url(text).then_some(link);
        }
        let format = key.field(FORMAT).filter(|format| is_known_format(format))?;
        Some(Self {
            key,
            url: StoredUrl::Owned(key.field(URL)?),
            has_format_2: *format == *FORMAT_2,
        })
    }

    #[inline]
    pub fn url(&self) -> &[u8] {
        match &self.url {
            StoredUrl::Plain(url) => url,
            StoredUrl::Owned(url) => url,
        }
    }

    /// The URL, to use after the key is closed.
    pub fn into_url(self) -> ServerString {
        match self.url {
            StoredUrl::Plain(url) => ServerString::new(url),
            StoredUrl::Owned(url) => url,
        }
    }

    /// The link, if it has that destination, with the URL that `audience` gets in place of its own.
    #[inline]
    pub fn leading_to(self, destination: Destination, audience: Audience) -> Option<Self> {
        let other = match destination {
            Destination::Fallback => Some(self.field_of(Rule::Fallback)?),
            Destination::Own => self.field_of(Rule::Targets).and_then(|stored| {
                Targets(stored.to_vec()).url_for(audience).map(ServerString::new)
            }),
        };
        Some(Self { url: other.map_or(self.url, StoredUrl::Owned), ..self })
    }

    /// Whether its URL, its fallback or a target passes `test`.
    #[inline]
    pub fn has_url(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        let is_in = |rule: &Rule| {
            matches!(rule.value_type(), RuleType::Url | RuleType::Targets)
                && self.rule(*rule).is_some_and(|value| rule.urls_in(&value).into_iter().any(&test))
        };
        test(self.url()) || (self.has_format_2 && Rule::ALL.iter().any(is_in))
    }

    #[inline]
    pub fn is_plain(&self) -> bool {
        matches!(self.url, StoredUrl::Plain(_))
    }

    pub fn is_retired(&self) -> bool {
        self.state() == Some(StoredState::Deleted)
    }

    /// Whether only the tombstone is left: its format, its state and an empty URL.
    pub fn is_erased(&self) -> bool {
        self.is_retired() && self.url().is_empty() && self.key.fields().len() == 3
    }

    /// The visits that its statistics hold are not yet taken off its limit.
    #[inline]
    pub fn availability(&self, scope: Scope) -> Availability {
        let hosts = &settings::current().urls.hosts;
        let is_blocked = hosts.may_block(scope.namespace())
            && self.has_url(|url| hosts.blocks(scope.namespace(), url));
        if self.is_plain() {
            return Availability { is_blocked, ..Availability::default() };
        }
        Availability {
            is_blocked,
            ..Availability::new(self.state(), |rule| self.number(rule), || self.own_visits())
        }
    }

    /// A state that is not known closes the link.
    pub fn state(&self) -> Option<StoredState> {
        let is_deleted =
            *self.hash()?.field(STATE)? == *StoredState::Deleted.status().name().as_bytes();
        Some(if is_deleted { StoredState::Deleted } else { StoredState::Disabled })
    }

    pub fn created(&self) -> Option<u64> {
        self.hash()?.number(CREATED, 0)
    }

    /// What `SHORTEN.CREATE` was given.
    pub fn id(&self) -> Option<ServerString> {
        self.hash()?.field(ID)
    }

    /// Imported visits, and those spent against a limit, which must not depend on a second key.
    /// The link's total is these plus the ones in its statistics.
    pub fn own_visits(&self) -> u64 {
        self.hash().and_then(|hash| hash.number(VISITS, u64::MAX)).unwrap_or(0)
    }

    pub fn rule(&self, rule: Rule) -> Option<RuleValue> {
        let text = || self.field_of(rule);
        Some(match rule.value_type() {
            RuleType::KeyExpiry | RuleType::Time | RuleType::Count => {
                RuleValue::Number(self.number(rule)?)
            }
            RuleType::Text | RuleType::Url => RuleValue::Text(text()?.to_vec()),
            RuleType::Targets => RuleValue::Targets(Targets(text()?.to_vec())),
            RuleType::List => RuleValue::List(
                text()?.split(|&byte| byte == LIST_SEPARATOR).map(Vec::from).collect(),
            ),
        })
    }

    /// For a rule whose value is a number.
    #[inline]
    pub fn number(&self, rule: Rule) -> Option<u64> {
        if rule.value_type() == RuleType::KeyExpiry {
            return self.key.expires_ms();
        }
        self.hash_for(rule)?.number(rule.name(), rule.damaged_number())
    }

    #[inline]
    fn field_of(&self, rule: Rule) -> Option<ServerString> {
        self.hash_for(rule)?.field(rule.name())
    }

    /// `None` if the link's format cannot hold `rule`.
    #[inline]
    fn hash_for(&self, rule: Rule) -> Option<&Key<'k>> {
        self.hash().filter(|_| self.has_format_2 || !rule.needs_format_2())
    }

    #[inline]
    fn hash(&self) -> Option<&Key<'k>> {
        (!self.is_plain()).then_some(self.key)
    }
}
