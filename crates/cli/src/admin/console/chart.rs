//! The bars of the chart of daily visits.

use crate::links::days::{NamedCounts, every_day};

/// The chart is 100 high, and each day is 10 wide.
pub struct Chart {
    pub bars: Vec<Bar>,
    pub largest: u64,
    pub total: u64,
}

pub struct Bar {
    pub day: String,
    pub visits: u64,
    pub left: usize,
    pub height: u64,
}

impl Chart {
    pub fn of(visited: &NamedCounts, days: u16) -> Self {
        let series = every_day(visited, days);
        let counts = || series.iter().map(|(_, visits)| *visits);
        let largest = counts().max().unwrap_or(0);
        let total = counts().fold(0, u64::saturating_add);
        let bar = |(index, (day, visits)): (usize, (String, u64))| {
            let height = (u128::from(visits) * 100).div_ceil(largest.max(1).into()) as u64;
            Bar { day, visits, left: 10 * index + 1, height }
        };
        Self { bars: series.into_iter().enumerate().map(bar).collect(), largest, total }
    }
}
