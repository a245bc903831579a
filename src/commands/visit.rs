//! `SHORTEN.VISIT code [NS name] [VISITOR id] [REFERRER host] [BROWSER name] [COUNTRY cc] [BOT]`

use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{self, Bot, Browser, Country, Ns, Referrer, Visitor};
use shorten_core::link::{Count, Purpose};
use shorten_core::{Result, refuse};

use super::shared::{Call, Command, Route};
use crate::links::stats::{self, Dimension, Recorder};
use crate::links::{Fields, Link};
use crate::redis::{self, Access, ServerString, Syntax};

const MAX_VALUE_BYTES: usize = 4096;

pub struct Visit;

impl Command for Visit {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.visit",
        summary: c"Returns the URL of an active link and counts the visit.",
        complexity: c"O(1)",
        access: Access::Update,
        is_fast: true,
        positionals: &["code"],
        options: &Grammar::of(&[&[Ns], &[Visitor], &[Referrer], &[Browser], &[Country], &[Bot]]),
    };
    const ROUTE: Route = Route::CodeOrShortUrl;

    fn run(call: &mut Call) -> Result<()> {
        let url = follow(call, &parse(call)?)?;
        call.context().reply_bytes_or_null(url.as_deref());
        Ok(())
    }
}

fn parse<'a>(call: &Call<'a>) -> Result<stats::Visit<'a>> {
    let value = |keyword: Keyword| match call.options.get(keyword) {
        Some(text) if text.len() > MAX_VALUE_BYTES => {
            refuse!(ERR, "{} takes at most {MAX_VALUE_BYTES} bytes", keyword.token())
        }
        text => Ok(text.filter(|text| !text.is_empty())),
    };
    Ok(stats::Visit {
        visitor: value(Visitor)?,
        names: [
            (Dimension::Referrer, value(Referrer)?),
            (Dimension::Browser, value(Browser)?),
            (Dimension::Country, value(Country)?),
        ],
    })
}

/// Counts the visit, and returns the URL if the caller gets it.
fn follow(call: &mut Call, visit: &stats::Visit) -> Result<Option<ServerString>> {
    let purpose = if call.options.has(Bot) { Purpose::BotVisit } else { Purpose::Visit };
    let scope = call.keyspace.scope;
    let Some((code, key)) = call.write_link()? else { return Ok(None) };
    let Some(link) = Link::of(&key) else { return Ok(None) };
    let (terms, expires_ms, mut url) = (link.terms(scope), key.expires_ms(), link.into_url());
    drop(key);
    if terms.decide(purpose, redis::now_ms).counts_as.is_none() {
        return Ok(None);
    }

    let mut recorder = Recorder::open(&mut call.keyspace, code, expires_ms)?;
    let counted = if terms.visits_left.is_some() { recorder.visits() } else { 0 };
    let verdict = terms.after_visits(counted).decide(purpose, redis::now_ms);
    let Some(count) = verdict.counts_as else { return Ok(None) };
    let visitor = visit.visitor.filter(|_| count != Count::Bot);
    if visitor.is_some() || count == Count::LimitedVisit {
        drop(recorder);
        // The visitor is counted first, because no later step can be refused.
        if let Some(visitor) = visitor {
            stats::count_visitor(&mut call.keyspace, code, visitor, expires_ms)?;
        }
        if count == Count::LimitedVisit {
            let Some(paid_for) = spend_visit(call, counted) else { return Ok(None) };
            url = paid_for;
        }
        recorder = Recorder::open(&mut call.keyspace, code, expires_ms)?;
    }
    let event = if count == Count::Bot {
        recorder.count_bot();
        c"shorten.bot"
    } else {
        recorder.count(visit, count == Count::Visit);
        c"shorten.visit"
    };
    call.keyspace.context.announce(event, call.key);
    Ok(verdict.gives_url.then_some(url))
}

/// Checks the limit and spends a visit with no event between the two. Returns the link's URL.
fn spend_visit(call: &mut Call, counted: u64) -> Option<ServerString> {
    let scope = call.keyspace.scope;
    let mut key = call.keyspace.reopen(call.key);
    let link = Link::of(&key).filter(|link| !link.is_plain())?;
    link.terms(scope).after_visits(counted).decide(Purpose::Visit, redis::now_ms).counts_as?;
    let (visits, url) = (link.own_visits().saturating_add(1), link.into_url());
    Fields { visits: Some(visits), ..Fields::default() }.write_to(&mut key);
    Some(url)
}
