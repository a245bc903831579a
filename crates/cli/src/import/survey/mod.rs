//! What the first pass learns of a file, in a bounded amount of memory.

mod codes;
mod column;
mod questions;

use std::collections::HashMap;

use super::layout::{Authority, Cells, Field, Meaning, Source};
use super::row::is_total;
use super::values::{DateParser, means_none};
use crate::text::terminal::quoted;
use codes::CodeFacts;
use column::ColumnFacts;

#[derive(Default)]
pub struct Survey {
    pub codes: CodeFacts,
    /// `None` for a file without rows.
    source: Option<&'static Source>,
    is_export: bool,
    rows: u64,
    /// In the file's order.
    columns: Vec<ColumnFacts>,
    places: HashMap<String, usize>,
    /// Whether a row has a visit limit but no column of visits.
    has_uncounted_limit: bool,
}

impl Survey {
    pub fn add(&mut self, cells: &Cells, dates: &DateParser) {
        (self.source, self.is_export) = (Some(cells.source), cells.is_export);
        if is_total(cells) {
            return;
        }
        self.rows += 1;
        self.codes.add(cells);
        self.has_uncounted_limit |=
            !means_none(cells.text(Field::MaxVisits)) && cells.get(Field::Visits).is_none();
        for cell in &cells.all {
            let place = self.places.get(cell.name).copied().unwrap_or_else(|| {
                self.places.insert(cell.name.into(), self.columns.len());
                self.columns.push(ColumnFacts::named(cell.name));
                self.columns.len() - 1
            });
            let column = &mut self.columns[place];
            match cell.meaning {
                Meaning::Is(field) => match cells.get(field).unwrap_or(cell) {
                    used if std::ptr::eq(used, cell) => {
                        column.field = Some((field, cell.authority));
                        column.has_ambiguous_date |=
                            field.is_time() && dates.is_ambiguous(cell.text);
                        column.sample(cell.text);
                    }
                    used if used.text == cell.text => {}
                    used if used.authority == cell.authority => column.is_namesake = true,
                    // The user or the source has said which of the two counts.
                    used if used.authority == Authority::Flag
                        || matches!(cell.authority, Authority::Source(_)) =>
                    {
                        column.is_ignored |= !cell.text.is_empty();
                    }
                    _ => column.add_unknown(cell.text, dates),
                },
                Meaning::Unknown => column.add_unknown(cell.text, dates),
                Meaning::Ignored => column.is_ignored |= !cell.text.is_empty(),
                _ => {}
            }
        }
    }

    /// What the user should know of the file as a whole.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(source) = self.source.filter(|source| !source.name.is_empty()) {
            notes.push(format!("reading it as {}", source.name));
            notes.extend(source.note.map(String::from));
            if let Some(size) = source.page_size.filter(|size| self.rows.is_multiple_of(*size)) {
                notes.push(format!(
                    "its API gives {size} links a page, so there may be more pages to fetch"
                ));
            }
        }
        let ignored = self.columns.iter().filter(|column| column.is_ignored || column.is_unknown);
        let names = Vec::from_iter(ignored.map(|column| quoted(&column.name)));
        if !names.is_empty() {
            notes.push(format!("ignoring the columns {}", names.join(", ")));
        }
        if let Some(prefix) = Some(self.codes.path_prefix()).filter(|it| !it.is_empty()) {
            notes.push(format!(
                "the path prefix {} is no part of the codes; see serve --path-prefix",
                quoted(prefix)
            ));
        }
        notes
    }
}
