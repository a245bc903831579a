//! CSV with any of the usual separators.

use std::io::BufRead;

use anyhow::{Result, bail};
use csv_core::{ReadFieldResult, ReaderBuilder};

use super::lines::{Lines, is_filler};
use super::{Found, HEAD_LINES, MAX_ROW_BYTES, NOT_UTF8, Sink};
use crate::import::cells::{Cells, Reason};
use crate::import::columns::{Columns, Field};
use crate::text::terminal::quoted;

const SEPARATORS: &[u8] = b",;\t|";

pub struct Header {
    line: u64,
    separator: u8,
    columns: Columns,
}

/// The first row of several cells that names a column of destinations.
pub fn find_header(head: &[u8]) -> Result<Option<Header>> {
    let mut lines = Lines::new(head);
    for number in 1..=HEAD_LINES as u64 {
        let Some(line) = lines.next()? else { break };
        for &separator in SEPARATORS {
            let mut rows = Rows::new(Lines::new(line), separator);
            let Ok(Some((_, Ok(names)))) = rows.next() else {
                continue;
            };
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
            let _ = sink(lines.number, Found::Note("left out, as it is above the header".into()));
        }
    }
    let unused: Vec<String> = columns.unused().map(quoted).collect();
    if !unused.is_empty() {
        let _ =
            sink(header.line, Found::Note(format!("ignoring the columns {}", unused.join(", "))));
    }

    let mut rows = Rows::new(lines, header.separator);
    while let Some((line, values)) = rows.next()? {
        let found = match &values {
            Err(reason) => Found::Unreadable(reason.clone()),
            Ok(values) if values.iter().all(|value| value.trim().is_empty()) => continue,
            // Files that were joined end to end repeat their header.
            Ok(values) if values == columns.names() => continue,
            Ok(values) => match misfit(values, columns) {
                Some(reason) => Found::Unreadable(reason),
                None => Found::Row(Cells { columns, values, is_csv: true }),
            },
        };
        if sink(line, found).is_break() {
            break;
        }
    }
    Ok(())
}

/// With a cell too many or too few, the URL may be cut short or a password overlooked.
fn misfit(values: &[String], columns: &Columns) -> Option<Reason> {
    let (found, expected) = (values.len(), columns.names().len());
    let has_extra = values.iter().skip(expected).any(|value| !value.trim().is_empty());
    let hint = match found < columns.needed() {
        true => "is the row cut short?",
        false if has_extra => "put a value that holds the separator in quotes",
        false => return None,
    };
    Some(format!("the header has {expected} cells and this row {found}: {hint}"))
}

/// The `csv` crate's own reader cannot skip the space in `a, "b"`, bound a row, or tell of a
/// quote that is never closed, so this drives its parser a field at a time.
struct Rows<R> {
    lines: Lines<R>,
    parser: csv_core::Reader,
    field: Vec<u8>,
}

type Values = Result<Vec<String>, Reason>;

impl<R: BufRead> Rows<R> {
    fn new(lines: Lines<R>, separator: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(separator).build();
        Self { lines, parser, field: Vec::new() }
    }

    /// The next row and the line on which it starts.
    fn next(&mut self) -> Result<Option<(u64, Values)>> {
        let mut values = Vec::new();
        let mut fault = None;
        let mut first_line = None;
        let (mut row_bytes, mut filled, mut is_in_quotes) = (0, 0, false);
        loop {
            let number = self.lines.number + 1;
            let line = self.lines.next()?;
            row_bytes += line.map_or(0, <[u8]>::len);
            let mut rest = match (line, first_line) {
                (None, None) => return Ok(None),
                (Some(line), None) if is_filler(line) => continue,
                (Some(line), None) => line,
                (Some(line), Some(_)) if row_bytes <= MAX_ROW_BYTES => line,
                (_, Some(first)) => bail!("a quote that opens on line {first} is never closed"),
            };
            let first = *first_line.get_or_insert(number);
            // A field is never longer than the text it comes from.
            self.field.resize(self.field.len().max(filled + rest.len() + 1), 0);

            while !rest.is_empty() {
                while !is_in_quotes && let [b' ', after @ ..] = rest {
                    rest = after;
                }
                let (result, read, written) =
                    self.parser.read_field(rest, &mut self.field[filled..]);
                let (raw, after) = rest.split_at(read);
                (rest, filled) = (after, filled + written);
                let ReadFieldResult::Field { record_end } = result else {
                    is_in_quotes = true;
                    break;
                };
                if is_in_quotes && !raw[..read - 1].trim_ascii_end().ends_with(b"\"") {
                    fault = Some(format!("a stray quote joins lines {first} to {number}"));
                }
                match str::from_utf8(&self.field[..filled]) {
                    Ok(value) => values.push(value.to_owned()),
                    Err(_) => fault = Some(NOT_UTF8.into()),
                }
                (filled, is_in_quotes) = (0, false);
                if record_end {
                    return Ok(Some((first, fault.map_or(Ok(values), Err))));
                }
            }
        }
    }
}
