//! Files with one link a line: a list of URLs, and the `_redirects` of Netlify and Cloudflare Pages.

use std::io::BufRead;

use anyhow::{Result, ensure};

use super::table::records;
use super::{Event, NOT_UTF8, Row, Sink};
use crate::import::layout::ColumnFlags;
use crate::import::values::is_url;
use crate::text::terminal::quoted;

/// With it a line is one cell, which a spreadsheet puts in quotes if it holds a comma.
const NO_SEPARATOR: u8 = 0;

pub fn is_comment(line: &str) -> bool {
    line.is_empty() || line.starts_with('#')
}

fn each_line(input: impl BufRead, sink: Sink, mut parse: impl FnMut(&str) -> Event) -> Result<()> {
    records(input, NO_SEPARATOR, |[line, last], record| {
        let event = match str::from_utf8(record.as_slice()).map(str::trim) {
            _ if line < last => {
                Event::Unreadable(format!("a stray quote joins lines {line} to {last}"))
            }
            Ok(text) if is_comment(text) => return Ok(()),
            Ok(text) if record.len() == 1 => parse(text),
            _ => Event::Unreadable(NOT_UTF8.into()),
        };
        sink(line, event)
    })
}

pub fn read_urls(input: impl BufRead, flags: &ColumnFlags, sink: Sink) -> Result<()> {
    let (mut has_begun, mut has_header) = (false, false);
    each_line(input, sink, |line| {
        has_begun |= !is_heading(line);
        if !has_begun {
            has_header |= flags.is_destination(line);
            return Event::Note(format!("taking {} for a heading", quoted(line)));
        }
        Event::Row(Row { cells: vec![("url".into(), line.into())], ..Row::default() })
    })?;
    ensure!(has_begun || has_header, "the file holds no URL");
    Ok(())
}

/// Words, and nothing that could be meant as a URL.
fn is_heading(line: &str) -> bool {
    !is_url(line) && (line.contains(' ') || !line.contains(['.', ':', '/']))
}

/// A line is `from [key=value…] to [status[!]] [Condition=value…]`.
pub fn read_redirects(input: impl BufRead, sink: Sink) -> Result<()> {
    each_line(input, sink, |line| {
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
        let cells =
            [("from", from), ("to", to), ("HTTP status", status), ("conditions", conditions)];
        Event::Row(Row {
            cells: cells.map(|(name, cell)| (name.into(), cell.into())).into(),
            ..Row::default()
        })
    })
}
