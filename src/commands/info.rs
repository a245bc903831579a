//! `SHORTEN.INFO code [NS name]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::Ns;
use shorten_core::link::{EXACT_EXPIRY, Form, Rule, RuleValue};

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
        options: &Grammar::of(&[&[Ns]]),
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
    let mut details = Vec::from_iter(link.created().map(|time| ("created", Reply::Number(time))));
    for &rule in Rule::ALL {
        details.extend(link.rule(rule).into_iter().flat_map(|value| entries(rule, value)));
    }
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
    Ok(Reply::map(always.into_iter().chain(details)))
}

fn entries(rule: Rule, value: RuleValue) -> Vec<(&'static str, Reply)> {
    let reply = match value {
        RuleValue::Number(ms) if rule.form() == Form::KeyExpiry => {
            return vec![
                (rule.name(), Reply::Number(ms / 1000)),
                (EXACT_EXPIRY, Reply::Number(ms)),
            ];
        }
        RuleValue::Number(number) => Reply::Number(number),
        RuleValue::Text(text) => Reply::Text(text),
        RuleValue::List(items) => Reply::Array(items.into_iter().map(Reply::Text).collect()),
    };
    vec![(rule.name(), reply)]
}
