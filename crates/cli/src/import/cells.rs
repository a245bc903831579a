//! The cells of one row, read as the numbers, flags and lists that people and programs write.

use serde_json::Value;

use super::columns::{Column, Columns, RestrictingColumn};
use crate::text::spreadsheet;
use crate::text::terminal::quoted;

/// Why a row is refused, or its link closed.
pub type Reason = String;

#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub columns: &'a Columns,
    pub values: &'a [String],
    pub is_csv: bool,
}

impl<'a> Cells<'a> {
    /// The empty string if the file has no such column.
    pub fn text(&self, column: impl Column) -> &'a str {
        self.exact_text(column).trim()
    }

    /// The same, but the spaces around it are kept if the file is an export of ours.
    pub fn exact_text(&self, column: impl Column) -> &'a str {
        let Some(place) = self.columns.place(column) else { return "" };
        let value = self.at(place);
        if !self.columns.is_own_export() {
            return tidy(value);
        }
        if self.is_csv { spreadsheet::unguard(value) } else { value }
    }

    /// Just as the file has it.
    pub fn raw(&self, column: impl Column) -> &'a str {
        self.columns.place(column).map_or("", |place| self.at(place))
    }

    fn at(&self, place: usize) -> &'a str {
        self.values.get(place).map_or("", String::as_str)
    }

    /// Reads a cell that is not empty. `read` says what is wrong with a bad one.
    pub fn parse<T>(
        &self,
        column: impl Column,
        read: impl FnOnce(&str) -> Result<T, &'static str>,
    ) -> Result<Option<T>, Reason> {
        let Some(place) = self.columns.place(column) else { return Ok(None) };
        let text = self.text(column);
        if text.is_empty() {
            return Ok(None);
        }
        let name = &self.columns.names()[place];
        read(text).map(Some).map_err(|fault| format!("{name} {} {fault}", quoted(text)))
    }

    pub fn count(&self, column: impl Column) -> Result<Option<i64>, Reason> {
        self.parse(column, count)
    }

    pub fn is_set(&self, column: impl Column) -> bool {
        is_set(self.text(column))
    }

    /// Why the link was not open to everyone, if a column that is no field says so.
    pub fn lock(&self) -> Option<Reason> {
        let closes = |lock: &&RestrictingColumn| {
            let cell = tidy(self.at(lock.place));
            lock.restriction.closes(cell)
                && lock.duplicate_of.is_none_or(|duplicate_of| tidy(self.at(duplicate_of)) != cell)
        };
        let lock = self.columns.locks.iter().find(closes)?;
        let name = quoted(&self.columns.names()[lock.place]);
        Some(match lock.restriction.known_as {
            Some(reason) => format!("{reason} (see {name})"),
            None => format!("perhaps restricted by {name}"),
        })
    }

    /// The name and text of each cell that is set in a column that means nothing here.
    pub fn unknown(&self) -> impl Iterator<Item = (&str, &str)> {
        let named = |&place: &usize| (self.columns.names()[place].as_str(), tidy(self.at(place)));
        self.columns.unknown.iter().map(named).filter(|(_, cell)| is_set(cell))
    }

    /// From `a|b`, `a, b`, or a JSON array of texts or of objects with a name.
    pub fn list(&self, column: impl Column) -> Vec<String> {
        let text = self.text(column);
        if text.is_empty() {
            return Vec::new();
        }
        if let Ok(items) = serde_json::from_str::<Vec<Value>>(text) {
            let name = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
            return items.iter().map(|item| name(item.get("name").unwrap_or(item))).collect();
        }
        let items = text.split(if text.contains('|') { '|' } else { ',' });
        items.map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }
}

/// Database tools spell an empty cell as NULL or \N.
fn tidy(value: &str) -> &str {
    Some(value.trim()).filter(|text| !["NULL", "\\N"].contains(text)).unwrap_or("")
}

/// Anything but a "no" counts as set: the cell may hold a time.
fn is_set(text: &str) -> bool {
    !text.is_empty() && yes_or_no(text) != Ok(false)
}

pub fn yes_or_no(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "1" => Ok(true),
        "false" | "f" | "no" | "n" | "0" => Ok(false),
        _ => Err("is neither true nor false"),
    }
}

fn count(text: &str) -> Result<i64, &'static str> {
    const FAULT: &str = "is not a whole number of 0 or more";
    /// Above this, a number written with a point or an exponent has been rounded.
    const LARGEST_EXACT: f64 = 1e15;
    if let Ok(number) = text.parse::<u64>() {
        return number.try_into().map_err(|_| "is too large");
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
            Ok(number as i64)
        }
        Ok(number) if number.is_finite() && number >= LARGEST_EXACT => {
            Err("has lost digits, as in a spreadsheet")
        }
        _ => Err(FAULT),
    }
}
