//! Whether the gateway can do its work: it sends every primary the commands that a visit needs.

use futures_util::future::try_join_all;
use hyper::body::Bytes;
use shorten_core::key::slot;

use super::args::Args;
use super::question::unpack;
use crate::connection::{QueryResult, Redis, RedisFailure, Upstream};
use crate::links::namespace::command;

/// More than enough to meet even a primary that has a single slot.
const MOST_PROBES: usize = 20 * slot::COUNT;

pub enum Health {
    Good,
    /// The user may not read the keys that the check asks for, which may be on purpose.
    Unproven,
    /// Redirects work, but Redis refuses to count them.
    Uncounted(RedisFailure),
    /// The same, for a reason that the module names.
    Obstructed(Bytes),
}

pub async fn check(upstream: &Upstream, args: &Args) -> QueryResult<Health> {
    match probe_all(upstream, args, "SHORTEN.REDIRECT_RO").await {
        Err(failure) if failure.is_forbidden_key() => return Ok(Health::Unproven),
        result => result?,
    };
    if args.no_count {
        return Ok(Health::Good);
    }
    match probe_all(upstream, args, "SHORTEN.REDIRECT").await {
        Err(failure @ RedisFailure::Refused { .. }) => Ok(Health::Uncounted(failure)),
        result => Ok(result?.map_or(Health::Good, Health::Obstructed)),
    }
}

/// Returns what keeps some primary from counting.
async fn probe_all(upstream: &Upstream, args: &Args, name: &str) -> QueryResult<Option<Bytes>> {
    let probe = async |code: String| {
        let mut result = Ok(None);
        // A user may be limited to some of the namespaces.
        for namespace in args.namespaces.all() {
            let reply = upstream.query(command(name, &code, namespace).arg("PACKED")).await;
            result = reply.and_then(unpack).map(|answer| answer.obstacle);
            if !result.as_ref().is_err_and(RedisFailure::is_forbidden_key) {
                break;
            }
        }
        result
    };
    let codes = probe_codes(&*upstream.connection().await?);
    Ok(try_join_all(codes.into_iter().map(probe)).await?.into_iter().flatten().next())
}

/// One for each primary. With its colon it can be no link's code, so nothing is counted.
fn probe_codes(redis: &Redis) -> Vec<String> {
    let mut codes = (0..MOST_PROBES).map(|number| format!("healthz:{number}"));
    let Redis::Cluster(cluster) = redis else { return codes.take(1).collect() };
    let mut unprobed = cluster.primaries();
    let mut chosen = Vec::new();
    while !unprobed.is_empty()
        && let Some(code) = codes.next()
    {
        if cluster.primary_of(slot::of(code.as_bytes())).is_some_and(|node| unprobed.remove(&node))
        {
            chosen.push(code);
        }
    }
    chosen
}
