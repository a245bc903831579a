//! The statistics of a link, a tag or a namespace as a page shows them.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::display::audience;
use crate::links::days::{NamedCounts, every_day};
use crate::links::stats::Stats;

const PERIODS: [u16; 3] = [7, 30, 90];
const DEFAULT_PERIOD: u16 = 30;
const NAMES_IN_A_LIST: usize = 8;

pub fn period(asked: u16) -> u16 {
    if PERIODS.contains(&asked) { asked } else { DEFAULT_PERIOD }
}

/// Each number of days, with the address that shows it.
pub fn periods(address: impl Fn(&str) -> String) -> BTreeMap<u16, String> {
    PERIODS.into_iter().map(|days| (days, address(&days.to_string()))).collect()
}

pub struct Visits {
    pub stats: Stats,
    /// The chart is 100 high, and each day is 10 wide.
    pub bars: Vec<Bar>,
    pub largest: u64,
    pub in_period: u64,
}

pub struct Bar {
    pub day: String,
    pub visits: u64,
    pub left: usize,
    pub height: u64,
}

impl Visits {
    pub fn of(stats: Stats, days: u16) -> Self {
        let series = every_day(&stats.days, days);
        let counts = || series.iter().map(|(_, visits)| *visits);
        let largest = counts().max().unwrap_or(0);
        let in_period = counts().fold(0, u64::saturating_add);
        let bar = |(index, (day, visits)): (usize, (String, u64))| {
            let height = (u128::from(visits) * 100).div_ceil(largest.max(1).into()) as u64;
            let day = day.parse::<Date>().map_or(day, |it| it.strftime("%-d %b").to_string());
            Bar { day, visits, left: 10 * index + 1, height }
        };
        Self { stats, bars: series.into_iter().enumerate().map(bar).collect(), largest, in_period }
    }

    /// Those that have entries, with their headings.
    pub fn top_lists(&self) -> Vec<(&'static str, NamedCounts)> {
        let Stats { referrers, countries, devices, browsers, targets, .. } = &self.stats;
        let top = |counts: &NamedCounts, label: fn(&str) -> String| {
            counts.iter().take(NAMES_IN_A_LIST).map(|(name, count)| (label(name), *count)).collect()
        };
        let mut lists: Vec<(_, NamedCounts)> = vec![
            ("Referrers", top(referrers, str::to_owned)),
            ("Countries", top(countries, str::to_owned)),
            ("Devices", top(devices, device)),
            ("Browsers", top(browsers, str::to_owned)),
            ("Targets", top(targets, audience)),
        ];
        lists.retain(|(_, entries)| !entries.is_empty());
        lists
    }
}

fn device(name: &str) -> String {
    match audience(&format!("device:{name}")) {
        _ if name == "desktop" => "Other computers".into(),
        label if label.starts_with("device:") => name.into(),
        label => label,
    }
}
