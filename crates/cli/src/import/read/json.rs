//! JSON. Lines and top-level arrays are streamed, and an API's page is read whole.

use std::fmt;
use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, anyhow};
use serde::de::{Deserializer, Error, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::counted::Position;
use super::object::{Object, cell, entries, flatten, parts};
use super::paging::Paging;
use super::{Event, Row, Sink};
use crate::import::layout::ColumnFlags;
use crate::import::values::is_url;

const MOST_MEBIBYTES: usize = 64;
/// The keys under which a page has its links, the likeliest first.
const CONTAINERS: [&str; 7] =
    ["data", "shortUrls", "redirects", "links", "urls", "items", "results"];
/// Shlink has its links under `shortUrls.data`.
const MAX_PAGE_DEPTH: usize = 2;

struct JsonReader<'a, 's> {
    flags: &'a ColumnFlags,
    position: &'a Position,
    paging: Paging,
    sink: Sink<'s>,
    /// Why the sink stopped a stream.
    failure: Option<anyhow::Error>,
}

pub fn read(head: &[u8], input: impl BufRead, flags: &ColumnFlags, sink: Sink) -> Result<()> {
    let position =
        &Position::new(MOST_MEBIBYTES, "write its links one a line, as with jq -c '.data[]'");
    let mut reader = JsonReader { flags, position, paging: Paging::default(), sink, failure: None };
    let input = BufReader::new(position.of(input));
    let head = head.trim_ascii_start();
    let first_line = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
    if head.starts_with(b"[") {
        reader.read_arrays(input)?;
    } else if serde_json::from_slice::<IgnoredAny>(first_line).is_ok() {
        reader.read_lines(input)?;
    } else {
        for object in serde_json::Deserializer::from_reader(input).into_iter::<Box<RawValue>>() {
            reader.take_whole(&object.context("bad JSON")?, true)?;
        }
    }
    reader.paging.shortfall().map_or(Ok(()), |note| (reader.sink)(0, Event::Note(note)))
}

impl JsonReader<'_, '_> {
    /// Several in a row are the pages of an API.
    fn read_arrays(&mut self, input: impl BufRead) -> Result<()> {
        let mut parser = serde_json::Deserializer::from_reader(input);
        while parser.end().is_err() {
            let walked = parser.deserialize_seq(&mut *self);
            walked.map_err(|error| self.failure.take().unwrap_or(anyhow!("bad JSON: {error}")))?;
        }
        Ok(())
    }

    /// Here a broken line spoils no other.
    fn read_lines(&mut self, input: impl BufRead) -> Result<()> {
        for (index, line) in input.split(b'\n').enumerate() {
            match line?.trim_ascii() {
                [] => {}
                line => match serde_json::from_slice(line) {
                    Ok(object) => self.take_whole(object, index == 0)?,
                    Err(error) => {
                        let fault = error.to_string().replace(" at line 1 ", " at ");
                        (self.sink)(
                            self.position.line.get(),
                            Event::Unreadable(format!("bad JSON: {fault}")),
                        )?;
                    }
                },
            }
            self.position.start_part();
        }
        Ok(())
    }

    /// Takes the value that the parser has just read.
    fn take_whole(&mut self, value: &RawValue, may_be_map: bool) -> Result<()> {
        let rest = value.get();
        let mut lines =
            LineFinder { rest, line: self.position.line.get().saturating_sub(line_breaks(rest)) };
        self.position.start_part();
        let is_pair = |(key, value): &(String, &RawValue)| {
            !self.flags.is_destination(key) && is_url(&cell(value))
        };
        let Some(map) = Some(value)
            .filter(|_| may_be_map)
            .and_then(entries)
            .filter(|it| it.iter().all(is_pair))
        else {
            return self.take(value, &[], 0, &mut lines);
        };
        map.iter().try_for_each(|(short, url)| {
            let cells = vec![("short url".into(), short.into()), ("url".into(), cell(url))];
            (self.sink)(lines.of(url), Event::Row(Row { cells, is_json: true, ..Row::default() }))
        })
    }

    /// A link, or a page of them.
    fn take(
        &mut self,
        value: &RawValue,
        page_keys: &[String],
        depth: usize,
        lines: &mut LineFinder,
    ) -> Result<()> {
        let line = lines.of(value);
        let Some(object) = entries(value) else {
            return (self.sink)(line, Event::Unreadable("this is not a JSON object".into()));
        };
        let container = self.container(&object).filter(|_| depth < MAX_PAGE_DEPTH);
        let (inner, own): (Object, Object) =
            object.into_iter().partition(|(key, _)| Some(&**key) == container);
        let mut cells = Vec::new();
        own.into_iter().for_each(|(key, value)| flatten(key, value, &mut cells));
        if container.is_none() && !Paging::says_none(&cells) {
            self.paging.links += 1;
            return (self.sink)(
                line,
                Event::Row(Row { cells, page_keys, is_json: true, ..Row::default() }),
            );
        }
        self.paging.add_page(&cells, depth == 0);
        let keys = Vec::from_iter(cells.into_iter().map(|(key, _)| key.into_owned()));
        let mut parts = inner.into_iter().flat_map(|(_, value)| parts(value));
        parts.try_for_each(|part| self.take(part, &keys, depth + 1, lines))
    }

    /// The key that holds the links, if this is a page. A page may give its own URL, but has no code.
    fn container(&self, object: &Object) -> Option<&'static str> {
        let value_of = |name| object.iter().find(|(key, _)| key == name).map(|(_, value)| *value);
        let (name, value) =
            CONTAINERS.into_iter().find_map(|name| Some((name, value_of(name)?)))?;
        let has_url =
            |object: &Object| object.iter().any(|(key, _)| self.flags.is_destination(key));
        let has_code = |object: &Object| object.iter().any(|(key, _)| self.flags.names_a_link(key));
        let holds_codes = || parts(value).into_iter().filter_map(entries).any(|it| has_code(&it));
        (!has_url(object) || !has_code(object) && holds_codes()).then_some(name)
    }
}

impl<'de> Visitor<'de> for &mut JsonReader<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array of links")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            if let Err(failure) = self.take_whole(&item, false) {
                self.failure = Some(failure);
                return Err(Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

/// Finds the lines of the parts of one text, which must be asked for in order.
struct LineFinder<'a> {
    rest: &'a str,
    line: u64,
}

impl LineFinder<'_> {
    fn of(&mut self, part: &RawValue) -> u64 {
        let offset = part.get().as_ptr().addr().saturating_sub(self.rest.as_ptr().addr());
        let (passed, rest) = self.rest.split_at(offset);
        self.line += line_breaks(passed);
        self.rest = rest;
        self.line
    }
}

fn line_breaks(text: &str) -> u64 {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as u64
}
