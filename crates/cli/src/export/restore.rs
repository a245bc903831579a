//! Reads a record of any release back. Nothing is guessed: a cell is as `export` wrote it, or the
//! row is refused.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use shorten_core::key::LocalName;
use shorten_core::link::{Rule, RuleType, Status, StoredState};
use shorten_core::mint::counter::is_counter;
use shorten_core::stats::{Statistics, day};

use super::record::{Record, column_of};
use crate::links::draft::{History, LinkDraft, Naming};
use crate::links::link::EPOCH;
use crate::links::namespace;
use crate::links::rule_inputs::{RuleInput, RuleInputs};
use crate::links::time::now_ms;
use crate::text::spreadsheet;
use crate::text::terminal::quoted;

pub enum Contents {
    /// With a warning if its statistics are left out.
    Link(Box<LinkDraft>, Option<String>),
    Counter(Counter),
}

pub struct Counter {
    pub namespace: String,
    pub name: String,
    pub last_id: i64,
}

impl Record {
    pub fn contents(&self) -> Result<Contents, String> {
        let namespace = match &*self.text("namespace") {
            "" => String::new(),
            name => namespace::parse(name)?,
        };
        match &*self.text("kind") {
            "link" | "" => self.draft(namespace),
            "counter" => self.id_counter(namespace).map(Contents::Counter),
            other => Err(format!("the kind {} is neither link nor counter", quoted(other))),
        }
    }

    fn id_counter(&self, namespace: String) -> Result<Counter, String> {
        let name = self.text("code");
        if !LocalName::parse(&name).is_some_and(is_counter) {
            return Err(format!("{} is not the name of an id counter", quoted(&name)));
        }
        let last_id = self.read("last_id", "a whole number", |text| text.parse().ok())?;
        Ok(Counter { namespace, name, last_id: last_id.ok_or("the counter has no last_id")? })
    }

    fn draft(&self, namespace: String) -> Result<Contents, String> {
        let state = match self.read("status", "a status", Status::named)? {
            Some(Status::Deleted) => Some(StoredState::Deleted),
            Some(Status::Disabled | Status::Blocked) => Some(StoredState::Disabled),
            _ => None,
        };
        let mut rules = RuleInputs::default();
        for &rule in Rule::ALL {
            rules.set(rule, self.rule(rule)?);
        }
        let text = |name| Some(self.text(name)).filter(|text| !text.is_empty());
        let hex_id = self.read("id_hex", "hex", |text| hex::decode(text).ok())?;
        let (statistics, damage) = match self.read("stats", "whole statistics", statistics) {
            Ok(statistics) => (statistics, None),
            // A spreadsheet cuts so long a cell off, and the link is worth more.
            Err(damage) => (None, Some(format!("leaving out the statistics: {damage}"))),
        };
        let mut history = History {
            created_us: self.created_us()?,
            creator: text("creator"),
            id: hex_id.or(text("id").map(String::into_bytes)),
            ..History::default()
        };
        let is_owned = self.flag("owned")?.ok_or("the link has no cell for owned")?;
        let is_retired = state == Some(StoredState::Deleted);
        // A raw EXPIRE can give a plain link a rule, which only a record can bring back.
        history.is_plain = !is_owned
            && state.is_none()
            && rules == RuleInputs::default()
            && history == History::default();
        if !history.is_plain {
            history.created_us.get_or_insert(0);
            history.is_shared = !is_retired && (!is_owned || self.flag("shared")? == Some(true));
        }
        history.visits = self.read("visits", "a whole number", count)?.unwrap_or(0);
        history.statistics = statistics.filter(|_| !is_retired);
        let link = LinkDraft {
            namespace,
            naming: Naming::Code(self.text("code")),
            url: self.text("url"),
            rules,
            state,
            history: Some(history),
            ..LinkDraft::default()
        };
        Ok(Contents::Link(link.into(), damage))
    }

    fn rule(&self, rule: Rule) -> Result<Option<RuleInput>, String> {
        let name = column_of(rule);
        Ok(match rule.value_type() {
            RuleType::KeyExpiry | RuleType::Time => {
                self.millis(name)?.map(|it| RuleInput::time(rule, it))
            }
            RuleType::Count => self.read(name, "a whole number", count)?.map(RuleInput::Number),
            RuleType::Text | RuleType::Url => {
                self.read(name, "text", |it| Some(RuleInput::Text(it.into())))?
            }
            RuleType::Secret => {
                self.read(name, "text", |it| Some(RuleInput::PasswordHash(it.into())))?
            }
            RuleType::Flag => self.flag(name)?.filter(|&is_set| is_set).map(|_| RuleInput::Flag),
            RuleType::List => self.read(name, "a list", list)?.map(RuleInput::List),
            RuleType::Targets => {
                let targets = |text: &str| serde_json::from_str(text).ok();
                self.read(name, "a list of conditions with their URLs", targets)?
                    .map(RuleInput::Targets)
            }
        })
    }

    /// A spreadsheet rounds so long a number, and then only the second is known.
    fn created_us(&self) -> Result<Option<u64>, String> {
        let Some(millis) = self.millis("created")? else { return Ok(None) };
        let exact = self.text("created_us").parse::<u64>().ok();
        Ok(exact.filter(|us| us / 1_000_000 == millis / 1000).or(Some(millis * 1000)))
    }

    fn millis(&self, name: &str) -> Result<Option<u64>, String> {
        self.read(name, "a time like 2025-03-01T09:00:00Z", |text| {
            // Not through a Timestamp, whose range ends before the year 9999 does.
            let pieces = Pieces::parse(text).ok()?;
            let offset = pieces.to_numeric_offset()?.duration_since(Offset::UTC);
            let local = pieces.date().to_datetime(pieces.time()?);
            (local.duration_since(EPOCH) - offset).as_millis().try_into().ok()
        })
    }

    fn flag(&self, name: &str) -> Result<Option<bool>, String> {
        self.read(name, "true or false", spreadsheet::flag)
    }

    /// `None` for an empty cell.
    fn read<T>(
        &self,
        name: &str,
        kind: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let text = self.text(name);
        let refusal = || format!("{name} {} is not {kind}", quoted(&text));
        (!text.is_empty()).then(|| parse(&text).ok_or_else(refusal)).transpose()
    }
}

/// A program that takes the column for decimals saves 7.0.
fn count(text: &str) -> Option<u64> {
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

fn list(text: &str) -> Option<Vec<String>> {
    if text.starts_with('[') {
        return serde_json::from_str(text).ok();
    }
    Some(text.split('|').map(String::from).collect())
}

fn statistics(text: &str) -> Option<Vec<u8>> {
    let dump = BASE64_STANDARD.decode(text).ok()?;
    let today = day::of(now_ms());
    Statistics::unpack(&dump)?.validated(today).is_ok().then_some(dump)
}
