//! One line of an export.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};
use serde_json::Value;
use shorten_core::link::password::PASSWORD_HASH;
use shorten_core::link::{Rule, RuleType, RuleValue, Rules};
use shorten_core::stats::Statistics;

use super::scanner::{CounterName, LinkId};
use crate::links::link::{LinkInfo, targets_as_json, time_of};
use crate::text::spreadsheet::{guard, unguard};
use ExportColumn::{Of, Own};

/// The columns of format 1 come first, for programs that read them by position.
const COLUMNS: [ExportColumn; 15 + Rule::ALL.len()] = [
    Own("kind"),
    Own("namespace"),
    Own("code"),
    Own("url"),
    Own("status"),
    Own("owned"),
    Own("visits"),
    Own("created"),
    Of(Rule::Expiry),
    Of(Rule::NotBefore),
    Of(Rule::MaxVisits),
    Of(Rule::Title),
    Of(Rule::Tags),
    Own("last_id"),
    Of(Rule::NotAfter),
    Of(Rule::Fallback),
    Of(Rule::Targets),
    Own("id"),
    Own("id_hex"),
    Own("created_us"),
    Own("creator"),
    Own("shared"),
    Own("stats"),
    Of(Rule::NoCase),
    Of(Rule::Exact),
    Of(Rule::Password),
];

#[derive(Clone, Copy)]
enum ExportColumn {
    Own(&'static str),
    Of(Rule),
}

pub fn names() -> [&'static str; COLUMNS.len()] {
    COLUMNS.map(|column| match column {
        Own(name) => name,
        Of(rule) => column_of(rule),
    })
}

pub(super) fn column_of(rule: Rule) -> &'static str {
    if rule == Rule::Password { PASSWORD_HASH } else { rule.name() }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Csv,
    Jsonl,
}

/// A value for each of [`COLUMNS`].
#[derive(Default)]
pub struct Record([Value; COLUMNS.len()]);

impl Record {
    /// `None` if a URL is not UTF-8. `dump` has its statistics.
    pub fn link(key: &LinkId, link: LinkInfo, dump: Option<&[u8]>) -> Option<Self> {
        link.rules.urls().try_for_each(|url| str::from_utf8(url).ok().map(drop))?;
        let status = link.status_without_blocking();
        let id = match link.id.map(String::from_utf8).transpose() {
            Ok(text) => ("id", text.into()),
            Err(binary) => ("id_hex", hex::encode(binary.as_bytes()).into()),
        };
        let own = [
            ("kind", "link".into()),
            ("namespace", key.namespace.as_str().into()),
            ("code", key.code.as_str().into()),
            ("url", String::from_utf8(link.url).ok()?.into()),
            ("status", status.name().into()),
            ("owned", link.owned.into()),
            ("visits", link.visits.into()),
            ("created", link.created.and_then(|time| time_of(RuleType::Time, time)).into()),
            id,
            ("created_us", link.created_us.into()),
            ("creator", link.creator.into()),
            ("shared", link.shared.into()),
            (
                "stats",
                dump.filter(|dump| has_details(dump)).map(|it| BASE64_STANDARD.encode(it)).into(),
            ),
        ];
        Some(Self::new(own, &link.rules))
    }

    pub fn counter(key: &CounterName, last_id: u64) -> Self {
        let own = [
            ("kind", "counter"),
            ("namespace", &key.namespace),
            ("code", &key.name),
            // As text, because many JSON readers round a number of 63 bits.
            ("last_id", &last_id.to_string()),
        ];
        Self::new(own.map(|(name, text)| (name, text.into())), &Rules::default())
    }

    /// Takes the cell of the column that has this place among [`names`].
    pub fn set(&mut self, place: usize, cell: &str, format: Format) {
        self.0[place] = match format {
            Format::Csv => unguard(cell).into(),
            Format::Jsonl => cell.into(),
        };
    }

    /// Empty if it has no value.
    pub fn text(&self, name: &str) -> String {
        let place = names().iter().position(|known| *known == name);
        place.map(|place| cell(&self.0[place])).unwrap_or_default()
    }

    fn new<const N: usize>(mut own: [(&str, Value); N], rules: &Rules) -> Self {
        Self(COLUMNS.map(|column| {
            match column {
                Own(name) => own
                    .iter_mut()
                    .find(|(known, _)| *known == name)
                    .map_or(Value::Null, |(_, value)| value.take()),
                Of(rule) => exported(rule.value_type(), rules.get(rule)),
            }
        }))
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(names().into_iter().zip(&self.0))
    }
}

/// The total has its own column.
fn has_details(dump: &[u8]) -> bool {
    Statistics::unpack(dump)
        .is_none_or(|all| Statistics { visits: 0, ..all } != Statistics::default())
}

fn exported(form: RuleType, value: Option<&RuleValue>) -> Value {
    let text = |text: &[u8]| Value::from(String::from_utf8_lossy(text));
    match (value, form) {
        (None, RuleType::List | RuleType::Targets) => Value::Array(Vec::new()),
        (None, _) => Value::Null,
        (Some(RuleValue::Flag), _) => true.into(),
        (Some(RuleValue::Text(value)), _) => text(value),
        (Some(RuleValue::List(items)), _) => items.iter().map(text).collect(),
        (Some(RuleValue::Targets(targets)), _) => targets_as_json(targets.iter()),
        (Some(&RuleValue::Number(number)), _) => {
            time_of(form, number).map_or(number.into(), Value::from)
        }
    }
}

impl Format {
    pub fn header(self) -> String {
        match self {
            Self::Csv => names().join(",") + "\n",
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
        Value::Array(items) if items.iter().all(|item| item.as_str().is_some_and(is_simple)) => {
            items.iter().map(cell).collect::<Vec<_>>().join("|")
        }
        other => other.to_string(),
    }
}
