//! A JSON object as cells. Values stay as they are written, so that a code like 1e5 keeps its digits.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::import::layout::NamedText;

/// An object under a longer path stays one cell.
const MAX_PATH_BYTES: usize = 100;
/// Its keys are countries, not names of fields.
const KEPT_WHOLE: &str = "geo";

/// In order, and with any key that repeats.
pub type Object<'a> = Vec<(String, &'a RawValue)>;

pub fn entries(value: &RawValue) -> Option<Object<'_>> {
    let text = Some(value.get()).filter(|text| text.starts_with('{'))?;
    serde_json::Deserializer::from_str(text).deserialize_map(EntryVisitor).ok()
}

/// What a page has under the key of its links.
pub fn parts(container: &RawValue) -> Vec<&RawValue> {
    match entries(container) {
        // YOURLS numbers its links in an object.
        Some(object) if object.iter().all(|(key, _)| key.starts_with("link_")) => {
            object.into_iter().map(|(_, link)| link).collect()
        }
        Some(_) => vec![container],
        None => serde_json::from_str(container.get()).unwrap_or_default(),
    }
}

pub fn cell(value: &RawValue) -> Cow<'_, str> {
    match value.get() {
        "null" => "".into(),
        // Only half of a surrogate pair fails here. With its quotes, it is no URL or code.
        text if text.starts_with('"') => {
            serde_json::from_str::<String>(text).map_or(text.into(), Cow::from)
        }
        text => text.into(),
    }
}

pub fn flatten<'a>(path: String, value: &'a RawValue, cells: &mut Vec<NamedText<'a>>) {
    let is_opened = path.len() < MAX_PATH_BYTES && path != KEPT_WHOLE;
    match Some(value).filter(|_| is_opened).and_then(entries) {
        Some(object) => object
            .into_iter()
            .for_each(|(key, value)| flatten(format!("{path}.{key}"), value, cells)),
        None => cells.push((path.into(), cell(value))),
    }
}

struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = Object<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object<'de>, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
