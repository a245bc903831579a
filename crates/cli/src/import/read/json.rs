//! JSON. Lines and top-level arrays are streamed, and an API's page is read whole.

use std::fmt;
use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, anyhow};
use serde::de::{Deserializer, Error, SeqAccess, Visitor};
use serde_json::value::RawValue;
use url::Url;

use super::Sink;
use super::counted::Position;
use super::object::{Object, cell, entries, flatten, parts};
use super::paging::Paging;
use crate::import::entry::{ImportAction, Origin};
use crate::import::layout::{ColumnFlags, Row};
use crate::text::terminal::quoted;

const MOST_MEBIBYTES: usize = 64;
/// The keys under which a page has its links, the likeliest first.
const CONTAINERS: [&str; 7] =
    ["data", "shortUrls", "redirects", "links", "urls", "items", "results"];
const MOST_URLS_OF_A_LINK: usize = 10;
/// Shlink has its links under `shortUrls.data`.
const MAX_PAGE_DEPTH: usize = 2;

struct JsonReader<'a, 's> {
    flags: &'a ColumnFlags,
    position: &'a Position,
    paging: Paging,
    sink: Sink<'s>,
    /// Why the sink stopped an array.
    failure: Option<anyhow::Error>,
}

/// Several arrays or objects in a row are the pages of an API, or JSON Lines.
pub fn read(is_array: bool, input: impl BufRead, flags: &ColumnFlags, sink: Sink) -> Result<()> {
    let position = &Position::new(MOST_MEBIBYTES, "write one link a line, as with jq -c '.data[]'");
    let mut reader = JsonReader { flags, position, paging: Paging::default(), sink, failure: None };
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(position.of(input)));
    if is_array {
        while parser.end().is_err() {
            let walked = parser.deserialize_seq(&mut reader);
            walked
                .map_err(|error| reader.failure.take().unwrap_or(anyhow!("bad JSON: {error}")))?;
        }
    } else {
        for object in parser.into_iter::<Box<RawValue>>() {
            reader.take_map_or_object(&object.context("bad JSON")?)?;
        }
    }
    let note = reader.paging.shortfall().map(ImportAction::Note);
    note.map_or(Ok(()), |note| (reader.sink)(Origin::File, Err(note)))
}

impl JsonReader<'_, '_> {
    /// A whole file may be one object from short links to their URLs.
    fn take_map_or_object(&mut self, value: &RawValue) -> Result<()> {
        let leads_somewhere = |text: &str| text.starts_with('/') || Url::parse(text).is_ok();
        // One of many codes may happen to be `target`.
        let is_link = |it: &Object| {
            it.len() < MOST_URLS_OF_A_LINK
                && it.iter().any(|(key, _)| self.flags.is_destination(key))
        };
        let is_map =
            |it: &Object| !is_link(it) && it.iter().all(|(_, url)| leads_somewhere(&cell(url)));
        let object = Some(value).filter(|_| self.paging.links == 0).and_then(entries);
        let Some(map) = object.filter(is_map) else {
            return self.take(value, &[], 0);
        };
        map.iter().try_for_each(|(short, url)| {
            let cells = vec![("short url".into(), short.into()), ("url".into(), cell(url))];
            self.add(Row { cells, is_json: true, ..Row::default() })
        })
    }

    /// A link, or a page of them.
    fn take(&mut self, value: &RawValue, page_keys: &[String], depth: usize) -> Result<()> {
        self.position.start_part();
        let Some(object) = entries(value) else {
            return self.add(Row {
                cells: vec![("url".into(), cell(value))],
                is_json: true,
                ..Row::default()
            });
        };
        let container = self.container(&object).filter(|_| depth < MAX_PAGE_DEPTH);
        let (inner, own): (Object, Object) =
            object.into_iter().partition(|(key, _)| Some(&**key) == container);
        let mut cells = Vec::new();
        own.into_iter().for_each(|(key, value)| flatten(key, value, &mut cells));
        if container.is_none() && !Paging::says_none(&cells) {
            return self.add(Row { cells, page_keys, is_json: true, ..Row::default() });
        }
        for (key, _) in
            cells.iter().filter(|(_, cell)| cell.starts_with('[') && cell.contains("://"))
        {
            (self.sink)(
                Origin::File,
                Err(ImportAction::Note(format!("ignoring the list {}", quoted(key)))),
            )?;
        }
        self.paging.add_page(&cells, depth == 0);
        let keys = Vec::from_iter(cells.into_iter().map(|(key, _)| key.into_owned()));
        let mut parts = inner.into_iter().flat_map(|(_, value)| parts(value));
        parts.try_for_each(|part| self.take(part, &keys, depth + 1))
    }

    /// An API's answer is often one long line, so its links are counted instead.
    fn add(&mut self, row: Row) -> Result<()> {
        self.paging.links += 1;
        (self.sink)(Origin::Item(self.paging.links), Ok(row))
    }

    /// The key that holds the links, if this is a page. A page may give its own URL, but has no code.
    fn container(&self, object: &Object) -> Option<&'static str> {
        let value_of = |name| object.iter().find(|(key, _)| key == name).map(|(_, value)| *value);
        let present = CONTAINERS.into_iter().filter_map(|name| Some((name, value_of(name)?)));
        let present = present.filter(|(_, value)| value.get().starts_with(['[', '{', 'n']));
        let (name, value) =
            present.min_by_key(|(_, it)| (parts(it).is_empty(), !it.get().starts_with('[')))?;
        let has_url = object.iter().any(|(key, _)| self.flags.is_destination(key));
        let has_code = |object: &Object| object.iter().any(|(key, _)| self.flags.names_a_link(key));
        let holds_codes = || parts(value).into_iter().filter_map(entries).any(|it| has_code(&it));
        let is_page = match (has_url, has_code(object)) {
            (false, has_code) => !has_code || !parts(value).is_empty(),
            (true, has_code) => !has_code && holds_codes(),
        };
        is_page.then_some(name)
    }
}

impl<'de> Visitor<'de> for &mut JsonReader<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array of links")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            if let Err(failure) = self.take(&item, &[], 0) {
                self.failure = Some(failure);
                return Err(Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
