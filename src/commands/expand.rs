//! `EXPAND code [NS name]`

use shorten_core::Result;
use shorten_core::options::Keyword::Ns;
use shorten_core::status::Status;

use super::{Call, Command, Route};
use crate::link::Link;
use crate::redis::{Access, Syntax};

pub struct Expand;

impl Command for Expand {
    const SYNTAX: Syntax = Syntax {
        name: "expand",
        summary: c"Returns the URL of an active link, without counting a visit.",
        complexity: c"O(1)",
        access: Access::Read,
        is_fast: true,
        positionals: &["code"],
        options: &[&[Ns]],
    };
    const ROUTE: Route = Route::CodeOrShortUrl;

    #[inline]
    fn run(call: &Call) -> Result<()> {
        let key = call.read_link()?;
        let link = key.as_ref().and_then(|(_, key)| Link::of(key));
        // A visit-limited link counts as used up: only a counted visit may follow it.
        let link = link.filter(|link| link.status(u64::MAX) == Status::Active);
        call.context.reply_bytes_or_null(link.as_ref().map(Link::url));
        Ok(())
    }
}
