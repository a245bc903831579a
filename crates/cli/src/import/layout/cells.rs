//! The cells of one row, by what they mean.

use super::field::{FIELD_COUNT, Field};
use super::{Authority, Meaning, Source};
use crate::import::entry::Reason;
use crate::text::terminal::quoted;

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub name: &'a str,
    /// Just as the file has it.
    pub raw: &'a str,
    /// Without the spaces around it, and empty for a database's NULL.
    pub text: &'a str,
    pub meaning: Meaning,
    pub authority: Authority,
}

pub struct Cells<'a> {
    pub source: &'static Source,
    pub is_export: bool,
    pub is_json: bool,
    pub all: Vec<Cell<'a>>,
    /// A column with a meaning, for which the row has no cell.
    pub missing: Option<&'a str>,
    /// For each field, the place of its cell.
    places: [Option<usize>; FIELD_COUNT],
}

impl<'a> Cells<'a> {
    pub(super) fn new(source: &'static Source, is_export: bool, is_json: bool) -> Self {
        Self {
            source,
            is_export,
            is_json,
            all: Vec::new(),
            missing: None,
            places: [None; FIELD_COUNT],
        }
    }

    pub(super) fn add(
        &mut self,
        name: &'a str,
        raw: Option<&'a str>,
        meaning: Meaning,
        authority: Authority,
    ) {
        if raw.is_none()
            && !matches!(meaning, Meaning::Ignored | Meaning::Unknown)
            && !self.source.has_short_rows
        {
            self.missing.get_or_insert(name);
        }
        let raw = raw.unwrap_or_default();
        let text = Some(raw.trim()).filter(|text| self.is_json || !["NULL", "\\N"].contains(text));
        if let Meaning::Is(field) = meaning
            && self.get(field).is_none_or(|earlier| authority < earlier.authority)
        {
            self.places[field as usize] = Some(self.all.len());
        }
        self.all.push(Cell { name, raw, text: text.unwrap_or_default(), meaning, authority });
    }

    pub fn get(&self, field: Field) -> Option<&Cell<'a>> {
        self.places[field as usize].map(|place| &self.all[place])
    }

    /// Empty if the file has no such column.
    pub fn text(&self, field: Field) -> &'a str {
        self.get(field).map_or("", |cell| cell.text)
    }

    /// Reads a cell that is not empty. `read` says what is wrong with a bad one.
    pub fn parse<T>(
        &self,
        field: Field,
        read: impl FnOnce(&str) -> Result<T, &'static str>,
    ) -> Result<Option<T>, Reason> {
        let Some(Cell { name, text, .. }) = self.get(field).filter(|it| !it.text.is_empty()) else {
            return Ok(None);
        };
        read(text).map(Some).map_err(|fault| format!("{name} {} {fault}", quoted(text)))
    }
}
