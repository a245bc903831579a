//! Top lists of bounded size, by the Space-Saving algorithm.
//!
//! In a full list a new name replaces the lightest entry and inherits its weight. So a name with
//! more than 1/[`MAX_ENTRIES`] of the visits is listed however late it arrives.

use arrayvec::{ArrayString, ArrayVec};

use crate::arguments::parse_number;
use crate::key::encoding::Encoding;

pub const MAX_ENTRIES: usize = 50;

/// With its field's prefix, a name stays within the 64 bytes that keep a hash compact.
pub const MAX_NAME_BYTES: usize = 60;

/// UTF-8 without control characters.
pub type Name = ArrayVec<u8, MAX_NAME_BYTES>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TopCount {
    /// Visits seen since the name was listed. This is what is reported: never too many.
    pub count: u64,
    pub(super) inherited: u64,
}

impl TopCount {
    /// Reads `COUNT` or `COUNT+INHERITED`.
    pub fn parse(text: &[u8]) -> Self {
        let mut numbers = text.split(|&byte| byte == b'+').map(parse_number);
        let mut next = || numbers.next().flatten().unwrap_or(0);
        Self { count: next(), inherited: next() }
    }

    pub fn to_text(self) -> ArrayVec<u8, 41> {
        let mut text = ArrayVec::from_iter(Encoding::Decimal.write(self.count));
        if self.inherited > 0 {
            text.push(b'+');
            text.extend(Encoding::Decimal.write(self.inherited));
        }
        text
    }

    pub fn plus_one(self) -> Self {
        Self { count: self.count.saturating_add(1), ..self }
    }

    fn weight(self) -> u64 {
        self.count.saturating_add(self.inherited)
    }
}

/// The first tally of a name that is not among `entries`, and the entry it replaces.
pub fn admit<N>(entries: Vec<(N, TopCount)>) -> (TopCount, Option<N>) {
    let is_full = entries.len() >= MAX_ENTRIES;
    match entries.into_iter().min_by_key(|(_, tally)| (tally.weight(), tally.count)) {
        Some((name, lightest)) if is_full => {
            (TopCount { count: 1, inherited: lightest.weight() }, Some(name))
        }
        _ => (TopCount::default().plus_one(), None),
    }
}

/// What a visitor sent, as printable text of bounded size. A strange name must not cost a visit.
#[inline]
pub fn name(sent: &[u8]) -> Name {
    if sent.iter().all(|byte| (b' '..=b'~').contains(byte))
        && let Ok(name) = Name::try_from(sent.trim_ascii())
    {
        return name;
    }
    let text = String::from_utf8_lossy(sent);
    let mut name = ArrayString::<MAX_NAME_BYTES>::new();
    _ = text.trim().chars().filter(|c| !c.is_control()).try_for_each(|c| name.try_push(c));
    name.bytes().collect()
}

/// Whether a visit could have given it.
pub fn is_name(name: &[u8]) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && str::from_utf8(name).is_ok_and(|name| !name.contains(char::is_control))
}
