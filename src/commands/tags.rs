//! `SHORTEN.TAGS [NS name] [AFTER cursor] [COUNT n]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{After, Count, Ns};

use super::shared::listing::{self, LARGEST_BATCH};
use super::shared::{Call, Command, Route};
use crate::links::inventory;
use crate::redis::{KeyAccess, Reply, Syntax};

pub struct Tags;

impl Command for Tags {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.tags",
        summary: c"Returns a page of a namespace's tags, each with its totals.",
        complexity: c"O(log(N) + M) where N is the number of tags, and M those that it returns",
        since: c"0.2.0",
        access: KeyAccess::Read,
        is_fast: false,
        positionals: &[],
        options: &Grammar::of(&[&[Ns], &[After], &[Count]]),
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        let count = listing::count(&call.options)?.min(LARGEST_BATCH);
        let after = call.options.get(After).unwrap_or_default();
        listing::open_index(call)?;
        let page =
            inventory::with_index(call.context(), call.keyspace.scope.namespace(), |index| {
                let mut tags = index.tags_after(after);
                let page = Vec::from_iter(tags.by_ref().take(count));
                let cursor = tags.next().and(page.last()).map(|(tag, _)| tag.to_vec());
                let maps = page.into_iter().map(|(tag, totals)| {
                    Reply::map(
                        [("tag", Reply::text(tag))]
                            .into_iter()
                            .chain(listing::totals_entries(totals)),
                    )
                });
                listing::page_reply(cursor, Reply::Array(maps.collect()))
            })?;
        call.context().reply(&page);
        Ok(())
    }
}
