//! `SHORTEN.STATS code [NS name] [DAYS n|DUMP]`

use shorten_core::Result;
use shorten_core::arguments::Keyword::{Days, Dump, Ns};
use shorten_core::arguments::{Grammar, MAX_NUMBER};

use super::shared::{Call, Command, Route, summary};
use crate::links::{StoredLink, stats};
use crate::redis::{KeyAccess, Reply, Syntax};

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
    let first_day = summary::first_day(call)?;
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

    let (mut all, visitors) = stats::summary(&mut call.keyspace, code)?;
    all.visits = all.visits.saturating_add(own_visits);
    Ok(summary::reply(&all, visitors, first_day))
}
