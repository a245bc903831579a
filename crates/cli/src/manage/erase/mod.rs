//! `shorten-cli erase`.

mod similarity;

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use redis::cmd;
use shorten_core::url::{check_stored, host_entry, host_of};

use super::bulk::{Changed, change_all};
use crate::connection::{Connector, QueryResult, Redis};
use crate::links::bulk::{BulkChange, Deletion, NO_CODE};
use crate::links::filter::Filter;
use crate::links::listed::ListedLink;
use crate::links::namespace;
use crate::text::terminal::{counted, report};
use similarity::{NormalizedUrl, Similarity};

const MOST_NAMED: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// The destination, in any spelling. A link that has it as a fallback or a target is erased too
    url: String,

    /// Really erase. Without it, the links are only counted
    #[arg(long)]
    yes: bool,
}

struct Erasure {
    wanted: NormalizedUrl,
    /// It narrows the scan, if SHORTEN.SCAN takes it.
    host: Option<String>,
    is_real: bool,
    deleted: Changed,
    near_matches: Vec<String>,
    near_count: u64,
}

/// Returns how many links or databases it had to leave.
pub async fn run(args: Args, connector: &Connector) -> Result<u64> {
    let url = args.url.trim();
    if let Err(error) = check_stored(url.as_bytes()) {
        bail!(error.message);
    }
    let host = String::from_utf8_lossy(&host_of(url.as_bytes())).into_owned();
    let mut erasure = Erasure {
        wanted: NormalizedUrl::parse(url).context("the URL is not valid")?,
        host: Some(similarity::site(&host).into()).filter(|site: &String| host_entry(site).is_ok()),
        is_real: args.yes,
        deleted: Changed::default(),
        near_matches: Vec::new(),
        near_count: 0,
    };

    let redis = connector.connect().await?;
    let own = connector.database();
    erasure.search(&redis, own).await?;
    let others = databases(&redis).await.unwrap_or_else(|failure| {
        erasure.deleted.refused += 1;
        report(format_args!("Other databases may have the URL, but cannot be listed: {failure}"));
        BTreeSet::new()
    });
    for database in others.into_iter().filter(|&database| database != own) {
        let searched = async {
            erasure.search(&connector.in_database(database).connect().await?, database).await
        };
        if let Err(error) = searched.await {
            erasure.deleted.refused += 1;
            report(format_args!("Database {database} may still have the URL: {error:#}"));
        }
    }

    if is_confined(&redis).await {
        report("This user has access to only some namespaces. The others were not searched.");
    }
    erasure.report_near_matches();
    let links = counted(erasure.deleted.links, "link");
    if !args.yes {
        bail!("this would erase {links} for good; add --yes to do it");
    }
    report(format_args!("Erased {links}."));
    Ok(erasure.deleted.refused)
}

async fn is_confined(redis: &Redis) -> bool {
    let probe = namespace::command("SHORTEN.DEL", NO_CODE, "any-other-namespace");
    redis.query::<u64>(&probe).await.is_err_and(|failure| failure.is_forbidden_key())
}

/// Those that have a key on some primary.
async fn databases(redis: &Redis) -> QueryResult<BTreeSet<i64>> {
    let mut databases = BTreeSet::new();
    for node in redis.primaries().await? {
        let info: String = redis.query_on(&node, cmd("INFO").arg("keyspace")).await?;
        let number = |line: &str| line.strip_prefix("db")?.split_once(':')?.0.parse::<i64>().ok();
        databases.extend(info.lines().filter_map(number));
    }
    Ok(databases)
}

impl Erasure {
    async fn search(&mut self, redis: &Redis, database: i64) -> Result<()> {
        let filter = Filter { all_ns: true, host: self.host.clone(), ..Filter::default() };
        let change = BulkChange::delete(Deletion::Erase, true);
        let is_wanted = |link: &ListedLink| {
            let compared = link.urls().into_iter().map(|url| (self.wanted.compare(&url), url));
            let Some((similarity, url)) = compared.max() else { return false };
            if similarity == Similarity::Near {
                self.near_count += 1;
                if self.near_matches.len() < MOST_NAMED {
                    self.near_matches
                        .push(format!("{} in database {database}: {url}", link.name()));
                }
            }
            similarity == Similarity::Same
        };
        let Changed { links, refused } =
            change_all(redis, &filter, &change, self.is_real, is_wanted).await?;
        self.deleted.links += links;
        self.deleted.refused += refused;
        Ok(())
    }

    fn report_near_matches(&self) {
        if self.near_count > 0 {
            let links = counted(self.near_count, "link");
            report(format_args!(
                "Left {links} with a similar URL. Erase those URLs too if they must go:"
            ));
        }
        self.near_matches.iter().for_each(|line| report(format_args!("  {line}")));
        if self.near_count > MOST_NAMED as u64 {
            report("  and more, which shorten-cli list --all-ns --host shows");
        }
    }
}
