//! Splits lines into cells.

use std::io::BufRead;

use anyhow::{Result, bail};
use csv_core::{ReadFieldResult, ReaderBuilder};

use super::lines::{Lines, is_filler};
use super::{MAX_ROW_BYTES, NOT_UTF8};
use crate::import::cells::Reason;

/// `None` unless the line is a whole row.
pub fn cells_of(line: &[u8], separator: u8) -> Option<Vec<String>> {
    CsvRows::new(Lines::new(line), separator).next().ok()??.1.ok()
}

/// The `csv` crate's own reader cannot skip the space in `a, "b"`, bound a row, or tell of a
/// quote that is never closed, so this drives its parser a field at a time.
pub struct CsvRows<R> {
    lines: Lines<R>,
    parser: csv_core::Reader,
    field: Vec<u8>,
}

type Values = Result<Vec<String>, Reason>;

impl<R: BufRead> CsvRows<R> {
    pub fn new(lines: Lines<R>, separator: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(separator).build();
        Self { lines, parser, field: Vec::new() }
    }

    /// The next row and the line on which it starts.
    pub fn next(&mut self) -> Result<Option<(u64, Values)>> {
        let mut values = Vec::new();
        let mut fault = None;
        let mut first_line = None;
        let mut row_bytes = 0;
        let mut filled = 0;
        let mut is_in_quotes = false;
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
                rest = after;
                filled += written;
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
                filled = 0;
                is_in_quotes = false;
                if record_end {
                    return Ok(Some((first, fault.map_or(Ok(values), Err))));
                }
            }
        }
    }
}
