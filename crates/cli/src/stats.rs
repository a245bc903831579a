//! `shorten-cli stats`.

use std::collections::HashSet;

use anyhow::{Result, bail};
use indicatif::HumanCount;
use serde::Serialize;
use shorten_core::link::{Rule, RuleValue};

use crate::connection::{Connector, QueryResult, Redis};
use crate::links::days::{NamedCounts, every_day};
use crate::links::filter::Filter;
use crate::links::index::{self, Index};
use crate::links::named::{LinkArgs, NoSuchLink};
use crate::links::namespace;
use crate::links::selection::{Selection, Wanted};
use crate::links::stats::{Stats, StatsSum};
use crate::links::totals::Summary;
use crate::text::output::Output;
use crate::text::terminal::{counted, printable, quoted, report};

const BAR_COLUMNS: u128 = 40;

#[derive(clap::Args)]
pub struct Args {
    /// The link's code, or its whole short URL [default: add up the whole namespace]
    #[arg(value_name = "CODE")]
    code: Option<String>,

    /// Add up all links that have this tag
    #[arg(long, conflicts_with = "code")]
    tag: Option<String>,

    /// The namespace
    #[arg(long, value_name = "NAME", value_parser = namespace::parse)]
    ns: Option<String>,

    /// How many days to draw, ending today (UTC)
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,

    /// How many referrers, browsers, countries and so on to list
    #[arg(long, default_value_t = 10)]
    top: usize,

    /// One JSON object, with the names of SHORTEN.STATS
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, connector: &Connector) -> Result<()> {
    let redis = connector.connect().await?;
    let text = match args.code.clone() {
        Some(typed) => args.of_link(&redis, typed).await?,
        None => args.of_many(&redis).await?,
    };
    let mut output = Output::open(None)?;
    output.write_lines(text.as_bytes())?;
    output.finish()
}

impl Args {
    async fn of_link(&self, redis: &Redis, typed: String) -> Result<String> {
        let (name, link) = LinkArgs { typed, ns: self.ns.clone() }.find(redis).await?;
        let request = name.command("SHORTEN.STATS").arg("DAYS").arg(self.days).take();
        let mut sum = StatsSum::default();
        sum.add(redis.query::<Option<Stats>>(&request).await?.ok_or_else(|| name.missing())?);
        let stats = sum.finish(self.top);
        let mut heading = vec![format!("{} → {}", link.code, String::from_utf8_lossy(&link.url))];
        if let Some(RuleValue::Text(title)) = link.rules.get(Rule::Title) {
            heading.push(String::from_utf8_lossy(title).into());
        }
        heading.push(format!("{}: {}", link.status.name(), totals(&stats)));
        self.show(&stats, heading, &stats)
    }

    async fn of_many(&self, redis: &Redis) -> Result<String> {
        let filter = Filter::of(self.ns.as_deref().unwrap_or_default(), self.tag.as_deref());
        let summary = match self.ask_index(redis, &filter).await {
            Err(failure) if index::is_unavailable(&failure) => {
                if failure.is_forbidden_key() {
                    report("This user may not read all of the namespace. The rest is left out.");
                }
                self.scan(redis, &filter).await?
            }
            summary => summary?,
        };
        let which = match (&self.tag, filter.namespace()) {
            (Some(tag), _) if summary.links == 0 => {
                bail!(NoSuchLink(format!("no link has the tag {}", quoted(tag))))
            }
            (Some(tag), _) => format!("with the tag {tag}"),
            (None, "") => "in the default namespace".into(),
            (None, name) => format!("in the namespace {name}"),
        };
        let (links, visited) = (counted(summary.links, "link"), HumanCount(summary.visited));
        let heading = vec![format!("{links} {which}, {visited} visited"), totals(&summary.stats)];
        self.show(&summary, heading, &summary.stats)
    }

    async fn ask_index(&self, redis: &Redis, filter: &Filter) -> QueryResult<Summary> {
        let index = Index::open(redis).await?;
        let summary = index.summary(filter, self.days.into(), self.top).await?;
        index.finish().await.map(|()| summary)
    }

    async fn scan(&self, redis: &Redis, filter: &Filter) -> QueryResult<Summary> {
        let mut selection = Selection::open(redis, filter, Wanted::AlsoRetired).await?;
        let (mut sum, mut seen) = (StatsSum::default(), HashSet::new());
        let (mut links, mut visited) = (0, 0);
        while let Some(mut page) = selection.next().await? {
            // A scan can list a link twice.
            page.retain(|link| !link.is_retired() && seen.insert(link.text("code")));
            let requests =
                page.iter().map(|it| it.command("SHORTEN.STATS").arg("DAYS").arg(self.days).take());
            for stats in redis.batch::<Option<Stats>>(requests.collect()).await? {
                if let Some(stats) = stats? {
                    links += 1;
                    visited += u64::from(stats.visits > 0);
                    sum.add(stats);
                }
            }
            selection.progress().set_message(counted(links, "link"));
        }
        Ok(Summary { links, visited, stats: sum.finish(self.top) })
    }

    fn show(&self, json: &impl Serialize, mut lines: Vec<String>, stats: &Stats) -> Result<String> {
        if self.json {
            return Ok(serde_json::to_string(json)? + "\n");
        }
        let period = format!("Last {} (UTC)", counted(self.days.into(), "day"));
        lines.extend(chart(&period, &every_day(&stats.days, self.days)));
        lines.extend(chart("Referrers", &stats.referrers));
        lines.extend(chart("Browsers", &stats.browsers));
        lines.extend(chart("Countries", &stats.countries));
        lines.extend(chart("Devices", &stats.devices));
        lines.extend(chart("Targets", &stats.targets));
        Ok(lines.iter().map(|line| printable(line) + "\n").collect())
    }
}

fn totals(stats: &Stats) -> String {
    let parts = [(stats.visits, "visit"), (stats.visitors, "visitor"), (stats.bots, "bot visit")];
    parts.map(|(count, noun)| counted(count, noun)).join(", ")
}

fn chart(heading: &str, series: &NamedCounts) -> Vec<String> {
    let Some(largest) = series.iter().map(|(_, count)| *count).max() else {
        return Vec::new();
    };
    if largest == 0 {
        return vec![String::new(), format!("{heading}: no visits")];
    }
    let names = series.iter().map(|(name, _)| printable(name).chars().count());
    let name_width = names.max().unwrap_or_default();
    let count_width = HumanCount(largest).to_string().len();
    let rows = series.iter().map(|(name, count)| {
        let columns = (u128::from(*count) * BAR_COLUMNS).div_ceil(largest.into());
        let bar = "█".repeat(columns as usize);
        let (name, count) = (printable(name), HumanCount(*count).to_string());
        let row = format!("  {name:name_width$}  {count:>count_width$} {bar}");
        row.trim_end().to_owned()
    });
    let heading = [String::new(), heading.to_owned()];
    heading.into_iter().chain(rows).collect()
}
