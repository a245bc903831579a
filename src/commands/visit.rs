//! `SHORTEN.VISIT code [NS name] [VISITOR id] [REFERRER host] [BROWSER name] [COUNTRY cc] [DEVICE name]
//! [LANGUAGE tag] [BOT] [WITHSTATUS]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::*;
use shorten_core::link::{Audience, CountAs, Decision, Destination, Purpose, Status};

use super::shared::{Call, Command, Route};
use crate::links::stats::{self, Dimension, StatsWriter};
use crate::links::{LinkFields, StoredLink};
use crate::redis::{self, KeyAccess, ServerString, Syntax};

pub struct Visit;

impl Command for Visit {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.visit",
        summary: c"Returns the URL of an active link and counts the visit.",
        complexity: c"O(1)",
        since: c"0.1.0",
        access: KeyAccess::Update,
        is_fast: true,
        positionals: &["code"],
        options: &Grammar::of(&[
            &[Ns],
            &[Visitor],
            &[Referrer],
            &[Browser],
            &[Country],
            &[Device],
            &[Language],
            &[Bot],
            &[WithStatus],
        ]),
    };
    const ROUTE: Route = Route::CodeOrShortUrl;

    fn run(call: &mut Call) -> Result<()> {
        let resolved = follow(call, &parse(call)?)?;
        let url = resolved.as_ref().and_then(|resolved| resolved.url.as_deref());
        if call.options.has(WithStatus) {
            let status = resolved.as_ref().map(|resolved| resolved.status.name().as_bytes());
            call.context().reply_pair([url, status]);
        } else {
            call.context().reply_bytes_or_null(url);
        }
        Ok(())
    }
}

/// What a visit found, and what it is given.
struct Resolved {
    status: Status,
    url: Option<ServerString>,
}

impl Resolved {
    fn of(link: StoredLink, decision: Decision, audience: Audience) -> Self {
        let link =
            decision.destination.and_then(|destination| link.leading_to(destination, audience));
        Self { status: decision.status, url: link.map(StoredLink::into_url) }
    }
}

fn parse<'a>(call: &Call<'a>) -> Result<stats::VisitDetails<'a>> {
    let value = |keyword| call.options.visitor_detail(keyword);
    Ok(stats::VisitDetails {
        visitor: value(Visitor)?,
        names: [
            (Dimension::Referrer, value(Referrer)?),
            (Dimension::Browser, value(Browser)?),
            (Dimension::Country, value(Country)?),
        ],
    })
}

/// Counts the visit, if the link is active. `None` if there is no link.
fn follow(call: &mut Call, visit: &stats::VisitDetails) -> Result<Option<Resolved>> {
    let purpose = if call.options.has(Bot) { Purpose::BotVisit } else { Purpose::Visit };
    let scope = call.keyspace.scope;
    let audience = Audience::of(&call.options)?;
    let Some((code, key)) = call.write_link()? else { return Ok(None) };
    let Some(link) = StoredLink::of(&key) else { return Ok(None) };
    let availability = link.availability(scope);
    let expires_ms = key.expires_ms();
    let decision = availability.decide(purpose, redis::now_ms);
    let mut resolved = Resolved::of(link, decision, audience);
    drop(key);

    // Visits from before the limit was set count against it too.
    let mut counted = 0;
    if availability.may_be_exhausted() {
        counted = StatsWriter::open(&mut call.keyspace, code, expires_ms)?.visits();
        if availability.after_visits(counted).visits_left == Some(0) {
            return Ok(recheck(call, purpose, counted, audience));
        }
    }
    let Some(count) = decision.counts_as else { return Ok(Some(resolved)) };

    let mut writer = StatsWriter::open(&mut call.keyspace, code, expires_ms)?;
    let visitor = visit.visitor.filter(|_| count != CountAs::Bot);
    if visitor.is_some() || count == CountAs::LimitedVisit {
        let checked = writer.close();
        // The visitor is counted first, because no later step can be refused.
        if let Some(visitor) = visitor {
            stats::count_visitor(&mut call.keyspace, code, visitor, expires_ms)?;
        }
        if count == CountAs::LimitedVisit {
            match recheck(call, purpose, counted, audience) {
                Some(paid_for) if paid_for.status == Status::Active => resolved = paid_for,
                closed => return Ok(closed),
            }
        }
        writer = StatsWriter::reopen(&mut call.keyspace, &checked, expires_ms)?;
    }
    let event = if count == CountAs::Bot {
        writer.count_bot();
        c"shorten.bot"
    } else {
        writer.count(visit, count == CountAs::Visit);
        c"shorten.visit"
    };
    call.keyspace.context.announce(event, call.key);
    Ok(Some(resolved))
}

/// Checks a visit-limited link and spends a visit if it has one, with no event between the two.
fn recheck(
    call: &mut Call,
    purpose: Purpose,
    counted: u64,
    audience: Audience,
) -> Option<Resolved> {
    let scope = call.keyspace.scope;
    let mut key = call.keyspace.reopen(call.key);
    let link = StoredLink::of(&key).filter(|link| !link.is_plain())?;
    let decision = link.availability(scope).after_visits(counted).decide(purpose, redis::now_ms);
    let visits = link.own_visits().saturating_add(1);
    let resolved = Resolved::of(link, decision, audience);
    if decision.destination == Some(Destination::Own) {
        LinkFields { visits: Some(visits), ..LinkFields::default() }.write_to(&mut key);
    }
    Some(resolved)
}
