//! `shorten-cli list`.

use std::collections::BTreeMap;

use anyhow::Result;
use shorten_core::index::SortBy;
use shorten_core::link::RuleType;

use crate::connection::Connector;
use crate::links::filter::Filter;
use crate::links::link::time_of;
use crate::links::listed::ListedLink;
use crate::links::selection::{Selection, Wanted};
use crate::text::output::Output;
use crate::text::terminal::{counted, printable, report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,

    /// The most visited, or the newest, first
    #[arg(long, value_enum)]
    sort: Option<Sort>,

    /// At most this many links
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,

    /// One JSON object a line, with the names of SHORTEN.INFO
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Sort {
    Visits,
    Created,
}

/// Returns how many links were damaged.
pub async fn run(args: Args, connector: &Connector) -> Result<u64> {
    let redis = connector.connect().await?;
    let mut selection = Selection::open(&redis, &args.filter, args.wanted()).await?;
    let mut output = Output::open(None)?;
    let limit = args.limit.unwrap_or(u64::MAX);
    let sort_here = args.sort().filter(|_| !selection.is_ordered());
    // The smallest comes first, and is dropped when there is one too many.
    let mut ranked = BTreeMap::new();
    let mut found = 0;
    let mut damaged = 0;

    while let Some(links) = selection.next().await? {
        let progress = selection.progress();
        let mut lines = String::new();
        let room = if sort_here.is_some() { u64::MAX } else { limit - found };
        for link in links.into_iter().take(room.try_into().unwrap_or(usize::MAX)) {
            let cause = link.text("error");
            if !cause.is_empty() {
                damaged += 1;
                progress.suspend(|| {
                    report(format_args!("the visits of {} are unknown: {cause}", link.name()))
                });
            }
            found += 1;
            match sort_here {
                Some(sort) => {
                    ranked.insert((link.place(sort), link.text("namespace")), link);
                    if ranked.len() as u64 > limit {
                        ranked.pop_first();
                    }
                }
                None => lines += &args.line(&link, found == 1)?,
            }
        }
        progress.set_message(counted(found, "link"));
        if !lines.is_empty() {
            progress.suspend(|| output.write_lines(lines.as_bytes()))?;
        }
        if sort_here.is_none() && found == limit {
            selection.pause().await?;
            break;
        }
    }
    selection.progress().finish_and_clear();
    for (place, link) in ranked.values().rev().enumerate() {
        output.write(args.line(link, place == 0)?.as_bytes())?;
    }
    if found == 0 {
        report("No link matches.");
    }
    output.finish().map(|()| damaged)
}

impl Args {
    fn sort(&self) -> Option<SortBy> {
        self.sort.map(|sort| match sort {
            Sort::Visits => SortBy::Visits,
            Sort::Created => SortBy::Created,
        })
    }

    fn wanted(&self) -> Wanted {
        match self.sort() {
            None if self.filter.search.is_empty() && !self.filter.unvisited => Wanted::AlsoRetired,
            sort => Wanted::Live(sort.unwrap_or_default()),
        }
    }

    /// The columns have fixed widths, so that a row can be shown before the next is known.
    fn line(&self, link: &ListedLink, is_first: bool) -> Result<String> {
        if self.json {
            return Ok(serde_json::to_string(link)? + "\n");
        }
        let row = |[namespace, code, status, visits, created, url]: [&str; 6]| {
            let start =
                if self.filter.all_ns { format!("{namespace:12}  ") } else { String::new() };
            printable(&format!("{start}{code:15}  {status:9}  {visits:>8}  {created:20}  {url}"))
                + "\n"
        };
        let header =
            is_first.then(|| row(["NAMESPACE", "CODE", "STATUS", "VISITS", "CREATED", "URL"]));
        let text = |name| Some(link.text(name)).filter(|text| !text.is_empty());
        let cells = [
            text("namespace"),
            text("code"),
            text("status"),
            link.number("visits").map(|visits| visits.to_string()),
            link.number("created").and_then(|time| time_of(RuleType::Time, time.unsigned_abs())),
            text("url"),
        ];
        Ok(header.unwrap_or_default()
            + &row(cells.each_ref().map(|cell| cell.as_deref().unwrap_or("-"))))
    }
}
