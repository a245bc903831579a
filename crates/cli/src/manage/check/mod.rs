//! `shorten-cli check`. It changes nothing.

mod findings;
mod keys;
mod policy;
mod prefixes;
mod servers;
mod users;

use anyhow::Result;

use crate::connection::Connector;
use crate::text::output::Output;
use crate::text::terminal::{counted, report};
use findings::Findings;
use keys::KeysSeen;
use servers::ServersSeen;

/// Returns the number of findings.
pub async fn run(connector: &Connector) -> Result<u64> {
    let mut findings = Findings { output: Output::open(None)?, count: 0 };
    let topology = connector.topology().await?;
    let servers = counted(topology.len() as u64, "server");
    let ServersSeen { can_read_links, named } = servers::check(topology, &mut findings).await;
    let keys = match keys::check(&connector.of_any_version(), &mut findings).await {
        Ok(seen) => seen,
        // The finding about a server says more than this error would.
        Err(error) if !can_read_links => {
            findings.add(&format!("not all keys were checked: {error:#}"));
            KeysSeen::default()
        }
        Err(error) => return Err(error),
    };
    policy::check_case(&named, &keys.namespaces, &mut findings);
    let _ = findings.output.finish();
    let verdict = if findings.count == 0 {
        "nothing is wrong".into()
    } else {
        counted(findings.count, "finding")
    };
    report(format_args!("Checked {servers} and {}: {verdict}.", counted(keys.count, "key")));
    Ok(findings.count)
}
