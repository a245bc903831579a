//! A link's visits by day.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

/// Names, such as days, with their counts.
pub type NamedCounts = Vec<(String, u64)>;

/// The server leaves out the days without visits; a chart needs them.
pub fn every_day(visited: &NamedCounts, days: u16) -> NamedCounts {
    let today = Timestamp::now().to_zoned_datetime(TimeZone::UTC).date();
    // The server's clock may be past midnight already.
    let latest = visited.last().and_then(|(day, _)| day.parse::<Date>().ok());
    let last = latest.map_or(today, |latest| latest.max(today));
    let mut series: NamedCounts = last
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
