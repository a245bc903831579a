//! `SHORTEN.INFO code [NS name]`

use shorten_core::Result;
use shorten_core::options::Keyword::Ns;

use super::{Call, Command, Route};
use crate::link::Link;
use crate::redis::{Access, Reply, Syntax};
use crate::stats;

pub struct Info;

impl Command for Info {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.info",
        summary: c"Returns a link's URL, status, visits and rules, whatever its status.",
        complexity: c"O(1)",
        access: Access::Read,
        is_fast: true,
        positionals: &["code"],
        options: &[&[Ns]],
    };
    const ROUTE: Route = Route::CodeOrShortUrl;

    fn run(call: &Call) -> Result<()> {
        call.context.reply(&describe(call)?);
        Ok(())
    }
}

fn describe(call: &Call) -> Result<Reply> {
    let Some((code, key)) = call.read_link()? else { return Ok(Reply::Null) };
    let Some(link) = Link::of(&key) else { return Ok(Reply::Null) };
    let visits = link.own_visits().saturating_add(stats::visits(&call.keyspace, code)?);
    let (expires_ms, tags) = (key.expires_ms(), link.tags());
    let entries = [
        ("code", Some(Reply::text(code))),
        ("url", Some(Reply::text(link.url()))),
        ("status", Some(Reply::text(link.status(visits).name()))),
        ("owned", Some(Reply::Number((!link.is_plain()).into()))),
        ("visits", Some(Reply::Number(visits))),
        ("created", link.created().map(Reply::Number)),
        ("expires", expires_ms.map(|ms| Reply::Number(ms / 1000))),
        ("expires_ms", expires_ms.map(Reply::Number)),
        ("notbefore", link.not_before().map(Reply::Number)),
        ("maxvisits", link.max_visits().map(Reply::Number)),
        ("title", link.title().as_deref().map(Reply::text)),
        (
            "tags",
            (!tags.is_empty()).then(|| Reply::Array(tags.into_iter().map(Reply::text).collect())),
        ),
    ];
    Ok(Reply::map(entries.into_iter().filter_map(|(name, value)| Some((name, value?)))))
}
