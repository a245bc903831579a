//! What the cells of one column have in common.

use std::collections::HashSet;

use shorten_core::key::code;

use crate::import::layout::{Authority, Field, may_restrict};
use crate::import::values::{DateParser, flag};
use crate::links::link::ShortLink;
use crate::links::time::now_ms;

const MOST_VALUES: usize = 100;
const MOST_CHARACTERS: usize = 100;

#[derive(Default)]
pub struct ColumnFacts {
    pub name: String,
    /// What it is read as, and who says so.
    pub field: Option<(Field, Authority)>,
    pub is_ignored: bool,
    /// Whether it has a cell that nothing gives a meaning.
    pub is_unknown: bool,
    /// Whether another column has its name, but not its cells.
    pub is_namesake: bool,
    pub has_blanks: bool,
    pub has_ambiguous_date: bool,
    pub has_future_time: bool,
    /// Whether a cell is JSON with a word that suggests a restriction.
    pub hides_restriction: bool,
    /// The first different ones.
    values: HashSet<String>,
    repeats: usize,
}

impl ColumnFacts {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn sample(&mut self, text: &str) {
        self.has_blanks |= text.is_empty();
        if self.values.len() < MOST_VALUES && !text.is_empty() {
            let is_new = self.values.insert(text.chars().take(MOST_CHARACTERS).collect());
            self.repeats += usize::from(!is_new);
        }
    }

    pub fn add_unknown(&mut self, text: &str, dates: &DateParser) {
        self.is_unknown |= !text.is_empty();
        self.hides_restriction |= text.starts_with(['[', '{']) && may_restrict(text);
        self.sample(text);
        self.has_future_time |= dates.latest(text).is_some_and(|time| time > now_ms());
    }

    pub fn any(&self, test: impl Fn(&str) -> bool) -> bool {
        self.values.iter().any(|value| test(value))
    }

    pub fn all(&self, test: impl Fn(&str) -> bool) -> bool {
        !self.values.is_empty() && !self.any(|value| !test(value))
    }

    /// A column of real data has a few bad cells.
    pub fn most(&self, test: impl Fn(&str) -> bool) -> bool {
        2 * self.values.iter().filter(|value| test(value)).count() > self.values.len()
    }

    pub fn could_hold_codes(&self, dates: &DateParser) -> bool {
        let is_code = |text: &str| {
            code::is_valid(ShortLink::split(text).path().as_bytes()) && dates.latest(text).is_none()
        };
        3 * self.repeats < self.values.len()
            && self.most(is_code)
            && !self.all(|text| flag(text).is_ok())
    }
}
