//! Statistics as the fields of a hash, so that a visit changes only a few. It is their stored form
//! once they are large, and the only one of formats 1 and 2.

use arrayvec::ArrayVec;

use super::dimension::Dimension;
use super::ranking::{MAX_NAME_BYTES, TopCount};
use super::statistics::Statistics;
use super::totals::Totals;
use crate::arguments::parse_number;

pub const VISITS: &str = "visits";
pub const BOTS: &str = "bots";

/// Each day but the latest has its own field, named by the day's number.
pub fn day_of_field(field: &[u8]) -> Option<u64> {
    parse_number(field)
}

/// `name` is one that a visit can give.
#[inline]
pub fn field_of_entry(dimension: Dimension, name: &[u8]) -> ArrayVec<u8, { 2 + MAX_NAME_BYTES }> {
    let mut field = ArrayVec::from_iter([dimension.tag(), b':']);
    field.try_extend_from_slice(&name[..name.len().min(MAX_NAME_BYTES)]).expect("it is cut");
    field
}

pub fn entry_of_field(field: &[u8]) -> Option<(Dimension, &[u8])> {
    let [tag, b':', name @ ..] = field else { return None };
    Some((Dimension::with_tag(*tag)?, name))
}

impl Statistics {
    /// The visitors are not in the hash. What is unreadable counts as 0.
    pub fn from_fields(fields: &[(Vec<u8>, Vec<u8>)]) -> Self {
        let mut all = Self::default();
        for (field, value) in fields {
            let number = || parse_number(value).unwrap_or(0);
            if field == VISITS.as_bytes() {
                let totals = Totals::parse(value);
                all.visits = totals.visits;
                all.days.insert(totals.day, totals.visits_that_day);
            } else if field == BOTS.as_bytes() {
                all.bots = number();
            } else if let Some(day) = day_of_field(field) {
                all.days.entry(day).or_insert_with(number);
            } else if let Some((dimension, name)) = entry_of_field(field) {
                all.top_lists[dimension as usize].insert(name.into(), TopCount::parse(value));
            }
        }
        all.days.retain(|_, visits| *visits > 0);
        all
    }

    pub fn to_fields(&self) -> Vec<(Vec<u8>, Vec<u8>)> {
        let text = |number: u64| number.to_string().into_bytes();
        let mut days = self.days.iter().map(|(&day, &visits)| (day, visits));
        let (day, visits_that_day) = days.next_back().unwrap_or_default();
        let totals = Totals { visits: self.visits, day, visits_that_day };
        let mut fields = vec![(VISITS.into(), totals.to_text().to_vec())];
        fields.extend((self.bots > 0).then(|| (BOTS.into(), text(self.bots))));
        fields.extend(days.map(|(day, visits)| (text(day), text(visits))));
        for (&dimension, list) in Dimension::ALL.iter().zip(&self.top_lists) {
            fields.extend(list.iter().map(|(name, tally)| {
                (field_of_entry(dimension, name).to_vec(), tally.to_text().to_vec())
            }));
        }
        fields
    }
}
