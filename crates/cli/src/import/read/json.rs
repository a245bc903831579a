//! JSON Lines, or documents that hold a list of links. Neither is ever in memory as a whole.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;

use anyhow::{Result, anyhow};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::lines::{Lines, is_filler};
use super::{Found, MAX_ROW_BYTES, Sink};
use crate::import::cells::Cells;
use crate::import::columns::{Columns, Field};

/// The keys under which an API's answer holds its links.
const CONTAINERS: [&str; 5] = ["data", "links", "urls", "shortUrls", "items"];

/// What Shlink's API keeps one level down, and the name that it gets here.
const NESTED: [(&str, &str, &str); 4] = [
    ("meta", "validSince", "validSince"),
    ("meta", "validUntil", "validUntil"),
    ("meta", "maxVisits", "maxVisits"),
    ("visitsSummary", "total", "visits"),
];

type Object = Map<String, Value>;

pub fn starts(head: &[u8]) -> bool {
    match head.trim_ascii_start() {
        [b'[', rest @ ..] => {
            matches!(rest.trim_ascii_start(), [] | [b'{' | b'[' | b']' | b'"', ..])
        }
        start => start.starts_with(b"{"),
    }
}

pub fn read(head: &[u8], input: impl BufRead, sink: Sink) -> Result<()> {
    let mut rows = Rows { sink, columns: Columns::new(Vec::new()), count: 0 };
    let first_line = head.trim_ascii_start().split(|byte| b"\r\n".contains(byte)).next();
    let first = serde_json::from_slice::<Object>(first_line.unwrap_or_default());
    match first {
        Ok(first) if is_link(&first) || !CONTAINERS.iter().any(|key| first.contains_key(*key)) => {
            read_lines(Lines::new(input), &mut rows)
        }
        _ => read_documents(input, &mut rows),
    }
}

fn is_link(object: &Object) -> bool {
    Columns::new(object.keys().cloned().collect()).place(Field::Url).is_some()
}

/// Here a broken line spoils no other.
fn read_lines(mut lines: Lines<impl BufRead>, rows: &mut Rows) -> Result<()> {
    while let Some(line) = lines.next()? {
        if is_filler(line) {
            continue;
        }
        let flow = match serde_json::from_slice(line.trim_ascii_end()) {
            Ok(object) => rows.add(lines.number, object),
            Err(error) => {
                let fault = error.to_string().replace(" at line 1 ", " at ");
                (rows.sink)(lines.number, Found::Unreadable(format!("not a JSON object: {fault}")))
            }
        };
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

/// Several documents in a row are the pages of an API.
fn read_documents(input: impl BufRead, rows: &mut Rows) -> Result<()> {
    let position = Position::default();
    let mut parser = serde_json::Deserializer::from_reader(Tracked { input, position: &position });
    let mut total = 0;
    while parser.end().is_err() {
        let walk = Walk { rows, position: &position, total: &mut total };
        walk.deserialize(&mut parser).map_err(|error| anyhow!("bad JSON: {error}"))?;
    }
    if total > rows.count {
        let note =
            format!("the file holds {} of {total} links: fetch the other pages too", rows.count);
        let _ = (rows.sink)(1, Found::Note(note));
    }
    Ok(())
}

struct Rows<'s> {
    sink: Sink<'s>,
    /// Those of the last object, which the next one most likely shares.
    columns: Columns,
    count: u64,
}

impl Rows<'_> {
    fn add(&mut self, line: u64, mut object: Object) -> ControlFlow<()> {
        for (outer, inner, name) in NESTED {
            if let Some(value) = object.get(outer).and_then(|group| group.get(inner)).cloned() {
                object.entry(name).or_insert(value);
            }
        }
        if !object.keys().eq(self.columns.names()) {
            self.columns = Columns::new(object.keys().cloned().collect());
        }
        let as_text = |value| match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        let values: Vec<String> = object.into_values().map(as_text).collect();
        self.count += 1;
        (self.sink)(
            line,
            Found::Row(Cells { columns: &self.columns, values: &values, is_csv: false }),
        )
    }
}

/// Descends through arrays and containers, and takes any other object for a link.
struct Walk<'a, 's> {
    rows: &'a mut Rows<'s>,
    position: &'a Position,
    /// How many links the API says there are.
    total: &'a mut u64,
}

impl<'s> Walk<'_, 's> {
    fn inner(&mut self) -> Walk<'_, 's> {
        Walk { rows: self.rows, position: self.position, total: self.total }
    }

    fn add<E: Error>(self, line: u64, object: Object) -> Result<(), E> {
        self.position.row_bytes.set(0);
        self.rows.add(line, object).continue_value().ok_or_else(|| E::custom("stopped"))
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a link or a list of links")
    }

    fn visit_str<E: Error>(self, url: &str) -> Result<(), E> {
        let line = self.position.line();
        self.add(line, Object::from_iter([("url".into(), url.into())]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self.inner())?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        let line = self.position.line();
        let mut object = Object::new();
        let mut is_container = false;
        while let Some(key) = entries.next_key::<String>()? {
            if CONTAINERS.contains(&key.as_str()) && !is_link(&object) {
                is_container = true;
                entries.next_value_seed(self.inner())?;
            } else {
                object.insert(key, entries.next_value()?);
            }
        }
        if !is_container || is_link(&object) {
            return self.add(line, object);
        }
        *self.total = object.get("total").and_then(Value::as_u64).unwrap_or(*self.total);
        Ok(())
    }
}

#[derive(Default)]
struct Position {
    line_ends: Cell<u64>,
    row_bytes: Cell<usize>,
}

impl Position {
    fn line(&self) -> u64 {
        self.line_ends.get() + 1
    }
}

/// The parser reads a byte at a time, so what has passed here is where it stands.
struct Tracked<'a, R> {
    input: R,
    position: &'a Position,
}

impl<R: Read> Read for Tracked<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Position { line_ends, row_bytes } = self.position;
        if row_bytes.get() > MAX_ROW_BYTES {
            let fault = format!(
                "no link ends within 1 MiB; links belong in an array, or under one of {CONTAINERS:?}"
            );
            return Err(io::Error::other(fault));
        }
        let length = self.input.read(buffer)?;
        let newlines = buffer[..length].iter().filter(|&&byte| byte == b'\n').count();
        line_ends.update(|count| count + newlines as u64);
        row_bytes.update(|count| count + length);
        Ok(length)
    }
}
