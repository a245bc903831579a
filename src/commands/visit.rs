//! `SHORTEN.VISIT code [NS name] [VISITOR id] [REFERRER host] [BROWSER name] [COUNTRY cc] [DEVICE name]
//! [LANGUAGE tag] [BOT] [WITHSTATUS]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::*;
use shorten_core::link::{Audience, Purpose};

use super::shared::{Call, Command, Route, follow, with_lot};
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
        let now_ms = redis::now_ms();
        let visit = shorten_core::stats::Visit::of(&call.options, now_ms)?;
        let purpose = if call.options.has(Bot) { Purpose::BotVisit } else { Purpose::Visit };
        let audience = Audience::of(&call.options)?;
        let visitor = visit.visitor;
        let audience_at = |code: &[u8]| with_lot(audience, code, visitor);
        let found =
            follow(call, Some(visit), None, audience_at, |link, availability, audience| {
                let decision = availability.decide(purpose, || now_ms);
                let url = decision.destination.and_then(|it| link.url_for(it, audience));
                ((url.map(Vec::from), decision.status), decision.counts_as)
            })?;
        let (url, status) = found.unzip();

        let context = call.context();
        let url = url.flatten();
        if call.options.has(WithStatus) {
            context.reply_array(2);
            context.reply_bytes_or_null(url.as_deref());
            context.reply_bytes_or_null(status.map(|status| status.name().as_bytes()));
        } else {
            context.reply_bytes_or_null(url.as_deref());
        }
        Ok(())
    }
}
