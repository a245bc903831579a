//! Writing a link's record.

use super::record::{Field, RECORD_MARKER, Record};
use super::rule::{RuleType, RuleValue};
use super::rules::Rules;
use super::status::StoredState;
use super::tags::Tags;
use super::targets::Targets;
use crate::packed::Packer;

pub const MAX_CREATOR_BYTES: usize = 256;
/// Room for all but the URL, in a usual record.
const USUAL_BYTES: usize = 128;

/// What to put in a record. The expiry among its rules is for the key instead.
#[derive(Default)]
pub struct LinkFields<'a> {
    pub url: Option<&'a [u8]>,
    pub state: Option<StoredState>,
    pub created_us: Option<u64>,
    pub creator: Option<Vec<u8>>,
    pub visits: Option<u64>,
    pub id: Option<&'a [u8]>,
    /// Whether it was a plain link, which others may have been given.
    pub is_shared: bool,
    /// From [`super::Token::added_to`].
    pub tokens: Option<&'a [u8]>,
    pub rules: Rules,
}

impl LinkFields<'_> {
    #[inline]
    pub fn encode(&self) -> Vec<u8> {
        self.pack().0.finish()
    }

    /// With each other field of `old` whose tag it `keeps`.
    pub fn encode_over(&self, old: &Record, keeps: impl Fn(u8) -> bool) -> Vec<u8> {
        let (mut packer, written) = self.pack();
        old.for_each_field(|tag, value| {
            if written & bit(tag) == 0 && keeps(tag) {
                packer.field(tag, value);
            }
        });
        packer.finish()
    }

    /// Also returns the [`bit`] of each tag that it has written.
    fn pack(&self) -> (Packer, u128) {
        let mut packer = Packer::new(RECORD_MARKER, USUAL_BYTES + self.url.map_or(0, <[u8]>::len));
        let mut written = 0;
        for (field, value) in [
            (Field::Url, self.url),
            (Field::State, self.state.map(|state| state.status().name().as_bytes())),
            (Field::Creator, self.creator.as_deref()),
            (Field::Id, self.id),
            (Field::Shared, self.is_shared.then_some(&[][..])),
            (Field::Tokens, self.tokens),
        ] {
            let Some(value) = value else { continue };
            packer.field(field as u8, value);
            written |= bit(field as u8);
        }
        for (field, number) in [(Field::Created, self.created_us), (Field::Visits, self.visits)] {
            let Some(number) = number else { continue };
            packer.number(field as u8, number, b"");
            written |= bit(field as u8);
        }
        for (rule, value) in self.rules.iter() {
            match value {
                _ if rule.value_type() == RuleType::KeyExpiry => continue,
                RuleValue::Number(number) => packer.number(rule.tag(), *number, b""),
                RuleValue::Flag => packer.field(rule.tag(), b""),
                RuleValue::Text(text)
                | RuleValue::List(Tags(text))
                | RuleValue::Targets(Targets(text)) => {
                    packer.field(rule.tag(), text);
                }
            }
            written |= bit(rule.tag());
        }
        (packer, written)
    }
}

/// Known tags are ASCII.
fn bit(tag: u8) -> u128 {
    1_u128.checked_shl(tag.into()).unwrap_or(0)
}
