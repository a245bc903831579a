//! Formats 1 and 2, in which an owned link is a hash. Only this file knows them.

use std::ops::Deref;

use super::record::{Field, RECORD_MARKER, Record};
use super::rule::{Rule, RuleType};
use crate::arguments::parse_number;
use crate::packed::Packer;

/// A hash is a link if it has both, and a format that [`is_known_format`].
pub const FORMAT: &str = "format";
pub const URL: &str = "url";

pub fn is_known_format(format: &[u8]) -> bool {
    matches!(format, b"1" | b"2")
}

/// The record that means the same as the hash, if that is a link. A damaged number closes it.
#[inline(never)]
pub fn read<V: Deref<Target = [u8]>>(
    field: impl Fn(&'static str) -> Option<V>,
) -> Option<Record<'static>> {
    field(FORMAT).filter(|format| is_known_format(format))?;
    let url = field(URL)?;
    let mut packer = Packer::new(RECORD_MARKER, url.len() + 128);
    packer.field(Field::Url as u8, &url);
    for (own, name) in [(Field::State, "state"), (Field::Id, "id")] {
        field(name).inspect(|value| packer.field(own as u8, value));
    }
    if let Some(seconds) = field("created").and_then(|text| parse_number(&text)) {
        packer.number(Field::Created as u8, seconds.saturating_mul(1_000_000), b"");
    }
    if let Some(text) = field("visits") {
        packer.number(Field::Visits as u8, parse_number(&text).unwrap_or(u64::MAX), b"");
    }
    use Rule::*;
    for rule in [NotBefore, MaxVisits, Title, Tags, NotAfter, Fallback, Targets] {
        let Some(value) = field(rule.name()) else { continue };
        if matches!(rule.value_type(), RuleType::Time | RuleType::Count) {
            packer.number(rule.tag(), parse_number(&value).unwrap_or(rule.damaged_number()), b"");
        } else {
            packer.field(rule.tag(), &value);
        }
    }
    Some(Record::decode(packer.finish().into()))
}
