//! `SHORTEN.VISIT code [NS name] [VISITOR id] [REFERRER host] [BROWSER name] [COUNTRY cc] [DEVICE name]
//! [LANGUAGE tag] [BOT] [WITHSTATUS]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::*;
use shorten_core::link::{Audience, CountAs, Decision, Destination, LinkFields, Purpose, Status};

use super::shared::{Call, Command, Route};
use crate::links::StoredLink;
use crate::links::stats::{self, VisitCounter};
use crate::redis::{self, KeyAccess, Syntax};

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
        let resolved = follow(call)?;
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
    url: Option<Vec<u8>>,
}

impl Resolved {
    fn of(link: &StoredLink, decision: Decision, audience: Audience) -> Self {
        let url = decision.destination.and_then(|destination| link.url_for(destination, audience));
        Self { status: decision.status, url: url.map(Vec::from) }
    }
}

/// Counts the visit, if the link is active. `None` if there is no link.
fn follow(call: &mut Call) -> Result<Option<Resolved>> {
    let now_ms = redis::now_ms();
    let mut visit = shorten_core::stats::Visit::of(&call.options, now_ms)?;
    let purpose = if visit.is_bot { Purpose::BotVisit } else { Purpose::Visit };
    let scope = call.keyspace.scope;
    let audience = Audience::of(&call.options)?;
    let Some((code, key)) = call.write_link()? else { return Ok(None) };
    let Some(link) = StoredLink::of(&key) else { return Ok(None) };
    let availability = link.availability(scope);
    let expires_ms = key.expires_ms();
    let decision = availability.decide(purpose, || now_ms);
    let mut resolved = Resolved::of(&link, decision, audience);
    drop(key);

    // Visits from before the limit was set count against it too.
    let mut counted = 0;
    if availability.may_be_exhausted() {
        counted = stats::visits(&mut call.keyspace, scope, code)?;
        if availability.after_visits(counted).visits_left == Some(0) {
            return Ok(recheck(call, purpose, counted, audience));
        }
    }
    let Some(count) = decision.counts_as else { return Ok(Some(resolved)) };

    visit.adds_to_total = count == CountAs::Visit;
    let counter = VisitCounter::new(&call.keyspace, code, &visit, expires_ms);
    if count == CountAs::LimitedVisit {
        // Nothing may be refused once a visit is spent.
        counter.prepare(&mut call.keyspace)?;
        match recheck(call, purpose, counted, audience) {
            Some(paid_for) if paid_for.status == Status::Active => resolved = paid_for,
            closed => return Ok(closed),
        }
        counter.finish(&mut call.keyspace)?;
    } else {
        counter.count(&mut call.keyspace)?;
    }
    let event = if visit.is_bot { c"shorten.bot" } else { c"shorten.visit" };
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
    let resolved = Resolved::of(&link, decision, audience);
    if decision.destination == Some(Destination::Own) {
        let visits = Some(link.own_visits().saturating_add(1));
        let record = link.changed(&LinkFields { visits, ..LinkFields::default() }, |_| true);
        key.update_string(&record);
    }
    Some(resolved)
}
