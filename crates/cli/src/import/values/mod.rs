//! Cells as people and programs write them. An error says what is wrong with the cell.

mod dates;

use serde_json::Value;
use shorten_core::link::StoredState;

use crate::text::spreadsheet;
use crate::text::words::is_among;
pub use dates::{DateParser, LAST_MS};

pub fn is_url(text: &str) -> bool {
    let is_scheme = |it: &str| {
        !it.is_empty()
            && it.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+.-".contains(&byte))
    };
    text.trim().split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
}

pub fn flag(text: &str) -> Result<bool, &'static str> {
    spreadsheet::flag(text).ok_or("is neither true nor false")
}

pub fn status(text: &str) -> Result<Option<StoredState>, &'static str> {
    // An archived or hidden link still redirects. The last three follow from a rule.
    const OPEN: &str = "active enabled public archived hidden pending ended exhausted";
    const CLOSED: &str =
        "disabled inactive deactivated private paused expired banned blocked trashed";
    match &*text.trim_end_matches('.').to_lowercase() {
        word if is_among(OPEN, word) => Ok(None),
        word if is_among(CLOSED, word) => Ok(Some(StoredState::Disabled)),
        "deleted" | "retired" => Ok(Some(StoredState::Deleted)),
        _ => Err("is none of active, disabled, banned and deleted"),
    }
}

/// Anything but a "no" counts as set: the cell may hold a time or a password.
pub fn is_set(text: &str) -> bool {
    !["", "[]", "{}"].contains(&text) && !is_zero_date(text) && flag(text) != Ok(false)
}

/// How programs write a time that is not set.
fn is_zero_date(text: &str) -> bool {
    text.starts_with("0000-00-00") || text.starts_with("0001-01-01")
}

/// How programs write a rule that is not set.
pub fn means_none(text: &str) -> bool {
    !is_set(text) || is_among("none never unlimited n/a - -1", &text.to_lowercase())
}

pub fn count(text: &str) -> Result<u64, &'static str> {
    const FAULT: &str = "is not a whole number of 0 or more";
    /// Above this, a number written with a point or an exponent has been rounded.
    const LARGEST_EXACT: f64 = 1e15;
    if let Ok(number) = text.parse::<u64>() {
        return i64::try_from(number).map(|_| number).map_err(|_| "is too large");
    }
    let groups: Vec<&str> = text.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    if let [first, rest @ ..] = &groups[..]
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && rest.iter().all(|group| group.len() == 3)
        && groups.concat().bytes().all(|byte| byte.is_ascii_digit())
    {
        if rest == ["000"] && text.contains('.') {
            return Err("could be thousands or a decimal: write it without the point");
        }
        return groups.concat().parse().map_err(|_| FAULT);
    }
    match text.replace(',', ".").parse::<f64>() {
        Ok(number) if number.fract() == 0.0 && (0.0..LARGEST_EXACT).contains(&number) => {
            Ok(number as u64)
        }
        Ok(number) if number.is_finite() && number >= LARGEST_EXACT => {
            Err("has lost digits, as in a spreadsheet")
        }
        _ => Err(FAULT),
    }
}

/// From `a|b`, `a, b`, or a JSON array of texts or of objects with a name.
pub fn list(text: &str) -> Vec<String> {
    if text.starts_with('[')
        && let Ok(items) = serde_json::from_str::<Vec<Value>>(text)
    {
        let name = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
        return items.iter().map(|item| name(item.get("name").unwrap_or(item))).collect();
    }
    let items = text.split(if text.contains('|') { '|' } else { ',' });
    items.map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}
