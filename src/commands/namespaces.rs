//! `SHORTEN.NAMESPACES [AFTER cursor] [COUNT n]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{After, Count};
use shorten_core::key::Scope;

use super::shared::{Call, Command, Route, listing};
use crate::host::clock;
use crate::links::inventory;
use crate::redis::{KeyAccess, Reply, Syntax};

pub struct Namespaces;

impl Command for Namespaces {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.namespaces",
        summary: c"Returns a page of the namespaces that have links and that the caller may read.",
        complexity: c"O(1) for every call. O(N) for a complete iteration, where N is the number of namespaces",
        since: c"0.2.0",
        access: KeyAccess::Read,
        is_fast: false,
        positionals: &[],
        options: &Grammar::of(&[&[After], &[Count]]),
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        let count = listing::count(&call.options)?;
        let mut cursor = Some(call.options.number(After, 0..=u64::MAX)?.unwrap_or(0));
        listing::check_may_read_any_slot(call)?;
        inventory::open_census(call.keyspace.context)?;
        let deadline = clock::now() + listing::TIME_LIMIT;
        let mut names = Vec::new();
        while let Some(from) = cursor {
            let found;
            (found, cursor) = inventory::next_namespace(call.context(), from);
            if let Some(name) = found {
                let scope =
                    Scope::new(&call.settings.prefix, Some(&*name).filter(|it| !it.is_empty()))?;
                if listing::check_may_read_all(&call.keyspace, scope).is_ok() {
                    names.push(Reply::text(name));
                }
            }
            if names.len() == count || clock::now() >= deadline {
                break;
            }
        }
        let cursor = cursor.map(|cursor| cursor.to_string().into());
        call.context().reply(&listing::page_reply(cursor, Reply::Array(names)));
        Ok(())
    }
}
