//! `shorten-cli config sync`.

use anyhow::Result;
use shorten_core::host::policy::Policy;

use crate::connection::Connector;
use crate::manage::policy::{Server, Servers};
use crate::text::terminal::report;

/// Returns how many servers were missed, or how many denied hosts are in the way.
pub async fn run(connector: &Connector) -> Result<u64> {
    let servers = Servers::read(connector).await?;
    let primaries = &servers.primaries;
    let rank = |server: &&Server| {
        let holders = primaries.iter().filter(|other| other.policy == server.policy).count();
        (server.policy.version, dropped(primaries, &server.policy).is_empty(), holders)
    };
    let latest = servers.replica_ahead().or(primaries.iter().max_by_key(rank));
    let Some(source) = latest.filter(|it| it.policy.version > 0) else {
        report("No server has a policy.");
        return Ok(servers.outcomes.report_missed());
    };

    let mut policy = source.policy.clone();
    let in_the_way = dropped(primaries, &policy);
    if !in_the_way.is_empty() {
        in_the_way.iter().for_each(report);
        report(format_args!(
            "The latest policy, version {} on {}, lacks these, so nothing was changed. Settle each \
             with config add or config remove, and sync again.",
            policy.version, source.address
        ));
        return Ok(in_the_way.len() as u64);
    }
    // Changes that each missed another primary can give two policies one version.
    if primaries.iter().any(|it| it.policy.version == policy.version && it.policy != policy) {
        policy.version += 1;
    }
    servers.restore(&policy).await?.print()
}

/// The denied hosts that the primaries would lose to `policy`, in words.
fn dropped(primaries: &[Server], policy: &Policy) -> Vec<String> {
    let mut lines = Vec::new();
    for Server { address, policy: own, .. } in primaries {
        for (name, entry) in own.denied_hosts_lost_to(policy) {
            lines.push(format!("{address} has {} {entry}", name.as_str()));
        }
    }
    lines
}
