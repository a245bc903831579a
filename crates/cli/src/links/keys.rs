//! A key of the module, by what its name says, and a look at one without the module.

use redis::{Cmd, cmd};
use shorten_core::key::{self, LocalName};
use shorten_core::link::{RECORD_MARKER, legacy};
use shorten_core::mint::counter;
use shorten_core::url::looks_like_url;

#[derive(Clone, Copy, PartialEq)]
pub enum KeyKind {
    Link,
    Counter,
    Statistics,
    Visitors,
    /// It leads from a URL back to the codes that DEDUPE gave it.
    Reverse,
    /// It leads from the id that SHORTEN.CREATE was given to the code.
    Id,
}

#[derive(Clone, Copy)]
pub struct ModuleKey<'a> {
    pub kind: KeyKind,
    pub whole: &'a str,
    pub namespace: &'a str,
    pub name: LocalName<'a>,
}

impl<'a> ModuleKey<'a> {
    /// `None` for a key that the module cannot have written.
    pub fn parse(prefix: &str, whole: &'a [u8]) -> Option<Self> {
        let whole = str::from_utf8(whole).ok()?;
        let (namespace, name) = key::split(prefix, whole)?;
        let kind = match name.suffix.as_bytes() {
            b"" => KeyKind::Link,
            key::STATS => KeyKind::Statistics,
            key::VISITORS => KeyKind::Visitors,
            suffix if key::is_reverse_suffix(suffix) => KeyKind::Reverse,
            _ if key::id::is_suffix(name.suffix) => KeyKind::Id,
            _ if counter::is_counter(name) => KeyKind::Counter,
            _ => return None,
        };
        Some(Self { kind, whole, namespace, name })
    }

    pub fn parse_all(prefix: &str, names: &'a [Vec<u8>]) -> Vec<Self> {
        names.iter().filter_map(|name| Self::parse(prefix, name)).collect()
    }
}

/// For a string, or its start.
pub fn is_link(value: &[u8]) -> bool {
    value.starts_with(RECORD_MARKER) || looks_like_url(value)
}

/// For a hash. [`is_legacy_link`] reads the reply.
pub fn ask_if_legacy_link(key: &str) -> Cmd {
    cmd("HMGET").arg(key).arg(&[legacy::FORMAT, legacy::URL]).take()
}

pub fn is_legacy_link((format, url): (Option<Vec<u8>>, Option<Vec<u8>>)) -> bool {
    format.is_some_and(|format| legacy::is_known_format(&format)) && url.is_some()
}
