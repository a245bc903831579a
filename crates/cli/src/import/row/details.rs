//! The cells that only describe a link. A bad one gives a warning, and never costs the link.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use shorten_core::link::{MAX_TAG_BYTES, MAX_TAGS, MAX_TITLE_BYTES, Rule};
use shorten_core::stats::{Statistics, day};

use super::dates::DateParser;
use crate::import::cells::{Cells, Reason};
use crate::import::columns::Field;
use crate::text::terminal::{counted, quoted};

pub struct Details<'a> {
    pub title: &'a str,
    pub tags: Vec<String>,
    pub created_ms: Option<i64>,
    /// Only in an export, like the next two.
    pub created_us: Option<i64>,
    pub creator: &'a str,
    pub statistics: Option<Vec<u8>>,
    /// `None` if the cell cannot be read.
    pub visits: Option<i64>,
}

impl<'a> Details<'a> {
    pub fn read(cells: &Cells<'a>, dates: &DateParser, warnings: &mut Vec<String>) -> Self {
        let mut warn = |what: &str, reason: &Reason| {
            warnings.push(format!("leaving out the {what}: {reason}"));
        };
        let created = cells.parse(Field::Created, |text| dates.read(text));
        let visits = cells.count(Field::Visits).map(|visits| visits.unwrap_or(0));
        let created = created.inspect_err(|why| warn("creation time", why));
        let created_ms = created.ok().flatten().flatten();
        // A spreadsheet rounds so long a number.
        let is_that_time = |us: &i64| created_ms.is_some_and(|ms| ms / 1000 == us / 1_000_000);
        let statistics = cells.parse(Field::Stats, statistics);
        Self {
            created_ms,
            created_us: cells.text(Field::CreatedUs).parse().ok().filter(is_that_time),
            creator: cells.exact_text(Field::Creator),
            statistics: statistics.inspect_err(|why| warn("statistics", why)).ok().flatten(),
            visits: visits.inspect_err(|why| warn("visits", why)).ok(),
            title: title(cells.exact_text(Rule::Title), warnings),
            tags: tags(cells.list(Rule::Tags), warnings),
        }
    }
}

fn statistics(text: &str) -> Result<Vec<u8>, &'static str> {
    const DAMAGED: &str = "is cut off or damaged";
    let dump = BASE64_STANDARD.decode(text).or(Err(DAMAGED))?;
    let today = day::of(Timestamp::now().as_millisecond().unsigned_abs());
    let checked = Statistics::unpack(&dump).ok_or(DAMAGED)?.validated(today);
    checked.map(|_| dump).or(Err("has a day in the future, or a value that no visit could give"))
}

fn title<'a>(whole: &'a str, warnings: &mut Vec<String>) -> &'a str {
    if whole.len() <= MAX_TITLE_BYTES {
        return whole;
    }
    warnings.push(format!("the title is shortened to {MAX_TITLE_BYTES} bytes"));
    let end = (0..=MAX_TITLE_BYTES).rfind(|&end| whole.is_char_boundary(end));
    whole[..end.unwrap_or(0)].trim_end()
}

fn tags(given: Vec<String>, warnings: &mut Vec<String>) -> Vec<String> {
    let mut kept = Vec::new();
    let mut distinct = 0;
    let mut left_out = Vec::new();
    for tag in given {
        let is_valid = (1..=MAX_TAG_BYTES).contains(&tag.len()) && !tag.contains(char::is_control);
        if kept.contains(&tag) {
            // The server drops repeats, but a row without a code gets one from all its tags.
            if kept.len() - distinct < MAX_TAGS {
                kept.push(tag);
            }
        } else if is_valid && distinct < MAX_TAGS {
            distinct += 1;
            kept.push(tag);
        } else {
            left_out.push(tag);
        }
    }
    if let Some(first) = left_out.first() {
        warnings.push(format!(
            "leaving out {}, such as {}: a link takes {MAX_TAGS} tags of 1 to {MAX_TAG_BYTES} bytes \
             without control characters",
            counted(left_out.len() as u64, "tag"),
            quoted(first)
        ));
    }
    kept
}
