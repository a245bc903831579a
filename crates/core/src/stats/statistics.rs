//! All that is counted for a link, whatever form it is stored in.

use std::collections::BTreeMap;

use super::dimension::Dimension;
use super::hyperloglog::Register;
use super::ranking::{self, TopCount};
use crate::arguments::MAX_NUMBER;
use crate::{Result, refuse};

/// The most that `shorten.stats-days` may be.
pub const MAX_DAYS: u64 = 731;

#[derive(Debug, Default, PartialEq)]
pub struct Statistics {
    /// Without those that the link's record counts.
    pub visits: u64,
    pub bots: u64,
    /// The visits of each day that had some.
    pub days: BTreeMap<u64, u64>,
    pub top_lists: [BTreeMap<Vec<u8>, TopCount>; Dimension::COUNT],
    /// In order, and each index once.
    pub visitors: Vec<Register>,
}

impl Statistics {
    /// The days from `first` on, each as a date.
    pub fn days_since(&self, first: u64) -> Vec<(Vec<u8>, u64)> {
        let days = self.days.range(first..);
        days.map(|(&day, &visits)| (super::day::date(day).into(), visits)).collect()
    }

    /// Largest first.
    pub fn top(&self, dimension: Dimension) -> Vec<(Vec<u8>, u64)> {
        let entries = self.top_lists[dimension as usize].iter();
        let mut top = Vec::from_iter(entries.map(|(name, tally)| (name.clone(), tally.count)));
        top.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        top
    }

    /// Adds the counts of another link. Its visitors cannot be told from these, so they are left.
    pub fn add(&mut self, other: Self) {
        let add = |sum: &mut u64, count| *sum = sum.saturating_add(count);
        add(&mut self.visits, other.visits);
        add(&mut self.bots, other.bots);
        other
            .days
            .into_iter()
            .for_each(|(day, visits)| add(self.days.entry(day).or_default(), visits));
        for (sums, list) in self.top_lists.iter_mut().zip(other.top_lists) {
            list.into_iter()
                .for_each(|(name, it)| add(&mut sums.entry(name).or_default().count, it.count));
        }
    }

    /// For what a client has given: refuses what no visits could have made, and drops the days that
    /// no server keeps.
    pub fn validated(mut self, today: u64) -> Result<Self> {
        self.days.retain(|&day, &mut visits| visits > 0 && day.saturating_add(MAX_DAYS) > today);
        // Visits would be counted on that day until it had passed.
        if self.days.last_key_value().is_some_and(|(&day, _)| day > today + 1) {
            refuse!(ERR, "STATS has visits on a day in the future");
        }
        if self.top_lists.iter().any(|list| list.len() > ranking::MAX_ENTRIES) {
            refuse!(ERR, "STATS has a top list of over {} names", ranking::MAX_ENTRIES);
        }
        if !self.top_lists.iter().flatten().all(|(name, _)| ranking::is_name(name)) {
            refuse!(ERR, "STATS has a name that is too long, or is not printable text");
        }
        let tallies = self.top_lists.iter().flatten().map(|(_, tally)| &tally.count);
        let most = self.days.values().chain(tallies).chain([&self.visits, &self.bots]).max();
        if most > Some(&MAX_NUMBER) {
            refuse!(ERR, "STATS has a count over {MAX_NUMBER}");
        }
        Ok(self)
    }
}
