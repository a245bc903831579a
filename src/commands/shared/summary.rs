//! Statistics as `SHORTEN.STATS` and `SHORTEN.SUMSTATS` give them.

use shorten_core::Result;
use shorten_core::arguments::Keyword::Days;
use shorten_core::arguments::MAX_NUMBER;
use shorten_core::stats::{Dimension, Statistics, day};

use super::call::Call;
use crate::redis::{self, Reply};

const DEFAULT_DAYS: u64 = 30;

/// The earliest day that `DAYS` asks for.
pub fn first_day(call: &Call) -> Result<u64> {
    let days = call.options.number(Days, 1..=MAX_NUMBER)?.unwrap_or(DEFAULT_DAYS);
    Ok(day::of(redis::now_ms()).saturating_sub(days.min(call.settings.stats_days) - 1))
}

pub fn reply(all: &Statistics, visitors: u64, first_day: u64) -> Reply {
    let counts = |entries: Vec<(Vec<u8>, u64)>| {
        Reply::map(entries.into_iter().map(|(name, count)| (name, Reply::Number(count))))
    };
    let totals = [
        ("visits", Reply::Number(all.visits)),
        ("visitors", Reply::Number(visitors)),
        ("bots", Reply::Number(all.bots)),
        ("days", counts(all.days_since(first_day))),
    ];
    let lists = Dimension::ALL.iter().map(|&list| (list.plural(), counts(all.top(list))));
    Reply::map(totals.into_iter().chain(lists))
}
