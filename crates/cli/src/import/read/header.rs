//! Finds a table's header, or names the columns of one that has none.

use super::HEAD_BYTES;
use super::table::{Table, records};
use crate::import::layout::{CLOUDFLARE_COLUMNS, ColumnFlags};
use crate::import::values::{flag, is_url};
use crate::links::link::ShortLink;

/// Titles above a header are skipped up to this row.
pub const SAMPLED_ROWS: usize = 30;

/// The first rows, as they would be with one separator.
pub struct Sample {
    separator: u8,
    rows: Vec<Vec<String>>,
}

impl Sample {
    pub fn of(head: &[u8], separator: u8) -> Self {
        let mut rows = Vec::new();
        // Nothing can fail in so few bytes of memory.
        let _ = records(head, separator, |_, record| {
            rows.push(record.iter().map(|cell| String::from_utf8_lossy(cell).into()).collect());
            Ok(())
        });
        // The last one may go on after the head.
        rows.pop_if(|_| head.len() == HEAD_BYTES);
        rows.truncate(SAMPLED_ROWS);
        Self { separator, rows }
    }

    /// A cell with a URL makes a row one of data, or of an export's details.
    pub fn under_known_header(&self, flags: &ColumnFlags) -> Option<Table> {
        let is_header = |row: &Vec<String>| {
            row.len() > 1 && !has_url(row) && row.iter().any(|name| flags.is_destination(name))
        };
        self.rows.iter().position(is_header).map(|place| self.under(place))
    }

    /// One whose header names no destination, or that has none.
    pub fn other_table(&self, flags: &ColumnFlags) -> Option<Table> {
        let data = Vec::from_iter(self.rows.iter().filter(|row| has_url(row)));
        let divides = |row: &&Vec<String>| row.len() > 1 && row.iter().any(|cell| is_url(cell));
        let width =
            data.iter().map(|row| filled(row)).max().filter(|_| data.iter().all(divides))?;
        let above = self.rows.iter().position(|row| filled(row) >= width.max(2) || has_url(row))?;
        // A name where the rows have their URLs makes it a header.
        let place = data[0].iter().position(|cell| is_url(cell))?;
        if self.rows[above].get(place).is_some_and(|cell| !cell.contains(['.', ':', '/'])) {
            return Some(self.under(above));
        }
        // One URL with a comma in it is no table.
        if data.len() == 1 && width > 1 && self.separator != b'\t' && !has_url(&data[0][1..]) {
            return None;
        }
        let column = |place| {
            Vec::from_iter(data.iter().map(|row| row.get(place).map_or("", String::as_str).trim()))
        };
        let names = match obvious_names(&Vec::from_iter((0..width).map(column))) {
            Some(names) if !flags.names_a_number() => names.iter().map(|&it| it.into()).collect(),
            _ => (1..=width).map(|number| number.to_string()).collect(),
        };
        Some(Table { separator: self.separator, above, names, has_header: false, is_padded: false })
    }

    /// A column without a name gets its number.
    fn under(&self, place: usize) -> Table {
        let (separator, header) = (self.separator, &self.rows[place]);
        let is_padded = header[1..].iter().all(|name| name.starts_with(' '));
        let table =
            Table { separator, above: place + 1, names: Vec::new(), has_header: true, is_padded };
        let names = table.unpadded(header.iter().map(String::as_str).collect());
        let numbered = names.iter().map(|name| name.trim()).zip(1_usize..);
        let names = numbered
            .map(|(name, number)| if name.is_empty() { number.to_string() } else { name.into() });
        Table { names: names.collect(), ..table }
    }
}

fn has_url(cells: &[String]) -> bool {
    cells.iter().any(|cell| cell.contains("://")) && !cells[0].starts_with("# ")
}

/// Without the empty cells at its end.
fn filled(row: &[String]) -> usize {
    row.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
}

/// `None` if the cells leave any doubt.
fn obvious_names(columns: &[Vec<&str>]) -> Option<&'static [&'static str]> {
    let are_urls = |column: &[&str]| column.iter().all(|cell| is_url(cell));
    let is_status = |cell: &&str| ["", "301", "302", "307", "308"].contains(cell);
    let is_switch = |cell: &&str| cell.is_empty() || flag(cell).is_ok();
    match columns {
        [_] => Some(&["url"]),
        [left, right] => {
            (are_urls(right) && is_short_beside(left, right)).then_some(&["short url", "url"])
        }
        [_, urls, statuses, switches @ ..] if switches.len() <= 4 => {
            let fits = are_urls(urls)
                && statuses.iter().all(is_status)
                && switches.iter().flatten().all(is_switch);
            (fits && statuses.iter().any(|it| !it.is_empty())).then_some(&CLOUDFLARE_COLUMNS)
        }
        _ => None,
    }
}

/// Short links have one host. If the others have one too, only a shortener's codes can tell.
fn is_short_beside(column: &[&str], other: &[&str]) -> bool {
    let host = |cell: &str| ShortLink::split(cell).host.to_lowercase();
    let has_one_host = |column: &[&str]| column.iter().all(|cell| host(cell) == host(column[0]));
    let is_minted = |cell: &&str| {
        let path = ShortLink::split(cell).path();
        !path.contains(['/', '.', '-'])
            && path.contains(|it: char| it.is_uppercase() || it.is_numeric())
    };
    !column.iter().any(|cell| is_url(cell))
        || has_one_host(column)
            && (!has_one_host(other)
                || column.iter().any(is_minted) && !other.iter().any(is_minted))
}
