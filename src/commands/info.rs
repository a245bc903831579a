//! `SHORTEN.INFO code [NS name]`

use shorten_core::Result;
use shorten_core::arguments::options::Keyword::Ns;

use super::shared::{Call, Command, Route};
use crate::links::{Link, stats};
use crate::redis::{self, Access, Reply, Syntax};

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

    fn run(call: &mut Call) -> Result<()> {
        let description = describe(call)?;
        call.context().reply(&description);
        Ok(())
    }
}

fn describe(call: &mut Call) -> Result<Reply> {
    let Some((code, key)) = call.read_link()? else { return Ok(Reply::Null) };
    let Some(link) = Link::of(&key) else { return Ok(Reply::Null) };
    let (expires_ms, tags) = (key.expires_ms(), link.tags());
    let details = [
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
    let (url, is_plain) = (Reply::text(link.url()), link.is_plain());
    let (terms, own_visits) = (link.terms(), link.own_visits());
    drop(key);

    let counted = stats::visits(&mut call.keyspace, code)?;
    let always = [
        ("code", Reply::text(code)),
        ("url", url),
        ("status", Reply::text(terms.after_visits(counted).status(redis::now_ms).name())),
        ("owned", Reply::Number((!is_plain).into())),
        ("visits", Reply::Number(own_visits.saturating_add(counted))),
    ];
    let details = details.into_iter().filter_map(|(name, value)| Some((name, value?)));
    Ok(Reply::map(always.into_iter().chain(details)))
}
