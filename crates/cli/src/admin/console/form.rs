//! The form that creates or edits a link.

use std::collections::BTreeMap;

use jiff::civil::{DateTime, date};
use serde::Deserialize;
use shorten_core::arguments::Keyword;
use shorten_core::link::{Rule, RuleType};

use super::context::sentence;
use super::display::label;
use crate::admin::links::{LinkChange, NewLink, RuleChanges};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::link::{LinkInfo, keyword_of, moment};
use crate::text::terminal::quoted;

/// A hidden field with this before its name holds what the field first showed. Only what was typed
/// over is sent, so that two people who edit one link do not undo each other's work.
const WAS: &str = "was-";

/// What was typed, by the name of each field. A rule's field has the rule's name.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct LinkForm(BTreeMap<String, String>);

pub struct FormField {
    pub name: &'static str,
    pub label: &'static str,
    pub hint: &'static str,
    /// The type of an `input`, or `textarea`.
    pub kind: &'static str,
    pub value: String,
    pub refusal: Option<String>,
}

impl LinkForm {
    pub fn of(link: &LinkInfo) -> Self {
        let text = |rule: Rule| match (link.rules.number(rule), rule.value_type()) {
            (Some(number), form) => moment(form, number)
                .map_or(number.to_string(), |time| time.strftime("%FT%T").to_string()),
            (None, RuleType::Targets) => link.lines(rule).join("\n"),
            // An input drops line breaks, which must not look like an edit.
            (None, _) => link.lines(rule).join(", ").replace(['\r', '\n', '\0'], " "),
        };
        let values = Rule::ALL
            .iter()
            .filter(|&&rule| hint(rule).is_some())
            .map(|&rule| (rule.name(), text(rule)))
            .chain([("url", link.url_text())]);
        Self(
            values
                .flat_map(|(name, text)| {
                    [(format!("{WAS}{name}"), text.clone()), (name.into(), text)]
                })
                .collect(),
        )
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |text| text.trim())
    }

    pub fn hidden(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.iter().filter(|(name, _)| name.starts_with(WAS))
    }

    pub fn new_link(&self) -> AdminResult<NewLink> {
        Ok(NewLink {
            url: self.get("url").into(),
            code: Some(self.get("code").into()).filter(|code: &String| !code.is_empty()),
            id: None,
            fresh: !self.get("fresh").is_empty(),
            length: None,
            encoding: None,
            rules: self.rules()?,
        })
    }

    pub fn change(&self) -> AdminResult<LinkChange> {
        let url = Some(self.get("url").into())
            .filter(|_| self.get("url") != self.get(&format!("{WAS}url")));
        Ok(LinkChange {
            url,
            disabled: None,
            force: !self.get("force").is_empty(),
            rules: self.rules()?,
        })
    }

    fn rules(&self) -> AdminResult<RuleChanges> {
        let mut changes = RuleChanges::default();
        for &rule in Rule::ALL.iter().filter(|&&rule| hint(rule).is_some()) {
            let typed = words(rule, self.get(rule.name()))?;
            if words(rule, self.get(&format!("{WAS}{}", rule.name()))).ok().as_ref() != Some(&typed)
            {
                changes.0.push((rule, typed));
            }
        }
        Ok(changes)
    }

    pub fn field(
        &self,
        name: &'static str,
        label: &'static str,
        hint: &'static str,
        refusal: Option<&Problem>,
    ) -> FormField {
        let refusal = refusal.filter(|problem| field_at_fault(problem) == Some(name));
        FormField {
            name,
            label,
            hint,
            kind: "text",
            value: self.get(name).into(),
            refusal: refusal.map(|problem| with_label(problem, label)),
        }
    }

    pub fn rule_fields(&self, refusal: Option<&Problem>) -> Vec<FormField> {
        let field = |&rule: &Rule| {
            let (place, hint) = hint(rule)?;
            let kind = match rule.value_type() {
                RuleType::KeyExpiry | RuleType::Time => "datetime-local",
                RuleType::Targets => "textarea",
                _ => "text",
            };
            Some((place, FormField { kind, ..self.field(rule.name(), label(rule), hint, refusal) }))
        };
        BTreeMap::from_iter(Rule::ALL.iter().filter_map(field)).into_values().collect()
    }
}

/// Its place in the form, and what the form says of it. An edit leaves the other rules as they are.
fn hint(rule: Rule) -> Option<(u8, &'static str)> {
    Some(match rule {
        Rule::NoCase | Rule::Exact | Rule::Password => return None,
        Rule::Title => (0, "For you. Visitors never see it."),
        Rule::Tags => (1, "Separate them with commas."),
        Rule::NotBefore => (2, "In UTC."),
        Rule::NotAfter => (3, "In UTC. The code and the statistics are kept."),
        Rule::Expiry => (4, "In UTC. The link and its statistics are then removed."),
        Rule::MaxVisits => (5, "Visitors press a button first, so that mail scanners spend none."),
        Rule::Fallback => (6, "Where it leads after its end or its last visit."),
        Rule::Targets => (
            7,
            "One a line, like: device:ios https://example.com/app. Also language:fr, country:FR or share:30.",
        ),
    })
}

fn words(rule: Rule, typed: &str) -> AdminResult<Vec<String>> {
    let refuse = |cause: &str| Problem::bad_input(format!("{}: {cause}", keyword_of(rule).token()));
    let items = |separator| typed.split(separator).map(str::trim).filter(|item| !item.is_empty());
    Ok(match rule.value_type() {
        _ if typed.is_empty() => Vec::new(),
        RuleType::KeyExpiry | RuleType::Time => {
            let time = typed.parse::<DateTime>().map_err(|_| refuse("give a date and a time"))?;
            vec![time.duration_since(date(1970, 1, 1).into()).as_secs().to_string()]
        }
        RuleType::Count | RuleType::Text | RuleType::Url | RuleType::Flag | RuleType::Secret => {
            vec![typed.into()]
        }
        RuleType::List => items(',').map(String::from).collect(),
        RuleType::Targets => {
            let pair = |line: &str| match line.split_once(char::is_whitespace) {
                Some((condition, url)) => Ok([condition, url.trim()].map(String::from)),
                None => {
                    Err(refuse(&format!("{} needs a condition, a space and a URL", quoted(line))))
                }
            };
            items('\n').map(pair).collect::<AdminResult<Vec<_>>>()?.concat()
        }
    })
}

pub fn field_at_fault(problem: &Problem) -> Option<&'static str> {
    match (&*problem.error, Keyword::leading(&problem.message).and_then(Rule::set_by)) {
        ("BADCODE" | "TAKEN", _) => Some("code"),
        ("SHARED", _) => Some("force"),
        ("ERR" | "BADURL" | "DENIED", Some(rule)) => Some(rule.name()),
        ("BADURL" | "DENIED", None) => Some("url"),
        _ => None,
    }
}

/// The message, with the field's label in place of its keyword.
fn with_label(Problem { message, .. }: &Problem, label: &str) -> String {
    match Keyword::leading(message) {
        Some(keyword) => sentence(&message.replacen(keyword.token(), label, 1)),
        None => sentence(message),
    }
}
