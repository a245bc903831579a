//! JSON Lines, or documents that hold a list of links. Neither is ever in memory as a whole.

mod flat;
mod object;
mod paging;
mod pending;
mod position;
mod visitor;

use std::io::BufRead;

use anyhow::{Result, anyhow};
use serde::de::DeserializeSeed;

use super::lines::{Lines, is_filler};
use super::{ReadEvent, Sink};
use crate::import::columns::is_destination;
use flat::Object;
use object::RowBuilder;
use paging::Paging;
use pending::PendingObjects;
use position::{Position, PositionReader};
use visitor::{LinkVisitor, is_container};

pub fn starts(head: &[u8]) -> bool {
    match head.trim_ascii_start() {
        [b'[', rest @ ..] => {
            matches!(rest.trim_ascii_start(), [] | [b'{' | b'[' | b']' | b'"', ..])
        }
        start => start.starts_with(b"{"),
    }
}

pub fn read(head: &[u8], input: impl BufRead, sink: Sink) -> Result<()> {
    let mut rows = RowBuilder::new(sink);
    let first_line = head.trim_ascii_start().split(|byte| b"\r\n".contains(byte)).next();
    match serde_json::from_slice::<Object>(first_line.unwrap_or_default()) {
        Ok(first) if is_row(&first) => read_lines(Lines::new(input), &mut rows),
        _ => read_documents(input, &mut rows),
    }
}

fn is_row(object: &Object) -> bool {
    object.keys().any(|key| is_destination(key))
        || !object.keys().any(|key| is_container(key)) && paging::total(object) != Some(0)
}

/// Here a broken line spoils no other.
fn read_lines(mut lines: Lines<impl BufRead>, rows: &mut RowBuilder) -> Result<()> {
    while let Some(line) = lines.next()? {
        if is_filler(line) {
            continue;
        }
        let flow = match serde_json::from_slice(line.trim_ascii_end()) {
            Ok(object) => rows.add(lines.number, object),
            Err(error) => {
                let fault = error.to_string().replace(" at line 1 ", " at ");
                rows.tell(
                    lines.number,
                    ReadEvent::Unreadable(format!("not a JSON object: {fault}")),
                )
            }
        };
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

/// Several documents in a row are the pages of an API.
fn read_documents(input: impl BufRead, rows: &mut RowBuilder) -> Result<()> {
    let position = Position::default();
    let mut parser =
        serde_json::Deserializer::from_reader(PositionReader { input, position: &position });
    let mut paging = Paging::default();
    let mut pending = PendingObjects::default();
    while parser.end().is_err() {
        let position = &position;
        let paging = &mut paging;
        let visitor =
            LinkVisitor { rows, pending: &mut pending, position, paging, is_under_key: false };
        let walked = visitor.deserialize(&mut parser);
        if pending.pass_all(rows).is_break() {
            return Ok(());
        }
        walked.map_err(|error| anyhow!("bad JSON: {error}"))?;
    }
    if let Some(note) = paging.shortfall(rows.count) {
        let _ = rows.tell(1, ReadEvent::Note(note));
    }
    Ok(())
}
