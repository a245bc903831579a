//! Files with one link a line: a list of URLs, and the `_redirects` of Netlify and Cloudflare Pages.

use std::io::BufRead;

use anyhow::Result;

use super::table::records;
use super::{NOT_UTF8, Sink};
use crate::import::entry::{ImportAction, Origin};
use crate::import::layout::Row;
use crate::import::values::is_url;
use crate::text::terminal::quoted;

/// With it a line is one cell, which a spreadsheet puts in quotes if it holds a comma.
const NO_SEPARATOR: u8 = 0;

pub fn is_comment(line: &str) -> bool {
    line.is_empty() || line.starts_with('#')
}

pub fn read(input: impl BufRead, row_of: fn(&str) -> Row, sink: Sink) -> Result<()> {
    let mut has_begun = false;
    records(input, NO_SEPARATOR, |[line, last], record| {
        let row = match str::from_utf8(record.as_slice()).map(str::trim) {
            _ if line < last => {
                Err(ImportAction::Refuse(format!("a stray quote joins lines {line} to {last}")))
            }
            Ok(text) if is_comment(text) => return Ok(()),
            Ok(text) if !has_begun && is_heading(text) => {
                Err(ImportAction::Note(format!("taking {} for a heading", quoted(text))))
            }
            Ok(text) if record.len() == 1 => Ok(row_of(text)),
            _ => Err(ImportAction::Refuse(NOT_UTF8.into())),
        };
        has_begun |= row.is_ok();
        sink(Origin::Line(line), row)
    })
}

/// Words, and nothing that could be meant as a link.
fn is_heading(line: &str) -> bool {
    !is_url(line)
        && !line.starts_with('/')
        && (line.contains(' ') || !line.contains(['.', ':', '/']))
}

pub fn url(line: &str) -> Row<'_> {
    Row { cells: vec![("url".into(), line.into())], ..Row::default() }
}

/// A line is `from [key=value…] to [status[!]] [Condition=value…]`.
pub fn redirect(line: &str) -> Row<'_> {
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
    let from = words.next().unwrap_or_default();
    let (mut to, mut status, mut conditions) = ("", "", "");
    for word in words {
        match word.trim_end_matches('!') {
            _ if to.is_empty() && (word.starts_with('/') || is_url(word)) => to = word,
            number if number.parse::<u16>().is_ok() => status = number,
            _ => conditions = word,
        }
    }
    let cells = [("from", from), ("to", to), ("HTTP status", status), ("conditions", conditions)];
    Row { cells: cells.map(|(name, cell)| (name.into(), cell.into())).into(), ..Row::default() }
}
