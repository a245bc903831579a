//! `SHORTEN.SUMSTATS [NS name] [TAG tag] [DAYS n] [AFTER cursor]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{After, Days, Ns, Tag};
use shorten_core::index::{Place, Selection};
use shorten_core::stats::Statistics;

use super::shared::listing::{self, LARGEST_BATCH, Next};
use super::shared::{Call, Command, Route, summary};
use crate::links::{StoredLink, inventory, stats};
use crate::redis::{KeyAccess, Syntax};

/// Each takes time to send.
const NAMES_IN_A_PAGE: usize = 1000;

pub struct SumStats;

impl Command for SumStats {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.sumstats",
        summary: c"Adds up the statistics of the links of a namespace or a tag, a part at a time.",
        complexity:
            c"O(1) for every call. O(N) for a complete iteration, where N is the number of links",
        since: c"0.2.0",
        access: KeyAccess::Read,
        is_fast: false,
        positionals: &[],
        options: &Grammar::of(&[&[Ns], &[Tag], &[Days], &[After]]),
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        let first_day = summary::first_day(call)?;
        let tag = listing::one_tag(&call.options)?;
        let selection = Selection { tag, only_visited: true, ..Selection::default() };
        let namespace = call.keyspace.scope.namespace();

        let (mut sum, mut all_visitors) = (Statistics::default(), 0_u64);
        let add = |call: &mut Call, place: &Place, own_visits: u64| {
            let now_at = inventory::with_index(call.context(), namespace, |index| {
                index.place_of(&place.code, selection)
            })?;
            if now_at.as_ref() != Some(place) {
                return Ok(Next::Refetch);
            }
            let (counts, visitors) =
                stats::summary_unless_damaged(&mut call.keyspace, &place.code)?;
            sum.add(counts);
            sum.visits = sum.visits.saturating_add(own_visits);
            all_visitors = all_visitors.saturating_add(visitors);
            let names: usize = sum.top_lists.iter().map(|list| list.len()).sum();
            Ok(if names < NAMES_IN_A_PAGE { Next::Continue } else { Next::Stop })
        };
        let own_visits = |_: &[u8], link: &StoredLink| Some(link.own_visits());
        let cursor = listing::walk(call, selection, LARGEST_BATCH, own_visits, add)?;
        call.context()
            .reply(&listing::page_reply(cursor, summary::reply(&sum, all_visitors, first_day)));
        Ok(())
    }
}
