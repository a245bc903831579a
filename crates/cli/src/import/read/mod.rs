//! From a file to rows of named cells, whatever its format.

mod counted;
mod header;
mod json;
mod lines;
mod object;
mod paging;
mod shape;
mod table;

use std::io::{BufReader, Cursor, Read};

use anyhow::Result;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::entry::Reason;
use super::layout::{ColumnFlags, NamedText, Row};
use shape::Shape;

/// A file is recognised by this much of its start.
const HEAD_BYTES: usize = 64 * 1024;
const NOT_UTF8: &str = "the text is not UTF-8: save the file as UTF-8";

pub enum Event<'a> {
    Row(Row<'a>),
    Unreadable(Reason),
    Note(String),
}

/// Takes what was found on a line. Line 0 is the file as a whole.
pub type Sink<'s> = &'s mut dyn FnMut(u64, Event) -> Result<()>;

pub fn read(file: impl Read, flags: &ColumnFlags, sink: Sink) -> Result<()> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    let shape = Shape::of(&head, flags)?;
    let whole = BufReader::with_capacity(HEAD_BYTES, Cursor::new(&head).chain(text));
    match shape {
        Shape::Empty => sink(0, Event::Note("the file is empty".into())),
        Shape::Json => json::read(&head, whole, flags, sink),
        Shape::Table(table) => table.read(whole, sink),
        Shape::Urls => lines::read_urls(whole, flags, sink),
        Shape::Redirects => lines::read_redirects(whole, sink),
    }
}
