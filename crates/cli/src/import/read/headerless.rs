//! A table without a header, of short links or codes and their destinations.

use shorten_core::key::code;

use super::csv::cells_of;
use super::lines::{Lines, is_filler};
use super::table::{Header, SEPARATORS};
use super::{HEAD_BYTES, HEAD_LINES};
use crate::import::columns::Columns;
use crate::links::link::ShortLink;

/// The header that the table lacks, and a note that says so. There is none for a table with more
/// columns: any of them might restrict a link.
pub fn guess(head: &[u8]) -> Option<(Header, String)> {
    SEPARATORS.iter().find_map(|&separator| {
        let (line, [left, right]) = sample(head, separator)?;
        let (short, names) = match (is_short(&left, &right), is_short(&right, &left)) {
            // Both are whole URLs, and it is the second that looks like a shortener's work.
            (true, true) if looks_minted(&right) && !looks_minted(&left) => return None,
            (true, _) => ("first", ["short url", "url"]),
            (false, true) if is_second_short(&left, &right) => ("second", ["url", "short url"]),
            _ => return None,
        };
        let columns = Columns::new(names.map(String::from).into());
        let note = format!("there is no header, so the {short} column is taken for the short link");
        Some((Header { line, separator, columns }, note))
    })
}

/// How many lines stand above the rows, and the first cells of both columns.
fn sample(head: &[u8], separator: u8) -> Option<(u64, [Vec<String>; 2])> {
    let whole_lines = if head.len() < HEAD_BYTES as usize {
        head
    } else {
        &head[..memchr::memrchr2(b'\n', b'\r', head)?]
    };
    let mut lines = Lines::new(whole_lines);
    let mut above = 0;
    let mut left = Vec::new();
    let mut right = Vec::new();
    while left.len() < HEAD_LINES
        && let Some(line) = lines.next().ok()?
    {
        let cells = if is_filler(line) { Vec::new() } else { cells_of(line, separator)? };
        let filled: Vec<&str> = cells.iter().map(|cell| cell.trim()).collect();
        let length = filled.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        match filled[..length] {
            [] => {}
            [title] if left.is_empty() && !title.contains("://") => above = lines.number,
            [one, other] => {
                left.push(one.to_owned());
                right.push(other.to_owned());
            }
            _ => return None,
        }
    }
    (!left.is_empty()).then_some((above, [left, right]))
}

/// Whether `column` has codes, or short links of one host, and `other` has URLs.
fn is_short(column: &[String], other: &[String]) -> bool {
    let host = ShortLink::split(&column[0]).host;
    let fits = |cell: &String| {
        could_be_short(cell) && ShortLink::split(cell).host.eq_ignore_ascii_case(host)
    };
    column.iter().all(fits) && other.iter().all(|cell| cell.contains("://"))
}

/// A word after a URL may be its title, and short links may be of several hosts.
fn is_second_short(left: &[String], right: &[String]) -> bool {
    right.iter().all(|cell| cell.contains("://"))
        && (looks_minted(right) && !looks_minted(left)
            || !left.iter().any(|cell| could_be_short(cell)))
}

fn could_be_short(cell: &str) -> bool {
    code::is_valid(ShortLink::split(cell).code.as_bytes()) && !cell.contains(['?', '#'])
}

fn looks_minted(column: &[String]) -> bool {
    let is_odd = |cell: &&String| {
        let code = ShortLink::split(cell).code;
        code.chars().skip(1).any(char::is_uppercase) || code.contains(char::is_numeric)
    };
    column.iter().filter(is_odd).count() * 2 > column.len()
}
