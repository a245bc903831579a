//! `shorten-cli stats`.

use anyhow::Result;
use indicatif::HumanCount;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use shorten_core::link::{Rule, RuleValue};

use crate::connection::Server;
use crate::links::link::{Fields, LinkArgs};
use crate::links::namespace;
use crate::text::output::Output;
use crate::text::terminal::{counted, printable};

const BAR_COLUMNS: u128 = 40;

type Series = Vec<(String, u64)>;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    link: LinkArgs,

    /// How many days to draw, ending today (UTC)
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    days: u16,

    /// How many referrers, browsers and countries to list
    #[arg(long, default_value_t = 10)]
    top: usize,
}

pub async fn run(args: Args, server: &Server) -> Result<()> {
    let redis = server.connect().await?;
    let link = args.link.find(&redis).await?;
    let code = args.link.code();
    let mut command = namespace::command("SHORTEN.STATS", &code, args.link.namespace());
    let stats: Option<Fields> = redis.query(command.arg("DAYS").arg(args.days)).await?;
    let mut stats = stats.ok_or_else(|| args.link.missing())?;

    let mut lines = vec![format!("{code} → {}", String::from_utf8_lossy(&link.url))];
    if let Some(RuleValue::Text(title)) = link.rules.get(Rule::Title) {
        lines.push(String::from_utf8_lossy(title).into());
    }
    lines.push(format!(
        "{}: {}, {}, {}",
        link.status.name(),
        counted(stats.take("visits")?, "visit"),
        counted(stats.take("visitors")?, "visitor"),
        counted(stats.take("bots")?, "bot visit"),
    ));
    let heading = format!("Last {} (UTC)", counted(args.days.into(), "day"));
    lines.extend(chart(&heading, &every_day(&stats.take("days")?, args.days)));
    for heading in ["Referrers", "Browsers", "Countries"] {
        let list: Vec<(Vec<u8>, u64)> = stats.take(&heading.to_lowercase())?;
        let top = list.iter().take(args.top);
        let top = top.map(|(name, count)| (printable(&String::from_utf8_lossy(name)), *count));
        lines.extend(chart(heading, &top.collect()));
    }

    let text: String = lines.iter().map(|line| printable(line) + "\n").collect();
    let mut output = Output::open(None)?;
    output.write(text.as_bytes())?;
    output.finish()
}

/// The server leaves out the days without visits; a chart needs them.
fn every_day(visited: &Series, days: u16) -> Series {
    let today = Timestamp::now().to_zoned_datetime(TimeZone::UTC).date();
    // The server's clock may be past midnight already.
    let latest = visited.last().and_then(|(day, _)| day.parse::<Date>().ok());
    let last = latest.map_or(today, |latest| latest.max(today));
    let mut series: Series = last
        .series((-1).day())
        .take(days.into())
        .map(|day| {
            let day = day.to_string();
            let found = visited.iter().find(|(name, _)| *name == day);
            (day, found.map_or(0, |(_, count)| *count))
        })
        .collect();
    series.reverse();
    series
}

fn chart(heading: &str, series: &Series) -> Vec<String> {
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
