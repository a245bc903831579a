//! `SHORTEN.STATS code [NS name] [DAYS n]`

use shorten_core::Result;
use shorten_core::arguments::Keyword::{Days, Ns};
use shorten_core::arguments::{Grammar, MAX_NUMBER};

use super::shared::{Call, Command, Route};
use crate::links::StoredLink;
use crate::links::stats::{Dimension, Summary};
use crate::redis::{KeyAccess, Reply, Syntax};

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
        options: &Grammar::of(&[&[Ns], &[Days]]),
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
    let own_visits = link.own_visits();
    drop(key);
    let summary = Summary::read(&mut call.keyspace, code)?;

    let counts = |entries: Vec<(Vec<u8>, u64)>| {
        Reply::map(entries.into_iter().map(|(name, count)| (name, Reply::Number(count))))
    };
    Ok(Reply::map([
        ("visits", Reply::Number(own_visits.saturating_add(summary.totals.visits))),
        ("visitors", Reply::Number(summary.visitors)),
        ("bots", Reply::Number(summary.bots)),
        ("days", counts(summary.days(days.min(call.settings.stats_days)))),
        ("referrers", counts(summary.top(Dimension::Referrer))),
        ("browsers", counts(summary.top(Dimension::Browser))),
        ("countries", counts(summary.top(Dimension::Country))),
    ]))
}
