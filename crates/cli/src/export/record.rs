//! One line of an export.

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::Value;
use shorten_core::link::{Form, Rule, RuleValue};

use super::source::{CounterName, LinkName};
use crate::links::link::{Link, time_of};
use crate::text::spreadsheet::guard;

const BEFORE_RULES: [&str; 8] =
    ["kind", "namespace", "code", "url", "status", "owned", "visits", "created"];

fn columns() -> impl Iterator<Item = &'static str> {
    BEFORE_RULES.into_iter().chain(Rule::ALL.iter().map(|rule| rule.name())).chain(["last_id"])
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Csv,
    Jsonl,
}

/// A value for each of [`columns`].
pub struct Record(Vec<Value>);

impl Record {
    /// `None` if the URL is not UTF-8.
    pub fn link(key: &LinkName, link: Link) -> Option<Self> {
        let status = link.status_without_blocking();
        let before_rules = [
            "link".into(),
            key.namespace.as_str().into(),
            key.code.as_str().into(),
            String::from_utf8(link.url).ok()?.into(),
            status.name().into(),
            link.owned.into(),
            link.visits.into(),
            link.created.and_then(|time| time_of(Form::Time, time)).into(),
        ];
        Some(Self::new(before_rules, |rule| link.rules.get(rule), Value::Null))
    }

    pub fn counter(key: &CounterName, last_id: u64) -> Self {
        let mut before_rules = BEFORE_RULES.map(|_| Value::Null);
        let names = ["counter", &key.namespace, &key.name].map(Value::from);
        before_rules[..names.len()].clone_from_slice(&names);
        // As text, because many JSON readers round a number of 63 bits.
        Self::new(before_rules, |_| None, last_id.to_string().into())
    }

    fn new<'a>(
        before_rules: [Value; BEFORE_RULES.len()],
        value_of: impl Fn(Rule) -> Option<&'a RuleValue>,
        last_id: Value,
    ) -> Self {
        let rules = Rule::ALL.iter().map(|&rule| exported(rule.form(), value_of(rule)));
        Self(before_rules.into_iter().chain(rules).chain([last_id]).collect())
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(columns().zip(&self.0))
    }
}

fn exported(form: Form, value: Option<&RuleValue>) -> Value {
    let text = |text: &Vec<u8>| Value::from(String::from_utf8_lossy(text));
    match (value, form) {
        (None, Form::List) => Value::Array(Vec::new()),
        (None, _) => Value::Null,
        (Some(RuleValue::Text(value)), _) => text(value),
        (Some(RuleValue::List(items)), _) => items.iter().map(text).collect(),
        (Some(&RuleValue::Number(number)), _) => {
            time_of(form, number).map_or(number.into(), Value::from)
        }
    }
}

impl Format {
    pub fn header(self) -> String {
        match self {
            Self::Csv => columns().collect::<Vec<_>>().join(",") + "\n",
            Self::Jsonl => String::new(),
        }
    }

    pub fn render(self, records: &[Record]) -> Result<Vec<u8>> {
        let mut lines = Vec::new();
        match self {
            Self::Csv => {
                let mut table = csv::Writer::from_writer(&mut lines);
                for Record(values) in records {
                    for value in values {
                        table.write_field(guard(&cell(value)).as_bytes())?;
                    }
                    table.write_record(None::<&[u8]>)?;
                }
                table.flush()?;
            }
            Self::Jsonl => {
                for record in records {
                    serde_json::to_writer(&mut lines, record)?;
                    lines.push(b'\n');
                }
            }
        }
        Ok(lines)
    }
}

/// A list is written as `a|b`, or as a JSON array where that would not read back the same.
fn cell(value: &Value) -> String {
    let is_simple = |item: &str| !item.contains(['|', ',', '[']) && item.trim() == item;
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.iter().filter_map(Value::as_str).all(is_simple) => {
            items.iter().map(cell).collect::<Vec<_>>().join("|")
        }
        other => other.to_string(),
    }
}
