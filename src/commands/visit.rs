//! `SHORTEN.VISIT code [NS name] [VISITOR id] [REFERRER host] [BROWSER name] [COUNTRY cc] [BOT]`

use shorten_core::options::Keyword::{self, Bot, Browser, Country, Ns, Referrer, Visitor};
use shorten_core::status::Status;
use shorten_core::{Result, refuse};

use super::{Call, Command, Route};
use crate::link::{Fields, Link};
use crate::redis::{Access, Syntax};
use crate::stats::{self, Dimension, Recorder};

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
        options: &[&[Ns], &[Visitor], &[Referrer], &[Browser], &[Country], &[Bot]],
    };
    const ROUTE: Route = Route::CodeOrShortUrl;

    fn run(call: &Call) -> Result<()> {
        if !follow(call, &parse(call)?)? {
            call.context.reply_null();
        }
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

/// Returns whether it has replied with the URL.
fn follow(call: &Call, visit: &stats::Visit) -> Result<bool> {
    let Some((code, mut key)) = call.write_link()? else { return Ok(false) };
    let Some(link) = Link::of(&key).filter(|link| link.status(0) == Status::Active) else {
        return Ok(false);
    };
    let recorder = Recorder::open(&call.keyspace, code, key.expires_ms())?;
    let spent = link.max_visits().map(|_| link.own_visits());
    if spent
        .is_some_and(|spent| link.status(spent.saturating_add(recorder.visits())) != Status::Active)
    {
        return Ok(false);
    }

    let is_bot = call.options.has(Bot);
    if is_bot {
        recorder.count_bot();
    } else {
        recorder.count(&call.keyspace, code, visit, spent.is_none())?;
    }
    let is_given_url = !(is_bot && spent.is_some());
    if is_given_url {
        call.context.reply_bytes(link.url());
    }
    if let Some(spent) = spent.filter(|_| !is_bot) {
        Fields { visits: Some(spent + 1), ..Fields::default() }.write_to(&mut key);
    }
    drop(key);
    call.context.announce(if is_bot { c"shorten.bot" } else { c"shorten.visit" }, call.key);
    Ok(is_given_url)
}
