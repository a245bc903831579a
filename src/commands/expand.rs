//! `EXPAND code [NS name] [DEVICE name] [LANGUAGE tag] [COUNTRY cc] [VISITOR id]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{Country, Device, Language, Ns, Visitor};
use shorten_core::link::{Audience, Lot, Purpose};

use super::shared::{Call, Command, Route};
use crate::links::StoredLink;
use crate::redis::{self, KeyAccess, Syntax};

pub struct Expand;

impl Command for Expand {
    const SYNTAX: Syntax = Syntax {
        name: "expand",
        summary: c"Returns the URL of an active link, without counting a visit.",
        complexity: c"O(1)",
        since: c"0.1.0",
        access: KeyAccess::Read,
        is_fast: true,
        positionals: &["code"],
        options: &Grammar::of(&[&[Ns], &[Device], &[Language], &[Country], &[Visitor]]),
    };
    const ROUTE: Route = Route::CodeOrShortUrl;

    #[inline]
    fn run(call: &mut Call) -> Result<()> {
        let scope = call.keyspace.scope;
        let audience = Audience::of(&call.options)?;
        let visitor = call.options.visitor_detail(Visitor)?;
        if let Some((code, key)) = call.read_link()?
            && let Some(link) = StoredLink::of(&key)
            && let Some(destination) =
                link.availability(scope).decide(Purpose::Expand, redis::now_ms).destination
            && let Some(url) = link.url_for(
                destination,
                Audience { lot: visitor.map(|id| Lot::of(code, id)), ..audience },
            )
        {
            key.context().reply_bytes(url);
            return Ok(());
        }
        call.context().reply_null();
        Ok(())
    }
}
