//! A link's visit total and its latest day. They share one field, so a bare visit is one write.

use crate::arguments::parse_number;
use crate::key::encoding::Encoding;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub visits: u64,
    /// The last day with a visit, and how many it has had; both 0 before the first.
    pub day: u64,
    pub visits_that_day: u64,
}

impl Totals {
    /// Reads `VISITS DAY VISITS_THAT_DAY`. What is missing or unreadable is 0.
    pub fn parse(text: &[u8]) -> Self {
        let mut numbers = text.split(|&byte| byte == b' ').map(parse_number);
        let mut next = || numbers.next().flatten().unwrap_or(0);
        Self { visits: next(), day: next(), visits_that_day: next() }
    }

    pub fn to_text(self) -> arrayvec::ArrayVec<u8, 64> {
        let mut text = arrayvec::ArrayVec::new();
        for number in [self.visits, self.day, self.visits_that_day] {
            text.try_extend_from_slice(&Encoding::Decimal.write(number))
                .expect("three numbers fit");
            text.push(b' ');
        }
        text.pop();
        text
    }

    /// Adds a visit to `today`. If that opens a new day, returns the day it closes and its visits.
    /// A clock that has stepped back goes on counting in the later day.
    pub fn count_on(&mut self, today: u64) -> Option<(u64, u64)> {
        let closed = (self.day, self.visits_that_day);
        if today <= self.day {
            self.visits_that_day = self.visits_that_day.saturating_add(1);
            return None;
        }
        self.day = today;
        self.visits_that_day = 1;
        (closed.1 > 0).then_some(closed)
    }
}
