//! Reading a link: a plain one is a string, an owned one a hash under the same name.

use std::ffi::CStr;

use shorten_core::link::status::{State, Terms};

use crate::redis::{Key, ServerString};

/// Marks a hash as a link, and names the layout of its fields.
pub(super) const FORMAT: (&CStr, &[u8]) = (c"format", b"1");
pub(super) const URL: &CStr = c"url";
pub(super) const STATE: &CStr = c"state";
pub(super) const CREATED: &CStr = c"created";
pub(super) const NOT_BEFORE: &CStr = c"notbefore";
pub(super) const MAX_VISITS: &CStr = c"maxvisits";
pub(super) const VISITS: &CStr = c"visits";
pub(super) const TITLE: &CStr = c"title";
pub(super) const TAGS: &CStr = c"tags";

pub enum Link<'k> {
    Plain(&'k [u8]),
    Owned { key: &'k Key<'k>, url: ServerString },
}

/// A rule that cannot be read closes the link rather than opening it.
impl<'k> Link<'k> {
    /// `None` if the key holds something else.
    #[inline]
    pub fn of(key: &'k Key) -> Option<Self> {
        if let Some(url) = key.string() {
            return Some(Self::Plain(url));
        }
        let is_link = *key.field(FORMAT.0)? == *FORMAT.1;
        key.field(URL).filter(|_| is_link).map(|url| Self::Owned { key, url })
    }

    #[inline]
    pub fn url(&self) -> &[u8] {
        match self {
            Self::Plain(url) => url,
            Self::Owned { url, .. } => url,
        }
    }

    pub fn is_plain(&self) -> bool {
        matches!(self, Self::Plain(_))
    }

    pub fn is_retired(&self) -> bool {
        self.state() == Some(State::Deleted)
    }

    /// The visits that its statistics hold are not yet taken off its limit.
    #[inline]
    pub fn terms(&self) -> Terms {
        if self.is_plain() {
            return Terms::default();
        }
        Terms {
            state: self.state(),
            not_before: self.not_before(),
            visits_left: self.max_visits().map(|limit| limit.saturating_sub(self.own_visits())),
        }
    }

    /// The URL, to use after the key is closed.
    pub fn into_url(self) -> ServerString {
        match self {
            Self::Plain(url) => ServerString::new(url),
            Self::Owned { url, .. } => url,
        }
    }

    fn state(&self) -> Option<State> {
        let is_deleted = *self.field(STATE)? == *State::Deleted.status().name().as_bytes();
        Some(if is_deleted { State::Deleted } else { State::Disabled })
    }

    pub fn created(&self) -> Option<u64> {
        self.number(CREATED, 0)
    }

    pub fn not_before(&self) -> Option<u64> {
        self.number(NOT_BEFORE, u64::MAX)
    }

    #[inline]
    pub fn max_visits(&self) -> Option<u64> {
        self.number(MAX_VISITS, 0)
    }

    /// Imported visits, and those spent against a limit, which must not depend on a second key.
    /// The link's total is these plus the ones in its statistics.
    pub fn own_visits(&self) -> u64 {
        self.number(VISITS, u64::MAX).unwrap_or(0)
    }

    pub fn title(&self) -> Option<ServerString> {
        self.field(TITLE)
    }

    pub fn tags(&self) -> Vec<Vec<u8>> {
        let Some(tags) = self.field(TAGS) else { return Vec::new() };
        tags.split(|&byte| byte == shorten_core::link::rules::TAG_SEPARATOR)
            .map(Vec::from)
            .collect()
    }

    #[inline]
    fn hash(&self) -> Option<&Key<'k>> {
        match self {
            Self::Plain(_) => None,
            Self::Owned { key, .. } => Some(key),
        }
    }

    fn field(&self, name: &CStr) -> Option<ServerString> {
        self.hash()?.field(name)
    }

    #[inline]
    fn number(&self, name: &CStr, unreadable: u64) -> Option<u64> {
        self.hash()?.number(name, unreadable)
    }
}
