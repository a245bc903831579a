//! `max-links` and `max-bytes`: how much each capped namespace may have.

use std::collections::BTreeMap;

use crate::arguments::{MAX_NUMBER, list, number_in, parse_number};
use crate::{Result, key, quote, refuse};

/// INFO lists them all, so there must be a bound.
pub const MAX_CAPS: usize = 2000;
/// In place of a name: each namespace that has no entry.
pub const EVERY_NAMESPACE: &str = "*";

/// As in redis.conf.
const UNITS: [(&str, u64); 6] = [
    ("kb", 1 << 10),
    ("mb", 1 << 20),
    ("gb", 1 << 30),
    ("k", 1000),
    ("m", 1_000_000),
    ("g", 1_000_000_000),
];

/// What a cap limits.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Links,
    Bytes,
}

impl Measure {
    pub const ALL: [Self; 2] = [Self::Links, Self::Bytes];

    pub fn name(self) -> &'static str {
        match self {
            Self::Links => "links",
            Self::Bytes => "bytes",
        }
    }

    pub fn parse_cap(self, text: &str) -> Result<u64> {
        if self == Self::Links {
            return number_in("a cap", text.as_bytes(), 0..=MAX_NUMBER);
        }
        let lower = text.to_ascii_lowercase();
        let with_unit =
            UNITS.iter().find_map(|&(unit, size)| Some((lower.strip_suffix(unit)?, size)));
        let (digits, size) = with_unit.unwrap_or((text, 1));
        match parse_number(digits.as_bytes()).and_then(|count| count.checked_mul(size)) {
            Some(bytes @ ..=MAX_NUMBER) => Ok(bytes),
            _ => refuse!(
                ERR,
                "a cap takes a size like 1000000 or 100mb, not {}",
                quote(text.as_bytes())
            ),
        }
    }
}

/// The default namespace has the empty name.
#[derive(Default)]
pub struct Caps(BTreeMap<Vec<u8>, u64>);

impl Caps {
    pub const NONE: Self = Self(BTreeMap::new());

    pub fn parse(measure: Measure, text: &str) -> Result<Self> {
        let mut caps = BTreeMap::new();
        for entry in list::items(text) {
            let (namespace, cap) = match entry.split_once('=') {
                Some(parts @ (EVERY_NAMESPACE, _)) => parts,
                _ => key::split_namespaced(entry, "1000")?,
            };
            if caps.insert(namespace.into(), measure.parse_cap(cap)?).is_some() {
                refuse!(ERR, "{} is a second cap for the same namespace", quote(entry.as_bytes()));
            }
            if caps.len() > MAX_CAPS {
                refuse!(ERR, "at most {MAX_CAPS} namespaces can have a cap of their own");
            }
        }
        Ok(Self(caps))
    }

    pub fn overridden_by(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    #[inline]
    pub fn of(&self, namespace: &[u8]) -> Option<u64> {
        self.0.get(namespace).or_else(|| self.0.get(EVERY_NAMESPACE.as_bytes())).copied()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has an entry of its own.
    pub fn names(&self, namespace: &[u8]) -> bool {
        self.0.contains_key(namespace)
    }

    /// The namespaces with an entry of their own.
    pub fn named(&self) -> impl Iterator<Item = &[u8]> {
        self.0.keys().map(Vec::as_slice).filter(|&name| name != EVERY_NAMESPACE.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_is_for_each_namespace_without_an_entry() {
        let caps = Caps::parse(Measure::Bytes, "*=2MB acme=5k =7").unwrap();
        let of = |name: &str| caps.of(name.as_bytes());
        assert_eq!([of("acme"), of(""), of("new")], [Some(5000), Some(7), Some(2 << 20)]);
        for (measure, text) in [
            (Measure::Links, "a=1k"),
            (Measure::Bytes, "a=mb"),
            (Measure::Bytes, "a=9999999999999gb"),
        ] {
            assert!(Caps::parse(measure, text).is_err(), "{text}");
        }
    }
}
