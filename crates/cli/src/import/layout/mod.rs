//! What each column of a file means: what a flag says, else what its source writes there, else what
//! its name usually stands for.

mod cells;
mod field;
mod flags;
mod sources;

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Result, ensure};

use crate::export;
use crate::text::words::is_among;
pub use cells::{Cell, Cells};
pub use field::{Field, may_restrict, simplified};
pub use flags::ColumnFlags;
pub use sources::{CLOUDFLARE_COLUMNS, Source};

/// Each takes a little memory.
const MOST_COLUMNS: usize = 2000;
/// The columns of every release's export that no other file has together.
const EXPORT_SIGNATURES: [&str; 2] = ["kind owned", "namespace owned lastid"];

/// A column's name, and its text. In JSON, a name can be a path like `meta.maxVisits`.
pub type NamedText<'a> = (Cow<'a, str>, Cow<'a, str>);

#[derive(Default)]
pub struct Row<'a> {
    pub cells: Vec<NamedText<'a>>,
    /// The columns for which a table's row has no cell.
    pub missing: &'a [String],
    /// Those of the API's page that holds the row.
    pub page_keys: &'a [String],
    pub is_json: bool,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Is(Field),
    /// If it is set, the link was this, and arrives disabled.
    Closes(&'static str),
    /// If the test holds for it, the row is no link, for this reason.
    Refuses(fn(&str) -> bool, &'static str),
    /// If it is set, this is said of the link.
    Remarks(&'static str),
    /// It has this place in an export of ours.
    Exported(usize),
    Ignored,
    Unknown,
}

/// Who says what a column means. If two hold one field, the smaller wins.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Authority {
    Flag,
    Source(usize),
    UsualName(usize),
}

pub struct Layout<'a> {
    flags: &'a ColumnFlags,
    /// Known from the first row on, with whether it is an export of ours.
    source: Option<(&'static Source, bool)>,
    columns: HashMap<String, (Meaning, Authority)>,
}

impl<'a> Layout<'a> {
    pub fn new(flags: &'a ColumnFlags) -> Self {
        Self { flags, source: None, columns: HashMap::new() }
    }

    pub fn cells<'r>(&mut self, row: &'r Row) -> Result<Cells<'r>> {
        let (source, is_export) = *self.source.get_or_insert_with(|| source_of(row));
        let mut cells = Cells::new(source, is_export, row.is_json);
        let given = row.cells.iter().map(|(name, text)| (&**name, Some(&**text)));
        for (name, text) in given.chain(row.missing.iter().map(|name| (&**name, None))) {
            let (meaning, authority) = match self.columns.get(name) {
                Some(&known) => known,
                None => {
                    ensure!(
                        self.columns.len() < MOST_COLUMNS,
                        "it has over {MOST_COLUMNS} different columns"
                    );
                    let found = self.meaning(name, &cells);
                    *self.columns.entry(name.into()).or_insert(found)
                }
            };
            cells.add(name, text, meaning, authority);
        }
        Ok(cells)
    }

    fn meaning(
        &self,
        name: &str,
        Cells { source, is_export, is_json, .. }: &Cells,
    ) -> (Meaning, Authority) {
        let key = simplified(name);
        let is_in = |names: &[String]| names.iter().any(|it| it == name);
        if is_in(&self.flags.ignore) {
            return (Meaning::Ignored, Authority::Flag);
        }
        if *is_export {
            let place = export::column_names().iter().position(|it| simplified(it) == key);
            return (place.map_or(Meaning::Unknown, Meaning::Exported), Authority::Source(0));
        }
        if let Some(field) = self.flags.field_of(name) {
            (Meaning::Is(field), Authority::Flag)
        } else if is_in(&self.flags.disable_if) {
            (Meaning::Closes("marked"), Authority::Flag)
        } else if let Some(rank) = source.columns.iter().position(|(known, _)| *known == key) {
            (source.columns[rank].1, Authority::Source(rank))
        } else if !key.is_empty() && is_among(source.ignored, &key) {
            (Meaning::Ignored, Authority::Source(0))
        } else {
            // `original.url` is something else's URL.
            let usual = field::usual(name).filter(|_| !(*is_json && name.contains('.')));
            let (meaning, rank) =
                usual.map_or((Meaning::Unknown, 0), |(field, rank)| (Meaning::Is(field), rank));
            (meaning, Authority::UsualName(rank))
        }
    }
}

fn source_of(row: &Row) -> (&'static Source, bool) {
    let others = row.missing.iter().chain(row.page_keys).cloned();
    let names = Vec::from_iter(row.cells.iter().map(|(name, _)| name.to_string()).chain(others));
    let source = sources::SOURCES.iter().find(|source| fits(source.signature, &names));
    (source.unwrap_or(&sources::UNKNOWN), is_export(&names))
}

pub fn is_export(names: &[String]) -> bool {
    EXPORT_SIGNATURES.iter().any(|signature| fits(signature, names))
}

fn fits(signature: &str, names: &[String]) -> bool {
    let has = |key: &str| names.iter().any(|name| simplified(name) == key);
    signature.split(' ').all(|choices| choices.split('|').any(has))
}
