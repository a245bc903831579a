//! `SHORTEN.LEASE count [NS name]`

use shorten_core::arguments::Keyword::Ns;
use shorten_core::arguments::{Grammar, MAX_NUMBER, number_in};
use shorten_core::mint::claim;
use shorten_core::mint::strategy::COUNTER;
use shorten_core::{Result, refuse};

use super::shared::{Call, Command, Route};
use crate::host::{eviction, server};
use crate::mint::counters;
use crate::redis::{KeyAccess, Reply, Syntax};

pub struct Lease;

impl Command for Lease {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.lease",
        summary: c"Takes a segment of ids off the counter, and returns its first and last.",
        complexity: c"O(1)",
        since: c"0.1.0",
        access: KeyAccess::Update,
        is_fast: true,
        positionals: &["count"],
        options: &Grammar::of(&[&[Ns]]),
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        if server::in_cluster() {
            refuse!(
                ERR,
                "SHORTEN.LEASE does not work in a cluster, where each slot has its own counter; use USING segment"
            );
        }
        let count = number_in("count", &call.positionals[0], 1..=MAX_NUMBER)?;
        let name = counters::key_name(&call.keyspace, None, COUNTER);
        let last_id = counters::last_id(&mut call.keyspace, &name)?;
        let (first, last) = claim::lease(last_id, count)?.into_inner();
        eviction::check(false)?;
        counters::raise_last_id(&mut call.keyspace, &name, last);

        call.context().reply(&Reply::Array(vec![Reply::Number(first), Reply::Number(last)]));
        Ok(())
    }
}
