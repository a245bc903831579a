//! `shorten-cli list`.

use std::collections::BTreeMap;

use anyhow::Result;
use shorten_core::link::RuleType;

use crate::connection::Connector;
use crate::links::link::time_of;
use crate::links::listed::ListedLink;
use crate::links::namespace;
use crate::links::pages::PagedScan;
use crate::text::output::Output;
use crate::text::terminal::{counted, printable, report};

#[derive(clap::Args)]
pub struct Args {
    /// The namespace to list [default: the default namespace]
    #[arg(long, value_name = "NAME", value_parser = namespace::parse)]
    ns: Option<String>,

    /// List every namespace that you may read
    #[arg(long, conflicts_with = "ns")]
    all_ns: bool,

    /// Only links with this tag (repeatable)
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,

    /// Only links to this host or its subdomains
    #[arg(long)]
    host: Option<String>,

    /// Only links to exactly this URL
    #[arg(long)]
    url: Option<String>,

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
    let mut pages = PagedScan::of_links(&redis, &args.options()).await?;
    let mut output = Output::open(None)?;
    let limit = args.limit.unwrap_or(u64::MAX);
    // The smallest comes first, and is dropped when there is one too many.
    let mut ranked = BTreeMap::new();
    let mut found = 0;
    let mut damaged = 0;

    while (args.sort.is_some() || found < limit)
        && let Some(links) = pages.next::<ListedLink>().await?
    {
        let mut lines = String::new();
        for link in links {
            let cause = link.text("error");
            if !cause.is_empty() {
                damaged += 1;
                pages.progress.suspend(|| {
                    report(format_args!("the visits of {} are unknown: {cause}", link.name()))
                });
            }
            found += 1;
            match args.sort {
                Some(sort) => {
                    ranked
                        .insert((link.number(sort.entry()), std::cmp::Reverse(link.name())), link);
                    if ranked.len() as u64 > limit {
                        ranked.pop_first();
                    }
                }
                None if found <= limit => lines += &args.line(&link, found == 1)?,
                None => {}
            }
        }
        pages.progress.set_message(counted(found, "link"));
        if !lines.is_empty() {
            pages.progress.suspend(|| output.write_lines(lines.as_bytes()))?;
        }
    }
    pages.progress.finish_and_clear();
    for (place, link) in ranked.values().rev().enumerate() {
        output.write(args.line(link, place == 0)?.as_bytes())?;
    }
    if found == 0 {
        report("No link matches.");
    }
    output.finish().map(|()| damaged)
}

impl Sort {
    fn entry(self) -> &'static str {
        match self {
            Self::Visits => "visits",
            Self::Created => "created_us",
        }
    }
}

impl Args {
    fn options(&self) -> Vec<&str> {
        let mut options = vec![if self.all_ns { "ALLNS" } else { "WITHINFO" }];
        options.extend(namespace::option(self.ns.as_deref().unwrap_or_default()));
        options.extend(self.tags.iter().flat_map(|tag| ["TAG", tag]));
        options.extend(self.host.iter().flat_map(|host| ["HOST", host]));
        options.extend(self.url.iter().flat_map(|url| ["URL", url.trim()]));
        options
    }

    /// The columns have fixed widths, so that a row can be shown before the next is known.
    fn line(&self, link: &ListedLink, is_first: bool) -> Result<String> {
        if self.json {
            return Ok(serde_json::to_string(link)? + "\n");
        }
        let row = |[namespace, code, status, visits, created, url]: [&str; 6]| {
            let start = if self.all_ns { format!("{namespace:12}  ") } else { String::new() };
            printable(&format!("{start}{code:12}  {status:9}  {visits:>8}  {created:20}  {url}"))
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
