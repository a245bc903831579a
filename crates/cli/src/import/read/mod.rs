//! Recognises a file by its start and streams its rows.

mod csv;
mod headerless;
mod json;
mod lines;
mod list;
mod table;

use std::io::{BufReader, Cursor, Read};
use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cells::{Cells, Reason};
use lines::Lines;

const HEAD_BYTES: u64 = 64 * 1024;
/// Titles and export details above a header are skipped up to this line.
const HEAD_LINES: usize = 30;
const MAX_ROW_BYTES: usize = 1024 * 1024;
const NOT_UTF8: &str = "the text is not UTF-8: save the file as UTF-8";

pub enum ReadEvent<'a> {
    Row(Cells<'a>),
    Unreadable(Reason),
    Note(String),
}

/// Takes what was found on a line, and says whether to go on.
pub type Sink<'s> = &'s mut dyn FnMut(u64, ReadEvent) -> ControlFlow<()>;

pub fn read(input: impl Read, is_list: bool, sink: Sink) -> Result<()> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    if head.trim_ascii().is_empty() && head.len() < HEAD_BYTES as usize {
        let _ = sink(1, ReadEvent::Note("the file is empty".into()));
        return Ok(());
    }
    let is_packed = head.starts_with(b"PK\x03\x04") || head.starts_with(b"\x1f\x8b");
    ensure!(!is_packed, "this is a workbook or an archive: save it as CSV, or unpack it");

    let whole = BufReader::with_capacity(HEAD_BYTES as usize, Cursor::new(&head).chain(text));
    if is_list {
        return list::read(Lines::new(whole), sink);
    }
    if json::starts(&head) {
        return json::read(&head, whole, sink);
    }
    if let Some(header) = table::find_header(&head)? {
        return table::read(&header, Lines::new(whole), sink);
    }
    let opens_json =
        |line: &[u8]| line.starts_with(b"{") || line.starts_with(b"[") && json::starts(line);
    if let Some(index) = head.split(|&byte| byte == b'\n').position(opens_json) {
        bail!("the JSON starts only on line {}: remove the text around it", index + 1);
    }
    if let Some((header, note)) = headerless::guess(&head) {
        let _ = sink(header.line + 1, ReadEvent::Note(note));
        return table::read(&header, Lines::new(whole), sink);
    }
    list::confirm(&head)?;
    list::read(Lines::new(whole), sink)
}
