//! An object's values, followed by those of the objects in it under paths like `meta.maxVisits`.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::import::cells::Reason;
use crate::import::columns::{Restriction, is_field};

const MAX_DEPTH: usize = 8;
/// Each key of a nested object repeats this path.
const MAX_PATH_BYTES: usize = 256;
const MAX_BYTES_OF_ALL_PATHS: usize = 256 * 1024;

/// The values stay as they are written, so that a code that looks like a number keeps its digits.
pub type Object = BTreeMap<String, Box<RawValue>>;

#[derive(Default)]
pub struct FlatObject {
    pub names: Vec<String>,
    pub values: Vec<String>,
    pub first_nested: usize,
}

/// Paths, each with all the objects under it.
type Level<'a> = Vec<(String, Vec<&'a RawValue>)>;

impl FlatObject {
    pub fn of(object: &Object) -> Result<Self, Reason> {
        let mut flat = Self::default();
        let mut level = Level::new();
        let mut path_bytes = 0;
        for (key, value) in object {
            flat.take(key.clone(), &[value], &mut level);
        }
        flat.first_nested = flat.names.len();
        for _ in 0..MAX_DEPTH {
            for (path, objects) in std::mem::take(&mut level) {
                if path.len() > MAX_PATH_BYTES {
                    return Err(format!("an object is under keys of over {MAX_PATH_BYTES} bytes"));
                }
                for (key, values) in by_key(&objects)? {
                    let name = format!("{path}.{key}");
                    path_bytes += name.len();
                    if path_bytes > MAX_BYTES_OF_ALL_PATHS {
                        return Err("the paths of the nested keys take more than 256 KiB".into());
                    }
                    flat.take(name, &values, &mut level);
                }
            }
        }
        if level.is_empty() {
            Ok(flat)
        } else {
            Err(format!("objects are nested more than {MAX_DEPTH} deep"))
        }
    }

    /// Makes cells of the `values` of one path, and leaves the objects in them for the next level.
    fn take<'a>(&mut self, name: String, values: &[&'a RawValue], next: &mut Level<'a>) {
        let is_compound = |value: &&RawValue| value.get().starts_with(['{', '[']);
        let needs_meaning = values.len() > 1 || values.iter().any(is_compound);
        let is_field = needs_meaning && is_field(&name);
        let restriction = needs_meaning.then(|| Restriction::of(&name)).flatten();
        let mut objects = Vec::new();
        let mut cells = values.iter().filter_map(|&value| {
            let written = value.get();
            let parsed = || serde_json::from_str::<Value>(written);
            Some(match written.as_bytes() {
                b"null" => String::new(),
                // Only half of a surrogate pair fails here. With its quotes, it is no URL or code.
                [b'"', ..] => serde_json::from_str(written).unwrap_or_else(|_| written.to_owned()),
                _ if !is_compound(&value) => written.to_owned(),
                _ if is_field => parsed().map_or_else(|_| written.to_owned(), |it| it.to_string()),
                _ if restriction.is_some() => match parsed() {
                    Ok(value) if is_empty_value(&value) => "{}".into(),
                    _ => written.to_owned(),
                },
                _ => match objects_in(value) {
                    found if found.is_empty() => written.to_owned(),
                    found => {
                        objects.extend(found);
                        return None;
                    }
                },
            })
        });
        // Two cells stand for a whole array: its first, and the other that most likely restricts.
        let first = cells.next();
        let weighed = |cell: String| (restriction.is_some_and(|it| it.closes(&cell)), cell);
        let other = cells.filter(|cell| Some(cell) != first.as_ref()).map(weighed).max();
        for cell in first.into_iter().chain(other.map(|(_, cell)| cell)) {
            self.names.push(name.clone());
            self.values.push(cell);
        }
        if !objects.is_empty() {
            next.push((name, objects));
        }
    }
}

/// The objects that have keys: `value` itself, or those in its array.
fn objects_in(value: &RawValue) -> Vec<&RawValue> {
    let mut found = if value.get().starts_with('[') {
        serde_json::from_str(value.get()).unwrap_or_default()
    } else {
        vec![value]
    };
    found.retain(|it| it.get().strip_prefix('{').is_some_and(|rest| rest.trim_start() != "}"));
    found
}

fn by_key<'a>(objects: &[&'a RawValue]) -> Result<BTreeMap<String, Vec<&'a RawValue>>, Reason> {
    let mut values = BTreeMap::<String, Vec<_>>::new();
    for object in objects {
        let entries: BTreeMap<String, &RawValue> =
            serde_json::from_str(object.get()).map_err(|_| "a nested key is not text")?;
        for (key, value) in entries {
            values.entry(key).or_default().push(value);
        }
    }
    Ok(values)
}

/// Whether a restriction that is an object or a list holds nothing, or says that it is off.
fn is_empty_value(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.iter().all(is_empty_value),
        Value::Object(entries) => {
            entries.get("enabled") == Some(&Value::Bool(false))
                || entries.values().all(is_empty_value)
        }
        Value::Bool(_) | Value::Number(_) => false,
    }
}
