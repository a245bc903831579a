//! `SHORTEN.LIST [NS name] [TAG tag] [SEARCH text] [UNVISITED] [BY created|visits] [AFTER cursor]
//! [COUNT n]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{After, By, Count, Ns, Search, Tag, Unvisited};
use shorten_core::index::{Place, Selection, SortBy};
use shorten_core::link;

use super::shared::listing::{self, LARGEST_BATCH, Next};
use super::shared::{Call, Command, Description, Route};
use crate::links::{StoredLink, inventory};
use crate::redis::{KeyAccess, Reply, Syntax};

/// A page ends with the link that takes it past this.
const BYTES_IN_A_PAGE: u64 = 256 * 1024;

pub struct List;

impl Command for List {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.list",
        summary: c"Returns a page of a namespace's links, the newest or the most visited first.",
        complexity: c"O(log(N) + M) where N is the number of links, and M those that it looks at",
        since: c"0.2.0",
        access: KeyAccess::Read,
        is_fast: false,
        positionals: &[],
        options: &Grammar::of(&[&[Ns], &[Tag], &[Search], &[Unvisited], &[By], &[After], &[Count]]),
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        let (options, scope) = (call.options, call.keyspace.scope);
        let selection = Selection {
            tag: listing::one_tag(&options)?,
            sort: options.get(By).map(SortBy::parse).transpose()?.unwrap_or_default(),
            only_unvisited: options.has(Unvisited),
            ..Selection::default()
        };
        let mut search = link::Search::parse(options.all(Search))?;
        let count = listing::count(&options)?;
        let batch = if search.is_some() { LARGEST_BATCH } else { count.min(LARGEST_BATCH) };

        let (mut listed, mut bytes) = (Vec::new(), 0);
        let read = |code: &[u8], link: &StoredLink| {
            let is_wanted = search.as_mut().is_none_or(|it| listing::is_found_by(it, code, link));
            is_wanted.then(|| (Description::of(link, scope), link.size()))
        };
        let visit = |call: &mut Call, place: &Place, (description, size): (Description, u64)| {
            let (entries, counted) =
                description.finish_listed(&mut call.keyspace, scope, &place.code);
            let is_in_place = inventory::with_index(call.context(), scope.namespace(), |index| {
                index.correct_counted_visits(&place.code, counted);
                index.place_of(&place.code, selection).as_ref() == Some(place)
            })?;
            if !is_in_place {
                return Ok(Next::Refetch);
            }
            listed.push(Reply::map(entries));
            bytes += size;
            Ok(if listed.len() < count && bytes < BYTES_IN_A_PAGE {
                Next::Continue
            } else {
                Next::Stop
            })
        };
        let cursor = listing::walk(call, selection, batch, read, visit)?;
        call.context().reply(&listing::page_reply(cursor, Reply::Array(listed)));
        Ok(())
    }
}
