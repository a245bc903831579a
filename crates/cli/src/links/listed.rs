//! A link as `SHORTEN.LIST` or `SHORTEN.SCAN … WITHINFO` lists it.

use redis::{Cmd, FromRedisValue, ParsingError, Value};
use serde::{Serialize, Serializer};
use shorten_core::index::{Place, SortBy};
use shorten_core::link::{Rule, Status};

use super::link::{LinkInfo, targets_as_json};
use super::namespace;

/// Whatever entries the module gave, in its order. Text that is not UTF-8 is shown as best it can
/// be.
pub struct ListedLink(Vec<(String, Value)>);

impl FromRedisValue for ListedLink {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        Vec::from_redis_value(value).map(Self)
    }
}

impl ListedLink {
    /// A link of which no more is known.
    pub fn bare(entries: &[(&str, &str)]) -> Self {
        Self(
            entries
                .iter()
                .map(|&(name, text)| (name.into(), Value::BulkString(text.into())))
                .collect(),
        )
    }

    /// Only a scan names the namespace by itself.
    pub fn in_namespace(mut self, name: &str) -> Self {
        self.0.push(("namespace".into(), Value::BulkString(name.into())));
        self
    }

    /// Empty if there is no such entry.
    pub fn text(&self, name: &str) -> String {
        match self.get(name) {
            Some(Value::BulkString(bytes)) => String::from_utf8_lossy(bytes).into(),
            _ => String::new(),
        }
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        match self.get(name)? {
            Value::Int(number) => Some(*number),
            _ => None,
        }
    }

    pub fn visits(&self) -> u64 {
        self.number("visits").unwrap_or(0).unsigned_abs()
    }

    pub fn is_retired(&self) -> bool {
        self.text("status") == Status::Deleted.name()
    }

    pub fn place(&self, sort: SortBy) -> Place {
        let created_us = self.number("created_us").unwrap_or(0).unsigned_abs();
        Place::new(sort, self.visits(), created_us, self.text("code").as_bytes())
    }

    /// Its own URL, its fallback and its targets.
    pub fn urls(&self) -> Vec<String> {
        let targets = self.get(Rule::Targets.name()).map(targets).unwrap_or_default();
        let of_targets = targets.iter().map(|(_, url)| String::from_utf8_lossy(url).into());
        let own = ["url", Rule::Fallback.name()].map(|name| self.text(name));
        own.into_iter().chain(of_targets).filter(|url| !url.is_empty()).collect()
    }

    /// About as many as its JSON has.
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|(name, value)| name.len() + bytes(value)).sum()
    }

    /// `code`, or `namespace/code`.
    pub fn name(&self) -> String {
        namespace::qualified(&self.text("namespace"), &self.text("code"))
    }

    /// Starts a module command on this link.
    pub fn command(&self, name: &str) -> Cmd {
        namespace::command(name, self.text("code"), &self.text("namespace"))
    }

    pub fn into_info(self) -> Result<LinkInfo, ParsingError> {
        let entry = |(name, value): (String, Value)| (Value::BulkString(name.into()), value);
        LinkInfo::from_redis_value(Value::Map(self.0.into_iter().map(entry).collect()))
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }
}

impl Serialize for ListedLink {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_map(self.0.iter().map(|(name, value)| (name, entry_as_json(name, value))))
    }
}

fn entry_as_json(name: &str, value: &Value) -> serde_json::Value {
    if name != Rule::Targets.name() {
        return json(value);
    }
    targets_as_json(targets(value).iter().map(|(condition, url)| (&**condition, &**url)))
}

fn targets(value: &Value) -> Vec<(Vec<u8>, Vec<u8>)> {
    Vec::from_redis_value_ref(value).unwrap_or_default()
}

fn bytes(value: &Value) -> usize {
    match value {
        Value::BulkString(bytes) => bytes.len(),
        Value::Array(items) => items.iter().map(bytes).sum(),
        _ => size_of::<i64>(),
    }
}

fn json(value: &Value) -> serde_json::Value {
    match value {
        Value::Int(number) => (*number).into(),
        Value::BulkString(bytes) => String::from_utf8_lossy(bytes).into(),
        Value::Array(items) => items.iter().map(json).collect(),
        _ => serde_json::Value::Null,
    }
}
