//! One URL a line.

use std::io::BufRead;

use anyhow::{Result, bail, ensure};

use super::lines::{Lines, is_filler};
use super::{HEAD_LINES, NOT_UTF8, ReadEvent, Sink};
use crate::import::cells::Cells;
use crate::import::columns::{Columns, URL_NAMES, is_destination};
use crate::text::terminal::quoted;

/// Makes sure that a file without a known header is a list. The rows of a table, taken for URLs,
/// would make links that lead nowhere.
pub fn confirm(head: &[u8]) -> Result<()> {
    let head = String::from_utf8_lossy(head);
    let lines = head.split(['\n', '\r']).map(str::trim);
    let lines: Vec<&str> = lines.filter(|line| !is_ignored(line)).take(HEAD_LINES).collect();
    let urls: Vec<&str> = lines.iter().copied().filter(|line| line.contains("://")).collect();

    let divides = |separator: char| {
        let cuts = |line: &&str| line.contains(separator) && unquoted(line) == *line;
        let has_header = lines.first().is_some_and(|first| !first.contains("://") && cuts(first));
        urls.iter().all(cuts) && (urls.len() > 1 || has_header || separator == '\t')
    };
    let starts_with_url = |line: &&str| url::Url::parse(&unquoted(line)).is_ok();
    let is_bare_header = matches!(lines[..], [only] if is_destination(only));
    if !is_bare_header && !lines.iter().any(starts_with_url)
        || !urls.is_empty() && [',', ';', '\t'].into_iter().any(divides)
    {
        let has_url_in_later_cell = |line: &&str| {
            line.split([',', ';', '\t', '|']).skip(1).any(|cell| cell.contains("://"))
        };
        let or_list = if urls.iter().any(has_url_in_later_cell) {
            ", and with \"code\" or \"short url\" to keep its codes"
        } else {
            "; if each line is one URL with its https://, pass --list"
        };
        bail!(
            "no column of destinations in {}: a table needs a header with {URL_NAMES}{or_list}",
            quoted(lines.first().unwrap_or(&""))
        );
    }
    Ok(())
}

pub fn read(mut lines: Lines<impl BufRead>, sink: Sink) -> Result<()> {
    let columns = Columns::new(vec!["url".into()]);
    let mut has_begun = false;
    let mut has_header = false;
    while let Some(line) = lines.next()? {
        let values;
        let found = match str::from_utf8(line).map(str::trim) {
            Err(_) => ReadEvent::Unreadable(NOT_UTF8.into()),
            Ok(line) if is_ignored(line) => continue,
            Ok(line) if !has_begun && is_heading(line) => {
                has_header |= is_destination(line);
                ReadEvent::Note(format!("taking {} for a heading", quoted(line)))
            }
            Ok(line) => {
                has_begun = true;
                values = [unquoted(line)];
                ReadEvent::Row(Cells { columns: &columns, values: &values, is_csv: false })
            }
        };
        if sink(lines.number, found).is_break() {
            return Ok(());
        }
    }
    ensure!(has_begun || has_header, "the file holds no URL");
    Ok(())
}

fn is_ignored(line: &str) -> bool {
    is_filler(line.as_bytes()) || line.starts_with('#')
}

/// Words, and nothing that could be meant as a URL.
fn is_heading(line: &str) -> bool {
    !line.contains("://") && (line.contains(' ') || !line.contains(['.', ':', '/']))
}

/// A spreadsheet quotes a URL that holds a comma, even in a file of one column.
fn unquoted(line: &str) -> String {
    let inner = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match inner.filter(|inner| !inner.replace("\"\"", "").contains('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => line.to_owned(),
    }
}
