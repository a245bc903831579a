//! `shorten-cli delete`.

use anyhow::Result;

use super::bulk::BulkArgs;
use crate::connection::Connector;
use crate::links::bulk::{BulkChange, Deletion};

#[derive(clap::Args)]
pub struct Args {
    /// Remove everything, which frees the memory and the codes
    #[arg(long)]
    purge: bool,

    /// Keep the codes retired, and remove their URLs, ids and tags
    #[arg(long, conflicts_with = "purge")]
    erase: bool,

    #[command(flatten)]
    bulk: BulkArgs,
}

/// Returns how many links were refused.
pub async fn run(args: Args, connector: &Connector) -> Result<u64> {
    let (how, verbs) = match args {
        Args { purge: true, .. } => (Deletion::Purge, ("purge", "Purged")),
        Args { erase: true, .. } => (Deletion::Erase, ("erase", "Erased")),
        _ => (Deletion::Retire, ("delete", "Deleted")),
    };
    args.bulk.run(connector, &BulkChange::delete(how, args.bulk.force), verbs, |_| true).await
}
