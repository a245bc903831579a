//! `SHORTEN.STATS code [NS name] [DAYS n|DUMP]`

use shorten_core::Result;
use shorten_core::arguments::Keyword::{Days, Dump, Ns};
use shorten_core::arguments::{Grammar, MAX_NUMBER};
use shorten_core::stats::{Dimension, day};

use super::shared::{Call, Command, Route};
use crate::links::{StoredLink, stats};
use crate::redis::{self, KeyAccess, Reply, Syntax};

const DEFAULT_DAYS: u64 = 30;

pub struct Stats;

impl Command for Stats {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.stats",
        summary: c"Returns a link's visits by day, referrer, browser and country.",
        complexity: c"O(N) where N is shorten.stats-days",
        since: c"0.1.0",
        access: KeyAccess::Read,
        is_fast: false,
        positionals: &["code"],
        options: &Grammar::of(&[&[Ns], &[Days, Dump]]),
    };
    const ROUTE: Route = Route::CodeOrShortUrl;

    fn run(call: &mut Call) -> Result<()> {
        let summary = summarise(call)?;
        call.context().reply(&summary);
        Ok(())
    }
}

fn summarise(call: &mut Call) -> Result<Reply> {
    let days = call.options.number(Days, 1..=MAX_NUMBER)?.unwrap_or(DEFAULT_DAYS);
    let Some((code, key)) = call.read_link()? else { return Ok(Reply::Null) };
    let Some(link) = StoredLink::of(&key).filter(|link| !link.is_retired()) else {
        return Ok(Reply::Null);
    };
    link.check_is_whole()?;
    let own_visits = link.own_visits();
    drop(key);
    if call.options.has(Dump) {
        let mut all = stats::dump(&mut call.keyspace, code)?;
        all.visits = all.visits.saturating_add(own_visits).min(MAX_NUMBER);
        return Ok(Reply::Text(all.pack()));
    }

    let (all, visitors) = stats::summary(&mut call.keyspace, code)?;
    let counts = |entries: Vec<(Vec<u8>, u64)>| {
        Reply::map(entries.into_iter().map(|(name, count)| (name, Reply::Number(count))))
    };
    let today = day::of(redis::now_ms());
    let first_day = today.saturating_sub(days.min(call.settings.stats_days) - 1);
    let totals = [
        ("visits", Reply::Number(own_visits.saturating_add(all.visits))),
        ("visitors", Reply::Number(visitors)),
        ("bots", Reply::Number(all.bots)),
        ("days", counts(all.days_since(first_day))),
    ];
    let lists = Dimension::ALL.iter().map(|&list| (list.plural(), counts(all.top(list))));
    Ok(Reply::map(totals.into_iter().chain(lists)))
}
