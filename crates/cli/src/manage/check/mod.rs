//! `shorten-cli check`. It changes nothing.

mod keys;
mod prefixes;
mod servers;

use anyhow::Result;

use crate::connection::Connector;
use crate::text::output::Output;
use crate::text::terminal::{counted, printable, report};

/// Prints each finding as it is made.
struct Findings {
    output: Output,
    count: u64,
}

impl Findings {
    /// A reader that has left must not turn findings into a success.
    fn add(&mut self, finding: &str) {
        self.count += 1;
        let _ = self.output.write_lines((printable(finding) + "\n").as_bytes());
    }
}

/// Returns the number of findings.
pub async fn run(connector: &Connector) -> Result<u64> {
    let mut findings = Findings { output: Output::open(None)?, count: 0 };
    let topology = connector.topology().await?;
    let servers = counted(topology.len() as u64, "server");
    let can_read_links = servers::check(topology, &mut findings).await;
    let keys = match keys::check(&connector.of_any_version(), &mut findings).await {
        Ok(count) => count,
        // The finding about a server says more than this error would.
        Err(error) if !can_read_links => {
            findings.add(&format!("not all keys were checked: {error:#}"));
            0
        }
        Err(error) => return Err(error),
    };
    let _ = findings.output.finish();
    let verdict = if findings.count == 0 {
        "nothing is wrong".into()
    } else {
        counted(findings.count, "finding")
    };
    report(format_args!("Checked {servers} and {}: {verdict}.", counted(keys, "key")));
    Ok(findings.count)
}
