//! `SHORTEN.LOOKUP url [NS name] [USING strategy] [ENCODING e] [LENGTH n]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{Encoding, Length, Ns, Using};
use shorten_core::mint::claim;

use super::shared::{Call, Command, Route};
use crate::mint::store::ServerStore;
use crate::redis::{KeyAccess, Syntax};

pub struct Lookup;

impl Command for Lookup {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.lookup",
        summary: c"Returns the code that SHORTEN would reuse for a URL.",
        complexity: c"O(N) where N is the length of the URL",
        since: c"0.1.0",
        access: KeyAccess::Read,
        is_fast: true,
        positionals: &["url"],
        options: &Grammar::of(&[&[Ns], &[Using], &[Encoding], &[Length]]),
    };
    const ROUTE: Route = Route::Url;

    fn run(call: &mut Call) -> Result<()> {
        let plan = call.plan()?;
        let code = claim::lookup(&plan, &mut ServerStore::new(&mut call.keyspace, &plan, None))?;
        call.context().reply_bytes_or_null(code.as_deref());
        Ok(())
    }
}
