//! `shorten-cli namespaces`.

mod add;
mod drop;

use std::collections::BTreeMap;

use anyhow::Result;
use redis::cmd;
use serde::Serialize;
use shorten_core::key;

use crate::connection::{Connector, Redis};
use crate::links::keys::ModuleKey;
use crate::links::listed::ListedLink;
use crate::links::pages::PagedScan;
use crate::text::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// One JSON object a line
    #[arg(long)]
    json: bool,

    #[command(subcommand)]
    action: Option<NamespacesAction>,
}

#[derive(clap::Subcommand)]
enum NamespacesAction {
    /// Give a namespace its base URL, caps and hosts, and print the ACL rule for its user
    Add(add::Args),
    /// Erase every link of a namespace, keeping their codes retired
    Drop(drop::Args),
}

#[derive(Default, Serialize)]
struct Usage {
    namespace: String,
    /// As `shorten.max-links` counts them, so with the retired ones.
    links: u64,
    retired: u64,
    /// Of all its keys.
    bytes: u64,
    visits: u64,
}

/// Returns how many servers were missed, or how many links could not be dropped.
pub async fn run(args: Args, connector: &Connector) -> Result<u64> {
    match args.action {
        Some(NamespacesAction::Add(args)) => add::run(args, connector).await,
        Some(NamespacesAction::Drop(args)) => drop::run(args, &connector.connect().await?).await,
        None => show(&measure(&connector.connect().await?).await?, args.json).map(|()| 0),
    }
}

async fn measure(redis: &Redis) -> Result<Vec<Usage>> {
    let mut all = BTreeMap::<String, Usage>::new();
    let mut pages = PagedScan::of_links(redis, &["ALLNS"]).await?;
    pages.progress.set_message("counting links");
    while let Some(links) = pages.next::<ListedLink>().await? {
        for link in links {
            let usage = all.entry(link.text("namespace")).or_default();
            usage.links += 1;
            usage.retired += u64::from(link.is_retired());
            usage.visits = usage.visits.saturating_add(link.visits());
        }
    }

    let prefix = redis.prefix().await?;
    let mut pages = PagedScan::of_keys(redis, &key::glob_of_prefix(&prefix)).await?;
    pages.progress.set_message("measuring bytes");
    while let Some(names) = pages.next().await? {
        let keys = ModuleKey::parse_all(&prefix, &names);
        let requests = keys.iter().map(|key| cmd("MEMORY").arg("USAGE").arg(key.whole).take());
        for (key, bytes) in
            keys.iter().zip(redis.batch_by::<Option<u64>>(2, requests.collect()).await?)
        {
            match bytes {
                Err(failure) if failure.is_forbidden_key() => {}
                bytes => all.entry(key.namespace.into()).or_default().bytes += bytes?.unwrap_or(0),
            }
        }
    }
    Ok(all.into_iter().map(|(namespace, usage)| Usage { namespace, ..usage }).collect())
}

fn show(all: &[Usage], as_json: bool) -> Result<()> {
    let mut output = Output::open(None)?;
    let width = all.iter().map(|usage| usage.namespace.len()).fold("NAMESPACE".len(), usize::max);
    let row = |name: &str, cells: [String; 4]| {
        format!("{name:width$}{}\n", cells.map(|cell| format!("  {cell:>12}")).concat())
    };
    if !as_json {
        output.write(
            row("NAMESPACE", ["LINKS", "RETIRED", "BYTES", "VISITS"].map(String::from)).as_bytes(),
        )?;
    }
    for usage in all {
        let name = if usage.namespace.is_empty() { "(default)" } else { &usage.namespace };
        let line = if as_json {
            serde_json::to_string(usage)? + "\n"
        } else {
            row(
                name,
                [usage.links, usage.retired, usage.bytes, usage.visits].map(|n| n.to_string()),
            )
        };
        output.write(line.as_bytes())?;
    }
    output.finish()
}
