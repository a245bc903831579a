//! Descends through arrays and containers, and takes any other object for a link.

use std::fmt;

use serde::Serialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Unexpected, Visitor};
use serde_json::value::{RawValue, to_raw_value};

use super::flat::Object;
use super::object::RowBuilder;
use super::paging::{self, Paging};
use super::pending::{ObjectRole, PendingObjects};
use super::position::Position;
use crate::import::columns::{is_destination, names_a_link};

/// Whether an API's answer holds its links under `key`.
pub fn is_container(key: &str) -> bool {
    ["data", "links", "urls", "shortUrls", "items"].contains(&key)
}

/// YOURLS lists its links in an object, as `link_1`, `link_2` and so on.
fn is_numbered_link(key: &str) -> bool {
    key.strip_prefix("link_").is_some_and(|number| number.parse::<u64>().is_ok())
}

pub struct LinkVisitor<'a, 's> {
    pub rows: &'a mut RowBuilder<'s>,
    pub pending: &'a mut PendingObjects,
    pub position: &'a Position,
    pub paging: &'a mut Paging,
    /// A link may have a key such as "data" too, before the key that shows it to be a link.
    pub is_under_key: bool,
}

/// What stood under a container's key, if it held no links after all.
type UnparsedValue = Option<Box<RawValue>>;

impl<'s> LinkVisitor<'_, 's> {
    fn inner(&mut self, is_under_key: bool) -> LinkVisitor<'_, 's> {
        LinkVisitor {
            rows: self.rows,
            pending: self.pending,
            position: self.position,
            paging: self.paging,
            is_under_key,
        }
    }

    fn add<E: Error>(
        self,
        line: u64,
        role: ObjectRole,
        object: Object,
    ) -> Result<UnparsedValue, E> {
        if !matches!(role, ObjectRole::Page) {
            self.position.end_row();
        }
        self.pending.push(line, role, object);
        let flow = self.pending.pass_excess(self.rows);
        flow.continue_value().map(|()| None).ok_or_else(|| E::custom("stopped"))
    }

    /// For an object whose URL came after `key`, under which stood the objects since `mark`.
    fn reclaim<E: Error>(
        &mut self,
        object: &mut Object,
        key: String,
        mark: usize,
    ) -> Result<ObjectRole, E> {
        let has_code = |object: &Object| object.keys().any(|key| names_a_link(key));
        let parts = self.pending.since(mark);
        // A page may give its own URL.
        if !has_code(object) && parts.as_ref().is_none_or(|it| it.iter().any(|it| has_code(it))) {
            return Ok(ObjectRole::Page);
        }
        let Some(parts) = parts else { return Ok(ObjectRole::Incomplete) };
        if !parts.is_empty() {
            object.insert(key, raw(parts)?);
            self.pending.forget_since(mark);
        }
        Ok(ObjectRole::Link)
    }

    fn return_raw<E: Error>(
        self,
        value: impl Serialize,
        kind: Unexpected,
    ) -> Result<UnparsedValue, E> {
        if self.is_under_key { raw(value).map(Some) } else { Err(E::invalid_type(kind, &self)) }
    }
}

fn raw<E: Error>(value: impl Serialize) -> Result<Box<RawValue>, E> {
    to_raw_value(&value).map_err(E::custom)
}

impl<'de> DeserializeSeed<'de> for LinkVisitor<'_, '_> {
    type Value = UnparsedValue;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<UnparsedValue, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for LinkVisitor<'_, '_> {
    type Value = UnparsedValue;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a link or a list of links")
    }

    /// Go writes an empty list as null.
    fn visit_unit<E: Error>(self) -> Result<UnparsedValue, E> {
        self.return_raw((), Unexpected::Unit).map(|_| None)
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<UnparsedValue, E> {
        self.return_raw(flag, Unexpected::Bool(flag))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<UnparsedValue, E> {
        self.return_raw(number, Unexpected::Unsigned(number))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<UnparsedValue, E> {
        if self.is_under_key {
            return raw(text).map(Some);
        }
        let line = self.position.line();
        self.add(line, ObjectRole::Link, Object::from([("url".into(), raw(text)?)]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<UnparsedValue, A::Error> {
        self.paging.begin_page();
        while items.next_element_seed(self.inner(false))?.is_some() {}
        Ok(None)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<UnparsedValue, A::Error> {
        let line = self.position.line();
        let mark = self.pending.mark();
        let mut object = Object::new();
        let mut is_link = false;
        let mut list_key = None;
        let mut has_leftover = false;
        while let Some(key) = entries.next_key::<String>()? {
            // Laravel follows the list with "links" to its other pages.
            let is_menu = key == "links" && list_key.is_some() && object.contains_key("last_page");
            if is_link || is_menu || !is_container(&key) && !is_numbered_link(&key) {
                is_link = is_link || is_destination(&key);
                object.insert(key, entries.next_value()?);
            } else if let Some(value) = entries.next_value_seed(self.inner(is_container(&key)))? {
                has_leftover = true;
                object.insert(key, value);
            } else {
                list_key = Some(key);
            }
        }
        let role = match list_key {
            Some(key) if is_link => self.reclaim(&mut object, key, mark)?,
            Some(_) => ObjectRole::Page,
            None if is_link => ObjectRole::Link,
            None if self.is_under_key && !object.is_empty() => return raw(object).map(Some),
            // YOURLS leaves out "links" if there are none.
            None if !has_leftover && paging::total(&object) == Some(0) => ObjectRole::Page,
            None => ObjectRole::Link,
        };
        if matches!(role, ObjectRole::Page) {
            self.paging.end_page(&object);
        }
        self.add(line, role, object)
    }
}
