//! Changing the links that a filter selects, in front of a person.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};

use crate::connection::{Connector, Redis, RedisFailure};
use crate::links::bulk::BulkChange;
use crate::links::filter::Filter;
use crate::links::listed::ListedLink;
use crate::links::selection::Selection;
use crate::text::terminal::{confirm, counted, report};

const STOPPED: &str = "stopped part of the way (running it again is safe)";
const MOST_REFUSALS_NAMED: u64 = 100;

/// What `edit` and `delete` share.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("links").required(true).multiple(true)
    .args(["ns", "tags", "host", "url", "search", "unvisited"]))]
pub struct BulkArgs {
    #[command(flatten, next_help_heading = "Which links")]
    pub filter: Filter,

    /// Also change shared links, for everyone who was given them
    #[arg(long, help_heading = None)]
    pub force: bool,

    /// Do it without asking
    #[arg(long, help_heading = None)]
    yes: bool,
}

#[derive(Default)]
pub struct Changed {
    pub links: u64,
    pub refused: u64,
}

impl BulkArgs {
    /// `verb` is such as "purge", and `done` such as "Purged". Returns how many links were refused.
    pub async fn run(
        &self,
        connector: &Connector,
        change: &BulkChange,
        (verb, done): (&str, &str),
        mut is_wanted: impl FnMut(&ListedLink) -> bool,
    ) -> Result<u64> {
        let redis = connector.connect().await?;
        match change.check(&redis, &self.filter).await {
            Err(failure) if failure.is_one_of(&["ERR", "BADURL", "DENIED"]) => bail!("{failure}"),
            outcome => outcome?,
        }
        let name = |link: &ListedLink| (link.text("namespace"), link.text("code"));
        let mut agreed = HashSet::new();
        if !self.yes {
            let add = |link: &ListedLink| is_wanted(link) && agreed.insert(name(link));
            let found = change_all(&redis, &self.filter, change, false, add).await?.links;
            if found == 0 {
                report("No link matches.");
                return Ok(0);
            }
            let links = counted(found, "link");
            if !confirm(&format!("This will {verb} {links}. Go on?")) {
                bail!("this would {verb} {links}; add --yes to do it");
            }
        }
        // Links that were made while the question stood are not among those.
        let is_meant =
            |link: &ListedLink| (self.yes || agreed.contains(&name(link))) && is_wanted(link);
        let Changed { links, refused } =
            change_all(&redis, &self.filter, change, true, is_meant).await?;
        report(format_args!("{done} {}.", counted(links, "link")));
        if refused > 0 {
            report(format_args!("Refused {}.", counted(refused, "link")));
        }
        Ok(refused)
    }
}

/// Changes the selected links that `is_wanted`. Unless `is_real`, it only counts them.
pub async fn change_all(
    redis: &Redis,
    filter: &Filter,
    change: &BulkChange,
    is_real: bool,
    mut is_wanted: impl FnMut(&ListedLink) -> bool,
) -> Result<Changed> {
    let mut selection = Selection::open(redis, filter, change.wanted).await?;
    let mut changed = Changed::default();
    while let Some(mut links) = selection.next().await.context(STOPPED)? {
        links.retain(&mut is_wanted);
        let on_refusal = |link: &ListedLink, failure: RedisFailure| {
            changed.refused += 1;
            if changed.refused <= MOST_REFUSALS_NAMED {
                selection.progress().suspend(|| report_refusal(link, &failure));
            }
        };
        changed.links += match is_real {
            true => change.apply(redis, &links, on_refusal).await.context(STOPPED)?,
            false => links.len() as u64,
        };
        let verb = if is_real { "done" } else { "found" };
        selection.progress().set_message(format!("{} {verb}", counted(changed.links, "link")));
    }
    if changed.refused > MOST_REFUSALS_NAMED {
        report(format_args!("Only the first {MOST_REFUSALS_NAMED} that stay are named."));
    }
    Ok(changed)
}

fn report_refusal(link: &ListedLink, failure: &RedisFailure) {
    let name = link.name();
    if failure.is_one_of(&["SHARED"]) {
        report(format_args!("{name} stays: others may have been given it, so it needs --force"));
    } else {
        report(format_args!("{name} stays: {failure}"));
    }
}
