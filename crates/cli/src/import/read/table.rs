//! CSV with any of the usual separators.

use std::borrow::Cow;
use std::io::BufRead;

use anyhow::Result;
use csv::{ByteRecord, ReaderBuilder};

use super::counted::Position;
use super::{NOT_UTF8, Sink};
use crate::import::entry::ImportAction::{Note, Refuse};
use crate::import::entry::Origin;
use crate::import::layout::{Row, is_export};

/// Room for a link's URL and its fallback, of 1 MiB each, if every character needs escaping.
const MOST_MEBIBYTES: usize = 8;

pub struct Table {
    pub separator: u8,
    /// How many records stand before the first row, with any header.
    pub above: usize,
    pub names: Vec<String>,
    /// Whether a space follows each separator.
    pub is_padded: bool,
    pub has_header: bool,
}

/// Hands each record to `take`, with its first and its last line.
pub fn records(
    input: impl BufRead,
    separator: u8,
    mut take: impl FnMut([u64; 2], &ByteRecord) -> Result<()>,
) -> Result<()> {
    let position = Position::new(MOST_MEBIBYTES, "is a quote never closed?");
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    let (mut reader, mut record) = (builder.from_reader(position.of(input)), ByteRecord::new());
    while reader.read_byte_record(&mut record)? {
        // Text that was copied from Markdown has a fence around it.
        if !record.as_slice().starts_with(b"```") {
            take([position.first_line(), position.line.get()], &record)?;
        }
        position.start_part();
    }
    Ok(())
}

impl Table {
    pub fn read(&self, input: impl BufRead, sink: Sink) -> Result<()> {
        if !self.has_header {
            let note = format!("there is no header, so the columns are: {}", self.names.join(", "));
            sink(Origin::File, Err(Note(note)))?;
        }
        // A title can hold anything.
        let is_export = is_export(&self.names);
        let (mut above, columns) = (0..self.above, self.names.len());
        records(input, self.separator, |[line, last], record| {
            let is_above = above.next().is_some();
            let cells = record.iter().map(str::from_utf8).collect::<Result<Vec<_>, _>>();
            let row = match cells.map(|cells| self.unpadded(cells)) {
                Ok(cells) if is_above && cells.iter().any(|cell| cell.contains("://")) => {
                    Err(Note("left out, as it is above the header".into()))
                }
                _ if is_above => return Ok(()),
                Err(_) => Err(Refuse(NOT_UTF8.into())),
                Ok(cells) if self.is_empty_or_header(&cells) => return Ok(()),
                Ok(cells)
                    if line < last && !is_export && cells.iter().any(|it| self.holds_rows(it)) =>
                {
                    Err(Refuse(format!("a stray quote joins lines {line} to {last}")))
                }
                Ok(cells) if cells.iter().skip(columns).any(|cell| !cell.trim().is_empty()) => {
                    Err(Refuse(format!(
                        "it has over {columns} cells: put a value that holds the separator in quotes"
                    )))
                }
                Ok(cells) => {
                    let missing = self.names.get(cells.len()..).unwrap_or_default();
                    let cells = self.names.iter().map(Cow::from).zip(cells).collect();
                    Ok(Row { cells, missing, ..Row::default() })
                }
            };
            sink(Origin::Line(line), row)
        })
    }

    /// In `a, "b, c"` the quote does not start its cell, so CSV takes it for text.
    pub fn unpadded<'a>(&self, cells: Vec<&'a str>) -> Vec<Cow<'a, str>> {
        let (mut rest, mut whole) = (cells.into_iter(), Vec::new());
        while let Some(cell) = rest.next() {
            let Some(start) = cell.strip_prefix(" \"").filter(|_| self.is_padded) else {
                whole.push(cell.into());
                continue;
            };
            let mut text = start.to_owned();
            while text.matches('"').count() % 2 == 0
                && text.len() < 1 << 16
                && let Some(more) = rest.next()
            {
                text.push(self.separator.into());
                text += more;
            }
            whole.push(
                text.trim_end().strip_suffix('"').unwrap_or(&text).replace("\"\"", "\"").into(),
            );
        }
        whole
    }

    /// Files that were joined end to end repeat their header.
    fn is_empty_or_header(&self, cells: &[Cow<str>]) -> bool {
        cells.iter().enumerate().all(|(place, cell)| {
            let name = self.names.get(place).filter(|_| self.has_header);
            cell.trim().is_empty()
                || name.is_some_and(|it| it == cell.trim_matches([' ', '"', '\u{feff}']))
        })
    }

    /// A cell may have several lines, but not ones that are whole rows.
    fn holds_rows(&self, cell: &str) -> bool {
        let is_row = |line: &str| {
            line.contains("://")
                && line.split(char::from(self.separator)).count() >= self.names.len()
        };
        cell.split(['\n', '\r']).skip(1).any(is_row)
    }
}
