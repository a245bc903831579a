//! `shorten-cli stats`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, ensure};
use indicatif::HumanCount;
use redis::Cmd;
use shorten_core::link::{Rule, RuleValue};

use crate::connection::{Connector, Redis};
use crate::links::days::{NamedCounts, every_day};
use crate::links::named::{LinkArgs, NoSuchLink};
use crate::links::namespace;
use crate::links::pages::PagedScan;
use crate::links::stats::Stats;
use crate::text::output::Output;
use crate::text::terminal::{counted, printable, quoted};

const LISTS: [&str; 3] = ["Referrers", "Browsers", "Countries"];
const BAR_COLUMNS: u128 = 40;

#[derive(clap::Args)]
pub struct Args {
    /// The link's code, or its whole short URL
    #[arg(value_name = "CODE", required_unless_present = "tag")]
    code: Option<String>,

    /// Add up all links that have this tag
    #[arg(long, conflicts_with = "code")]
    tag: Option<String>,

    /// The namespace of the link or the tag
    #[arg(long, value_name = "NAME", value_parser = namespace::parse)]
    ns: Option<String>,

    /// How many days to draw, ending today (UTC)
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,

    /// How many referrers, browsers and countries to list
    #[arg(long, default_value_t = 10)]
    top: usize,
}

/// The statistics of one link or of many.
#[derive(Default)]
struct StatsSum {
    visits: u64,
    visitors: u64,
    bots: u64,
    days: BTreeMap<String, u64>,
    lists: [BTreeMap<String, u64>; LISTS.len()],
}

impl StatsSum {
    fn add(&mut self, stats: Stats) {
        let Stats { visits, visitors, bots, days, referrers, browsers, countries } = stats;
        for (sum, count) in
            [(&mut self.visits, visits), (&mut self.visitors, visitors), (&mut self.bots, bots)]
        {
            *sum = sum.saturating_add(count);
        }
        let lists = self.lists.iter_mut().zip([referrers, browsers, countries]);
        for (sums, series) in lists.chain([(&mut self.days, days)]) {
            for (name, count) in series {
                let sum = sums.entry(printable(&name)).or_default();
                *sum = sum.saturating_add(count);
            }
        }
    }

    fn totals(&self) -> String {
        let parts = [(self.visits, "visit"), (self.visitors, "visitor"), (self.bots, "bot visit")];
        parts.map(|(count, noun)| counted(count, noun)).join(", ")
    }
}

impl Args {
    fn for_days(&self, mut request: Cmd) -> Cmd {
        request.arg("DAYS").arg(self.days).take()
    }

    /// Returns the lines of the heading.
    async fn add_link(&self, redis: &Redis, sum: &mut StatsSum) -> Result<Vec<String>> {
        let named = LinkArgs { typed: self.code.clone().unwrap_or_default(), ns: self.ns.clone() };
        let (name, link) = named.find(redis).await?;
        let stats: Option<Stats> =
            redis.query(&self.for_days(name.command("SHORTEN.STATS"))).await?;
        sum.add(stats.ok_or_else(|| name.missing())?);
        let mut lines = vec![format!("{} → {}", link.code, String::from_utf8_lossy(&link.url))];
        if let Some(RuleValue::Text(title)) = link.rules.get(Rule::Title) {
            lines.push(String::from_utf8_lossy(title).into());
        }
        lines.push(format!("{}: {}", link.status.name(), sum.totals()));
        Ok(lines)
    }

    async fn add_tagged(
        &self,
        redis: &Redis,
        tag: &str,
        sum: &mut StatsSum,
    ) -> Result<Vec<String>> {
        let namespace = self.ns.as_deref().unwrap_or_default();
        let options = [namespace::option(namespace), vec!["TAG", tag]];
        let mut pages = PagedScan::of_links(redis, &options.concat()).await?;
        let mut seen = HashSet::new();
        let mut links = 0;
        while let Some(mut codes) = pages.next::<String>().await? {
            // A scan can list a link twice.
            codes.retain(|code| seen.insert(code.clone()));
            let request =
                |code| self.for_days(namespace::command("SHORTEN.STATS", code, namespace));
            let requests = codes.iter().map(request).collect();
            for stats in redis.batch::<Option<Stats>>(requests).await? {
                if let Some(stats) = stats? {
                    sum.add(stats);
                    links += 1;
                }
            }
            pages.progress.set_message(counted(links, "link"));
        }
        ensure!(links > 0, NoSuchLink(format!("no link has the tag {}", quoted(tag))));
        Ok(vec![format!("{} with the tag {tag}", counted(links, "link")), sum.totals()])
    }
}

pub async fn run(args: Args, connector: &Connector) -> Result<()> {
    let redis = connector.connect().await?;
    let mut sum = StatsSum::default();
    let mut lines = match &args.tag {
        Some(tag) => args.add_tagged(&redis, tag, &mut sum).await?,
        None => args.add_link(&redis, &mut sum).await?,
    };
    let heading = format!("Last {} (UTC)", counted(args.days.into(), "day"));
    lines.extend(chart(&heading, &every_day(&Vec::from_iter(sum.days), args.days)));
    for (heading, list) in LISTS.into_iter().zip(sum.lists) {
        let mut top = Vec::from_iter(list);
        top.sort_by_key(|(_, count)| Reverse(*count));
        top.truncate(args.top);
        lines.extend(chart(heading, &top));
    }

    let text: String = lines.iter().map(|line| printable(line) + "\n").collect();
    let mut output = Output::open(None)?;
    output.write(text.as_bytes())?;
    output.finish()
}

fn chart(heading: &str, series: &NamedCounts) -> Vec<String> {
    let Some(largest) = series.iter().map(|(_, count)| *count).max() else {
        return Vec::new();
    };
    if largest == 0 {
        return vec![String::new(), format!("{heading}: no visits")];
    }
    let names = series.iter().map(|(name, _)| name.chars().count());
    let name_width = names.max().unwrap_or_default();
    let count_width = HumanCount(largest).to_string().len();
    let rows = series.iter().map(|(name, count)| {
        let columns = (u128::from(*count) * BAR_COLUMNS).div_ceil(largest.into());
        let bar = "█".repeat(columns as usize);
        let count = HumanCount(*count).to_string();
        let row = format!("  {name:name_width$}  {count:>count_width$} {bar}");
        row.trim_end().to_owned()
    });
    let heading = [String::new(), heading.to_owned()];
    heading.into_iter().chain(rows).collect()
}
