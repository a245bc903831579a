//! `shorten-cli namespaces drop`.

use anyhow::{Context, Result, bail};
use redis::{Value, cmd};
use shorten_core::arguments::parse_number;
use shorten_core::mint::id_record::IdRecord;
use shorten_core::stats::{STATS_MARKER, hyperloglog};

use crate::connection::{QueryResult, Redis, next_reply};
use crate::links::bulk::{BulkChange, Deletion};
use crate::links::filter::Filter;
use crate::links::keys::{KeyKind, ModuleKey};
use crate::links::namespace;
use crate::links::pages::PagedScan;
use crate::manage::bulk::{Changed, change_all};
use crate::text::terminal::{counted, quoted, report};

/// No counter or id's value is longer.
const LAST_BYTE_TO_READ: usize = 511;

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = namespace::parse)]
    name: String,

    /// Remove all that the namespace has stored, which frees its codes
    #[arg(long)]
    purge: bool,

    /// Really do it. Without it, the links are only counted
    #[arg(long)]
    yes: bool,
}

/// Returns how many keys it had to leave.
pub async fn run(Args { name, purge, yes }: Args, redis: &Redis) -> Result<u64> {
    let prefix = redis.prefix().await?;
    let (how, verb) = if purge { (Deletion::Purge, "Purged") } else { (Deletion::Erase, "Erased") };
    let (filter, change) = (Filter::of(&name, None), BulkChange::delete(how, true));
    let Changed { links, refused } = change_all(redis, &filter, &change, yes, |_| true).await?;
    let links = counted(links, "link");
    if !yes {
        bail!("this would drop the {links} of {name} for good; add --yes to do it");
    }
    report(format_args!("{verb} {links} of {name}."));
    if refused > 0 {
        return Ok(refused);
    }
    let left = remove_leftovers(redis, &prefix, &name, purge).await;
    left.context("its other keys are not all removed (running it again is safe)")
}

/// Statistics without a link, and so on. The counters stay with the retired codes. Returns how many
/// keys it left because the module may not have written them.
async fn remove_leftovers(
    redis: &Redis,
    prefix: &str,
    name: &str,
    purges: bool,
) -> QueryResult<u64> {
    let mut pages =
        PagedScan::of_keys(redis, &namespace::scope(prefix, name).glob_of_all()).await?;
    let mut removed = 0;
    let mut left = 0;
    while let Some(names) = pages.next().await? {
        let mut keys = ModuleKey::parse_all(prefix, &names);
        keys.retain(|key| purges || !matches!(key.kind, KeyKind::Link | KeyKind::Counter));
        let mut unlinks = Vec::new();
        for (key, is_leftover) in keys.iter().zip(are_leftovers(redis, &keys).await?) {
            if is_leftover {
                unlinks.push(cmd("UNLINK").arg(key.whole).take());
            } else {
                left += 1;
                let message =
                    format!("{} stays: it is new, or another program's", quoted(key.whole));
                pages.progress.suspend(|| report(message));
            }
        }
        removed += redis.batch::<u64>(unlinks).await?.into_iter().sum::<QueryResult<u64>>()?;
    }
    report(format_args!("Removed {}.", counted(removed, "other key")));
    Ok(left)
}

/// Whether each key holds what the module writes under such a name, and belongs to no link.
async fn are_leftovers(redis: &Redis, keys: &[ModuleKey<'_>]) -> QueryResult<Vec<bool>> {
    let requests = keys.iter().flat_map(|key| {
        let link = key.whole.strip_suffix(key.name.suffix).unwrap_or(key.whole);
        let start = cmd("GETRANGE").arg(key.whole).arg(0).arg(LAST_BYTE_TO_READ).take();
        [cmd("TYPE").arg(key.whole).take(), cmd("TYPE").arg(link).take(), start]
    });
    let replies = &mut redis.batch::<Value>(requests.collect()).await?.into_iter();
    let judge = |key: &ModuleKey| {
        let kind: String = next_reply(replies)?;
        let has_link = next_reply::<String>(replies)? != "none";
        let start = match next_reply::<Vec<u8>>(replies) {
            Err(failure) if failure.is_one_of(&["WRONGTYPE"]) => Vec::new(),
            start => start?,
        };
        Ok(kind == "none"
            || match key.kind {
                KeyKind::Link => false,
                KeyKind::Counter => parse_number(&start).is_some(),
                KeyKind::Statistics => {
                    !has_link && (kind == "hash" || start.starts_with(STATS_MARKER))
                }
                KeyKind::Visitors => !has_link && start.starts_with(hyperloglog::MAGIC),
                KeyKind::Reverse => kind == "hash",
                KeyKind::Id => IdRecord::parse(&start).is_some(),
            })
    };
    keys.iter().map(judge).collect()
}
