//! Reading a link: a plain one is a string, an owned one a hash under the same name.

use shorten_core::key::Scope;
use shorten_core::link::field::{
    CREATED, CURRENT_FORMAT, FORMAT, LIST_SEPARATOR, STATE, URL, VISITS,
};
use shorten_core::link::{Form, Rule, RuleValue, State, Terms};

use crate::host::settings;
use crate::redis::{Key, ServerString};

pub struct Link<'k> {
    key: &'k Key<'k>,
    url: Url<'k>,
}

enum Url<'k> {
    Plain(&'k [u8]),
    Owned(ServerString),
}

impl<'k> Link<'k> {
    /// `None` if the key holds something else.
    #[inline]
    pub fn of(key: &'k Key) -> Option<Self> {
        let url = match key.string() {
            Some(url) => Url::Plain(url),
            None if *key.field(FORMAT)? == *CURRENT_FORMAT => Url::Owned(key.field(URL)?),
            None => return None,
        };
        Some(Self { key, url })
    }

    #[inline]
    pub fn url(&self) -> &[u8] {
        match &self.url {
            Url::Plain(url) => url,
            Url::Owned(url) => url,
        }
    }

    /// The URL, to use after the key is closed.
    pub fn into_url(self) -> ServerString {
        match self.url {
            Url::Plain(url) => ServerString::new(url),
            Url::Owned(url) => url,
        }
    }

    #[inline]
    pub fn is_plain(&self) -> bool {
        matches!(self.url, Url::Plain(_))
    }

    pub fn is_retired(&self) -> bool {
        self.state() == Some(State::Deleted)
    }

    /// Whether only the mark is left: its format, its state and an empty URL.
    pub fn is_erased(&self) -> bool {
        self.is_retired() && self.url().is_empty() && self.key.fields().len() == 3
    }

    /// The visits that its statistics hold are not yet taken off its limit.
    #[inline]
    pub fn terms(&self, scope: Scope) -> Terms {
        let is_blocked = settings::current().urls.hosts.blocks(scope.namespace(), self.url());
        if self.is_plain() {
            return Terms { is_blocked, ..Terms::default() };
        }
        Terms {
            is_blocked,
            ..Terms::new(self.state(), |rule| self.number(rule), || self.own_visits())
        }
    }

    /// A state that is not known closes the link.
    pub fn state(&self) -> Option<State> {
        let is_deleted = *self.hash()?.field(STATE)? == *State::Deleted.status().name().as_bytes();
        Some(if is_deleted { State::Deleted } else { State::Disabled })
    }

    pub fn created(&self) -> Option<u64> {
        self.hash()?.number(CREATED, 0)
    }

    /// Imported visits, and those spent against a limit, which must not depend on a second key.
    /// The link's total is these plus the ones in its statistics.
    pub fn own_visits(&self) -> u64 {
        self.hash().and_then(|hash| hash.number(VISITS, u64::MAX)).unwrap_or(0)
    }

    pub fn rule(&self, rule: Rule) -> Option<RuleValue> {
        let text = || self.hash()?.field(rule.name());
        Some(match rule.form() {
            Form::KeyExpiry | Form::Time | Form::Count => RuleValue::Number(self.number(rule)?),
            Form::Text => RuleValue::Text(text()?.to_vec()),
            Form::List => RuleValue::List(
                text()?.split(|&byte| byte == LIST_SEPARATOR).map(Vec::from).collect(),
            ),
        })
    }

    /// For a rule whose value is a number.
    #[inline]
    pub fn number(&self, rule: Rule) -> Option<u64> {
        if rule.form() == Form::KeyExpiry {
            return self.key.expires_ms();
        }
        self.hash()?.number(rule.name(), rule.damaged_number())
    }

    #[inline]
    fn hash(&self) -> Option<&Key<'k>> {
        (!self.is_plain()).then_some(self.key)
    }
}
