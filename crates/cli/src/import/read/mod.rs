//! From a file to rows of named cells. Its start tells what kind of file it is.

mod counted;
mod header;
mod json;
mod lines;
mod object;
mod paging;
mod table;

use std::io::{BufReader, Cursor, Read};

use anyhow::{Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::entry::{ImportAction, Origin};
use super::layout::{ColumnFlags, Row};
use super::values::is_url;
use header::{SAMPLED_ROWS, Sample};

const HEAD_BYTES: usize = 64 * 1024;
/// A comma is the likeliest to stand inside a URL, so it is tried last.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// The starts of a ZIP file, a gzip file and an old Excel workbook.
const PACKED: [&[u8]; 3] = [b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf"];
const NOT_UTF8: &str = "the text is not UTF-8: save the file as UTF-8";

/// Takes a row, or what there is to say in its place.
pub type Sink<'s> = &'s mut dyn FnMut(Origin, Result<Row, ImportAction>) -> Result<()>;

pub fn read(file: impl Read, flags: &ColumnFlags, sink: Sink) -> Result<()> {
    let mut rest = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut head = Vec::new();
    rest.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    let whole = BufReader::with_capacity(HEAD_BYTES, Cursor::new(&head).chain(rest));
    let text = String::from_utf8_lossy(&head);
    let samples = SEPARATORS.map(|separator| Sample::of(&head, separator));
    let tables = samples.iter().filter_map(|sample| sample.under_known_header(flags));
    match tables.min_by_key(|table| table.above) {
        _ if PACKED.iter().any(|start| head.starts_with(start)) => {
            bail!("this is a workbook or an archive: save it as CSV, or unpack it")
        }
        _ if flags.list => lines::read(whole, lines::url, sink),
        _ if starts_json(&text) => {
            json::read(text.trim_start().starts_with('['), whole, flags, sink)
        }
        // A title further down may hold anything.
        Some(table) if table.above == 1 && !table.is_padded => table.read(whole, sink),
        _ if text.lines().any(starts_sql) => {
            bail!("this is SQL: export the table of links as CSV with a header instead")
        }
        Some(table) => table.read(whole, sink),
        None if text.lines().any(starts_json) => bail!("there is text before the JSON: remove it"),
        None if are_redirects(&text) => lines::read(whole, lines::redirect, sink),
        None if !text.contains("://")
            && !text.lines().all(|it| it.trim().is_empty() || flags.is_destination(it)) =>
        {
            bail!("it has neither a whole header nor a URL in its first 64 KiB")
        }
        None => match samples.iter().find_map(|sample| sample.other_table(flags)) {
            Some(table) => table.read(whole, sink),
            None => lines::read(whole, lines::url, sink),
        },
    }
}

fn starts_json(text: &str) -> bool {
    match text.trim_start().strip_prefix('[') {
        Some(rest) => rest.trim().is_empty() || rest.trim_start().starts_with(['{', '[', ']', '"']),
        None => text.trim_start().starts_with('{'),
    }
}

fn starts_sql(line: &str) -> bool {
    ["CREATE TABLE ", "INSERT INTO "].iter().any(|start| line.to_uppercase().starts_with(start))
}

/// Each line has a path or a URL and then a space, and one has a path.
fn are_redirects(text: &str) -> bool {
    let rules = text
        .split(['\r', '\n'])
        .map(str::trim)
        .filter(|line| !lines::is_comment(line))
        .take(SAMPLED_ROWS);
    let sources =
        Vec::from_iter(rules.map(|line| line.split_once([' ', '\t']).unwrap_or_default().0));
    sources.iter().any(|from| from.starts_with('/'))
        && sources
            .iter()
            .all(|from| (from.starts_with('/') || is_url(from)) && !from.ends_with([',', ';']))
}
