//! Reading the one string that holds an owned or retired link. docs/storage.md specifies it.

use std::borrow::Cow;

use super::rule::{Rule, RuleType, RuleValue};
use super::status::{Availability, Destination, StoredState};
use super::tags::Tags;
use super::targets::{self, Audience, Targets};
use crate::packed::{self, Marker};
use crate::stats::ranking::Name;

pub const RECORD_MARKER: Marker = b"\0L3\0";

/// What a record holds besides its rules, each with its tag. A release that does not know a
/// capital must keep the link closed.
#[derive(Clone, Copy, PartialEq, strum::VariantArray)]
#[repr(u8)]
pub enum Field {
    Url = b'U',
    State = b'S',
    Visits = b'V',
    Created = b'c',
    Creator = b'u',
    Id = b'i',
    Shared = b's',
    Tokens = b'k',
}

const FIELDS: &[Field] = <Field as strum::VariantArray>::VARIANTS;
const KNOWN: usize = FIELDS.len() + Rule::ALL.len();

/// For each tag, its place in [`Record::spans`], or [`KNOWN`].
const PLACES: [u8; 256] = {
    let mut places = [KNOWN as u8; 256];
    let mut place = 0;
    while place < KNOWN {
        let tag = match place.checked_sub(FIELDS.len()) {
            None => FIELDS[place] as u8,
            Some(rule) => Rule::ALL[rule].tag(),
        };
        assert!(places[tag as usize] as usize == KNOWN, "two fields have one tag");
        places[tag as usize] = place as u8;
        place += 1;
    }
    places
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Sound,
    /// It has a required field that this release does not know.
    FromNewerRelease,
    /// None of its fields can be trusted, so it has none.
    Damaged,
}

pub struct Record<'a> {
    bytes: Cow<'a, [u8]>,
    /// Where each known field's value starts and ends. No value starts at 0.
    spans: [(u32, u32); KNOWN],
    condition: Condition,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn decode(bytes: Cow<'a, [u8]>) -> Self {
        let mut record = Self { bytes, spans: [(0, 0); KNOWN], condition: Condition::Sound };
        let Self { bytes, spans, condition } = &mut record;
        let whole = packed::unpack(RECORD_MARKER, bytes, |tag, value| {
            match spans.get_mut(usize::from(PLACES[usize::from(tag)])) {
                Some(span @ (0, _)) => *span = (value.start as u32, value.end as u32),
                Some(_) => return None,
                None if tag.is_ascii_lowercase() => {}
                None => *condition = Condition::FromNewerRelease,
            }
            Some(())
        });
        if whole.is_none() || record.get(Field::Url).is_none() {
            record.spans = [(0, 0); KNOWN];
            record.condition = Condition::Damaged;
        }
        record
    }

    /// The length of its string.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// For a rule whose value is text or a list, as it is stored. Empty if it has none.
    pub fn text(&self, rule: Rule) -> &[u8] {
        self.tagged(rule.tag()).unwrap_or_default()
    }

    pub fn condition(&self) -> Condition {
        self.condition
    }

    #[inline]
    pub fn get(&self, field: Field) -> Option<&[u8]> {
        self.tagged(field as u8)
    }

    #[inline]
    pub fn url(&self) -> &[u8] {
        self.get(Field::Url).unwrap_or_default()
    }

    /// Whatever is not understood closes the link.
    #[inline]
    pub fn state(&self) -> Option<StoredState> {
        match self.get(Field::State) {
            None if self.condition == Condition::Sound => None,
            Some(name) if name == StoredState::Deleted.status().name().as_bytes() => {
                Some(StoredState::Deleted)
            }
            _ => Some(StoredState::Disabled),
        }
    }

    /// Whether only the mark of a retired code is left.
    pub fn is_erased(&self) -> bool {
        let mut fields = 0;
        self.for_each_field(|_, _| fields += 1);
        self.state() == Some(StoredState::Deleted) && self.url().is_empty() && fields == 2
    }

    pub fn created_us(&self) -> Option<u64> {
        packed::whole_number(self.get(Field::Created)?)
    }

    /// Restored visits, and those spent against a limit, which must not depend on a second key.
    /// The link's total is these plus the ones in its statistics.
    #[inline]
    pub fn own_visits(&self) -> u64 {
        self.get(Field::Visits).map_or(0, |value| packed::whole_number(value).unwrap_or(u64::MAX))
    }

    #[inline]
    pub fn has(&self, rule: Rule) -> bool {
        self.tagged(rule.tag()).is_some()
    }

    /// For a rule whose value is a number.
    #[inline]
    pub fn number(&self, rule: Rule) -> Option<u64> {
        Some(packed::whole_number(self.tagged(rule.tag())?).unwrap_or(rule.damaged_number()))
    }

    /// The expiry is not part of the record.
    pub fn rule(&self, rule: Rule) -> Option<RuleValue> {
        let value = self.tagged(rule.tag())?;
        Some(match rule.value_type() {
            RuleType::KeyExpiry => return None,
            RuleType::Time | RuleType::Count => RuleValue::Number(self.number(rule)?),
            RuleType::Flag => RuleValue::Flag,
            RuleType::Text | RuleType::Url | RuleType::Secret => RuleValue::Text(value.into()),
            RuleType::Targets => RuleValue::Targets(Targets(value.into())),
            RuleType::List => RuleValue::List(Tags(value.into())),
        })
    }

    /// Neither the deny lists nor the visits in its statistics are taken into account.
    #[inline]
    pub fn availability(&self) -> Availability {
        Availability::new(
            self.state(),
            |rule| self.has(rule),
            |rule| self.number(rule),
            || self.own_visits(),
        )
    }

    #[inline]
    pub fn url_for(&self, destination: Destination, audience: Audience) -> Option<&[u8]> {
        if destination == Destination::Fallback {
            return self.tagged(Rule::Fallback.tag());
        }
        let targets = self.tagged(Rule::Targets.tag());
        targets.and_then(|stored| targets::url_for(stored, audience)).or(Some(self.url()))
    }

    /// What its statistics call the target that `audience` gets. Empty if it has no targets.
    pub fn target_name(&self, audience: Audience) -> Name {
        let targets = self.tagged(Rule::Targets.tag());
        targets.map(|stored| targets::name_for(stored, audience)).unwrap_or_default()
    }

    /// Its own URL, its fallback and its targets.
    pub fn urls(&self) -> impl Iterator<Item = &[u8]> {
        let targets = targets::pairs(self.tagged(Rule::Targets.tag()).unwrap_or_default());
        let others = self.tagged(Rule::Fallback.tag()).into_iter().chain(targets.map(|it| it.1));
        [self.url()].into_iter().chain(others)
    }

    /// Those that this release does not know too.
    pub(super) fn for_each_field(&self, mut visit: impl FnMut(u8, &[u8])) {
        if self.condition != Condition::Damaged {
            packed::unpack(RECORD_MARKER, &self.bytes, |tag, value| {
                visit(tag, &self.bytes[value]);
                Some(())
            });
        }
    }

    #[inline]
    fn tagged(&self, tag: u8) -> Option<&[u8]> {
        let (start, end) = self.spans[usize::from(PLACES[usize::from(tag)])];
        (start > 0).then(|| &self.bytes[start as usize..end as usize])
    }
}
