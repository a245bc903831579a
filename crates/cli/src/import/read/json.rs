//! JSON. Lines and top-level arrays are streamed, and an API's page is read whole.

use std::fmt;
use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, anyhow};
use serde::de::{Deserializer, Error, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Sink;
use super::counted::Position;
use super::object::{Object, cell, entries, flatten, parts};
use super::paging::Paging;
use crate::import::entry::{ImportAction, Origin};
use crate::import::layout::{ColumnFlags, Row};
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
        let is_pair = |(key, url): &(String, &RawValue)| {
            !self.flags.is_destination(key) && is_url(&cell(url))
        };
        let object = Some(value).filter(|_| self.paging.links == 0).and_then(entries);
        let Some(map) = object.filter(|object| object.iter().all(is_pair)) else {
            return self.take(value, &[], 0);
        };
        map.iter().try_for_each(|(short, url)| {
            let cells = vec![("short url".into(), short.into()), ("url".into(), cell(url))];
            self.add(Ok(Row { cells, is_json: true, ..Row::default() }))
        })
    }

    /// A link, or a page of them.
    fn take(&mut self, value: &RawValue, page_keys: &[String], depth: usize) -> Result<()> {
        self.position.start_part();
        let Some(object) = entries(value) else {
            return self.add(Err(ImportAction::Refuse("this is not a JSON object".into())));
        };
        let container = self.container(&object).filter(|_| depth < MAX_PAGE_DEPTH);
        let (inner, own): (Object, Object) =
            object.into_iter().partition(|(key, _)| Some(&**key) == container);
        let mut cells = Vec::new();
        own.into_iter().for_each(|(key, value)| flatten(key, value, &mut cells));
        if container.is_none() && !Paging::says_none(&cells) {
            return self.add(Ok(Row { cells, page_keys, is_json: true, ..Row::default() }));
        }
        self.paging.add_page(&cells, depth == 0);
        let keys = Vec::from_iter(cells.into_iter().map(|(key, _)| key.into_owned()));
        let mut parts = inner.into_iter().flat_map(|(_, value)| parts(value));
        parts.try_for_each(|part| self.take(part, &keys, depth + 1))
    }

    /// An API's answer is often one long line, so its links are counted instead.
    fn add(&mut self, row: Result<Row, ImportAction>) -> Result<()> {
        self.paging.links += 1;
        (self.sink)(Origin::Item(self.paging.links), row)
    }

    /// The key that holds the links, if this is a page. A page may give its own URL, but has no code.
    fn container(&self, object: &Object) -> Option<&'static str> {
        let value_of = |name| object.iter().find(|(key, _)| key == name).map(|(_, value)| *value);
        let (name, value) =
            CONTAINERS.into_iter().find_map(|name| Some((name, value_of(name)?)))?;
        let has_url = object.iter().any(|(key, _)| self.flags.is_destination(key));
        let has_code = |object: &Object| object.iter().any(|(key, _)| self.flags.names_a_link(key));
        let holds_codes = || parts(value).into_iter().filter_map(entries).any(|it| has_code(&it));
        (!has_url || !has_code(object) && holds_codes()).then_some(name)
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
