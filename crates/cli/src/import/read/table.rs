//! CSV with any of the usual separators.

use std::io::BufRead;

use anyhow::{Result, bail};

use super::csv::{CsvRows, cells_of};
use super::lines::Lines;
use super::{HEAD_LINES, ReadEvent, Sink};
use crate::import::cells::{Cells, Reason};
use crate::import::columns::{Columns, Field, simplified};
use crate::text::terminal::quoted;

pub const SEPARATORS: &[u8] = b",;\t|";

/// What the last row of a spreadsheet's sums starts with.
const TOTALS: [&str; 5] = ["total", "totals", "subtotal", "grandtotal", "sum"];

pub struct Header {
    /// The rows start after it.
    pub line: u64,
    pub separator: u8,
    pub columns: Columns,
}

/// The first row of several cells that names a column of destinations.
pub fn find_header(head: &[u8]) -> Result<Option<Header>> {
    let mut lines = Lines::new(head);
    for number in 1..=HEAD_LINES as u64 {
        let Some(line) = lines.next()? else { break };
        for &separator in SEPARATORS {
            let Some(names) = cells_of(line, separator) else { continue };
            let columns = Columns::new(names.iter().map(|name| name.trim().to_owned()).collect());
            // A cell with a URL makes this a row of data or of export details.
            let is_header = names.len() > 1 && !names.iter().any(|name| name.contains("://"));
            if is_header && columns.place(Field::Url).is_some() {
                if let Some(name) = columns.ambiguous() {
                    bail!("line {number} has two columns named {}: remove one", quoted(name));
                }
                return Ok(Some(Header { line: number, separator, columns }));
            }
        }
    }
    Ok(None)
}

pub fn read(header: &Header, mut lines: Lines<impl BufRead>, sink: Sink) -> Result<()> {
    let columns = &header.columns;
    while lines.number < header.line {
        let line = lines.next()?.unwrap_or_default();
        if String::from_utf8_lossy(line).contains("://") {
            let _ =
                sink(lines.number, ReadEvent::Note("left out, as it is above the header".into()));
        }
    }
    let unused: Vec<String> = columns.unused().map(quoted).collect();
    if !unused.is_empty() {
        let _ = sink(
            header.line,
            ReadEvent::Note(format!("ignoring the columns {}", unused.join(", "))),
        );
    }

    let mut has_unnamed = false;
    let mut rows = CsvRows::new(lines, header.separator);
    while let Some((line, values)) = rows.next()? {
        let is_unnamed = |(name, value): (&String, &String)| name.is_empty() && !value.is_empty();
        if !has_unnamed
            && let Ok(values) = &values
            && let Some(place) = columns.names().iter().zip(values).position(is_unnamed)
        {
            has_unnamed = true;
            let note = format!("ignoring column {}, and any other without a name", place + 1);
            let _ = sink(line, ReadEvent::Note(note));
        }
        let found = match &values {
            Err(reason) => ReadEvent::Unreadable(reason.clone()),
            Ok(values) if values.iter().all(|value| value.trim().is_empty()) => continue,
            // Files that were joined end to end repeat their header.
            Ok(values) if values == columns.names() => continue,
            Ok(values) if is_total(values, columns) => {
                ReadEvent::Note("skipped, as it is a total".into())
            }
            Ok(values) => match cell_count_error(values, columns) {
                Some(reason) => ReadEvent::Unreadable(reason),
                None => ReadEvent::Row(Cells { columns, values, is_csv: true }),
            },
        };
        if sink(line, found).is_break() {
            break;
        }
    }
    Ok(())
}

/// It has such a label, and no other word where a link has its URL and code.
fn is_total(values: &[String], columns: &Columns) -> bool {
    let is_label = |cell: &String| cell.len() < 40 && TOTALS.contains(&&*simplified(cell));
    let places = [Field::Url, Field::Code, Field::ShortLink].map(|field| columns.place(field));
    let mut of_link = places.into_iter().filter_map(|place| values.get(place?));
    of_link.all(|cell| !cell.contains(char::is_alphabetic) || !cell.contains('/') && is_label(cell))
        && values.iter().any(is_label)
}

/// With a cell too many or too few, the URL may be cut short or a password overlooked.
fn cell_count_error(values: &[String], columns: &Columns) -> Option<Reason> {
    let found = values.len();
    let expected = columns.names().len();
    let has_extra = values.iter().skip(expected).any(|value| !value.trim().is_empty());
    let hint = if found < columns.needed() {
        "is the row cut short?"
    } else if has_extra {
        "put a value that holds the separator in quotes"
    } else {
        return None;
    };
    Some(format!("the header has {expected} cells and this row {found}: {hint}"))
}
