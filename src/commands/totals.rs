//! `SHORTEN.TOTALS [NS name] [TAG tag]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{Ns, Tag};

use super::shared::{Call, Command, Route, listing};
use crate::links::inventory;
use crate::redis::{KeyAccess, Reply, Syntax};

pub struct Totals;

impl Command for Totals {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.totals",
        summary: c"Returns the links, visits and bytes of a namespace or a tag.",
        complexity: c"O(1)",
        since: c"0.2.0",
        access: KeyAccess::Read,
        is_fast: false,
        positionals: &[],
        options: &Grammar::of(&[&[Ns], &[Tag]]),
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        let tag = listing::one_tag(&call.options)?;
        listing::open_index(call)?;
        let namespace = call.keyspace.scope.namespace();
        let totals = inventory::with_index(call.context(), namespace, |index| index.totals(tag))?;
        call.context().reply(&Reply::map(listing::totals_entries(totals)));
        Ok(())
    }
}
