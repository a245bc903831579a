//! Dates as programs and spreadsheets spell them.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};
use shorten_core::link::MAX_TIME;

use super::is_zero_date;
use crate::links::link::EPOCH;

pub const LAST_MS: u64 = MAX_TIME * 1000;

const AMBIGUOUS: &str = "could start with the day or the month";
const UNREADABLE: &str = "is not a date from 1970 on: write it like 2025-03-01 09:00:00";

const CLEAR_DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%B %d %Y",
    "%b %d %Y",
    "%a, %d %b %Y",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y"];
const TIMES: &[&str] = &["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

#[derive(Clone, Copy, clap::ValueEnum)]
enum DateOrder {
    Dmy,
    Mdy,
}

#[derive(clap::Args)]
pub struct DateParser {
    /// Whether 01/02/2025 starts with the day or the month [default: do not guess]
    #[arg(long, value_enum, value_name = "ORDER")]
    date_order: Option<DateOrder>,

    /// The zone of times that name none, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = TimeZone::get)]
    timezone: Option<TimeZone>,
}

impl DateParser {
    /// Unix time in milliseconds, unless the text stands for no time at all.
    pub fn read(&self, text: &str) -> Result<Option<u64>, &'static str> {
        if is_zero_date(text)
            || ["0", "0.0", "never", "none"].iter().any(|it| text.eq_ignore_ascii_case(it))
        {
            return Ok(None);
        }
        self.read_time(text).map(|millis| Some(millis.min(LAST_MS)))
    }

    pub fn is_ambiguous(&self, text: &str) -> bool {
        // Most start with their year, and need not be read.
        text.bytes().take(3).any(|byte| b"/-".contains(&byte)) && self.read(text) == Err(AMBIGUOUS)
    }

    /// The later of its readings, if it could be a time.
    pub fn latest(&self, text: &str) -> Option<u64> {
        // This is asked of every unknown cell, and few of them could be one.
        if text.len() > 64
            || text.starts_with('+')
            || text.bytes().filter(u8::is_ascii_digit).count() < 4
        {
            return None;
        }
        let read = |order: DateOrder| {
            let date_order = self.date_order.or(Some(order));
            Self { date_order, timezone: self.timezone.clone() }.read(text).ok().flatten()
        };
        self.read(text).unwrap_or_else(|_| read(DateOrder::Dmy).max(read(DateOrder::Mdy)))
    }

    fn read_time(&self, text: &str) -> Result<u64, &'static str> {
        if let Ok(number) = text.parse::<f64>() {
            return unix_time(number);
        }
        let (local, offset) = match Pieces::parse(text) {
            Ok(pieces) => {
                let time = pieces.time().unwrap_or_default();
                (pieces.date().to_datetime(time), pieces.to_numeric_offset())
            }
            Err(_) => self.read_loosely(text)?,
        };
        let offset = match (offset, &self.timezone) {
            (Some(offset), _) => offset,
            (None, Some(zone)) => zone.to_offset(zone.to_timestamp(local).map_err(|_| UNREADABLE)?),
            (None, None) => Offset::UTC,
        };
        // Not through a Timestamp, whose range ends before the 9999-12-31 that stands for "never".
        let since_epoch = local.duration_since(EPOCH) - offset.duration_since(Offset::UTC);
        since_epoch.as_millis().try_into().map_err(|_| UNREADABLE)
    }

    fn read_loosely(&self, text: &str) -> Result<(DateTime, Option<Offset>), &'static str> {
        let (day, rest) = self.read_day(text)?;
        let rest = rest.trim_start_matches([' ', ',', 'T']).trim_start_matches("at ");
        let (time, zone) = starts_with(TIMES, rest, |parsed| parsed.to_time().ok())
            .unwrap_or((Time::midnight(), rest));
        let zone = zone.trim();
        let digits = zone.trim_matches(|character| " UTCGMZ".contains(character));
        let offset = match starts_with(&["%:z", "%z"], digits, BrokenDownTime::offset) {
            Some((offset, "")) => Some(offset),
            _ if ["UTC", "GMT", "Z"].contains(&zone) => Some(Offset::UTC),
            _ if zone.is_empty() => None,
            _ => return Err(UNREADABLE),
        };
        Ok((day.to_datetime(time), offset))
    }

    fn read_day<'a>(&self, text: &'a str) -> Result<(Date, &'a str), &'static str> {
        let read = |formats| {
            // %Y would take "25" for the year 25.
            starts_with(formats, text, |parsed| {
                parsed.to_date().ok().filter(|day| day.year() >= 1970)
            })
        };
        let day = match (read(CLEAR_DATES), self.date_order) {
            (Some(day), _) => Some(day),
            (None, Some(DateOrder::Dmy)) => read(DAY_FIRST),
            (None, Some(DateOrder::Mdy)) => read(MONTH_FIRST),
            (None, None) => match (read(DAY_FIRST), read(MONTH_FIRST)) {
                (Some(one), Some(other)) if one != other => return Err(AMBIGUOUS),
                (one, other) => one.or(other),
            },
        };
        day.ok_or(UNREADABLE)
    }
}

/// The first of `formats` that `text` starts with, and the text after it.
fn starts_with<'a, T>(
    formats: &[&str],
    text: &'a str,
    convert: impl Fn(&BrokenDownTime) -> Option<T>,
) -> Option<(T, &'a str)> {
    formats.iter().find_map(|format| {
        let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        Some((convert(&parsed)?, text.get(length..)?))
    })
}

/// Seconds or milliseconds. A smaller number is more likely a spreadsheet's count of days.
fn unix_time(number: f64) -> Result<u64, &'static str> {
    match number {
        1e8..1e11 => Ok((number * 1000.0) as u64),
        1e11..1e13 => Ok(number as u64),
        _ => Err("is a number but no Unix time: format the column as dates like 2025-03-01"),
    }
}
