//! Tells from its start what kind of file it is.

use anyhow::{Result, bail, ensure};

use super::HEAD_BYTES;
use super::header::{SAMPLED_ROWS, Sample};
use super::lines::is_comment;
use super::table::Table;
use crate::import::layout::ColumnFlags;
use crate::import::values::is_url;

/// A comma is the likeliest to stand inside a URL, so it is tried last.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// Of a ZIP file, a gzip file and an old Excel workbook.
const PACKED: [&[u8]; 3] = [b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf"];

pub enum Shape {
    Empty,
    Json,
    Table(Table),
    Urls,
    Redirects,
}

impl Shape {
    pub fn of(head: &[u8], flags: &ColumnFlags) -> Result<Self> {
        if head.trim_ascii().is_empty() && head.len() < HEAD_BYTES {
            return Ok(Self::Empty);
        }
        let is_packed = PACKED.iter().any(|start| head.starts_with(start));
        ensure!(!is_packed, "this is a workbook or an archive: save it as CSV, or unpack it");
        if flags.list {
            return Ok(Self::Urls);
        }
        if starts_json(head) {
            return Ok(Self::Json);
        }
        let samples = SEPARATORS.map(|separator| Sample::of(head, separator));
        let with_header = samples.iter().filter_map(|sample| sample.under_known_header(flags));
        let text = String::from_utf8_lossy(head);
        match with_header.min_by_key(|table| table.above) {
            Some(table) if table.above == 1 && !table.is_padded => Ok(Self::Table(table)),
            _ if text.lines().any(starts_sql) => {
                bail!("this is SQL: export the table of links as CSV with a header instead")
            }
            Some(table) => Ok(Self::Table(table)),
            None if text.lines().any(|line| starts_json(line.as_bytes())) => {
                bail!("there is text before the JSON: remove the text around it")
            }
            None if are_redirects(&text) => Ok(Self::Redirects),
            None if head.len() == HEAD_BYTES && !text.contains("://") => {
                bail!("the first 64 KiB hold neither a whole header nor a URL")
            }
            None => Ok(samples
                .iter()
                .find_map(|it| it.other_table(flags))
                .map_or(Self::Urls, Self::Table)),
        }
    }
}

fn starts_json(text: &[u8]) -> bool {
    match text.trim_ascii_start() {
        [b'[', rest @ ..] => {
            matches!(rest.trim_ascii_start(), [] | [b'{' | b'[' | b']' | b'"', ..])
        }
        start => start.starts_with(b"{"),
    }
}

fn starts_sql(line: &str) -> bool {
    ["CREATE TABLE ", "INSERT INTO "].iter().any(|start| line.to_uppercase().starts_with(start))
}

/// Each line has a path or a URL and then a space, and one has a path.
fn are_redirects(text: &str) -> bool {
    let lines =
        text.split(['\r', '\n']).map(str::trim).filter(|line| !is_comment(line)).take(SAMPLED_ROWS);
    let sources =
        Vec::from_iter(lines.map(|line| line.split_once([' ', '\t']).unwrap_or_default().0));
    sources.iter().any(|from| from.starts_with('/'))
        && sources
            .iter()
            .all(|from| (from.starts_with('/') || is_url(from)) && !from.ends_with([',', ';']))
}
