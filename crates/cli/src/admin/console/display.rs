//! A link's values as the pages show them.

use indicatif::HumanCount;
use shorten_core::link::{Rule, RuleType, RuleValue, Status};

use crate::links::link::{LinkInfo, moment};

pub fn label(rule: Rule) -> &'static str {
    match rule {
        Rule::Title => "Title",
        Rule::Tags => "Tags",
        Rule::NotBefore => "Starts",
        Rule::NotAfter => "Ends",
        Rule::Expiry => "Expires",
        Rule::MaxVisits => "Visit limit",
        Rule::Fallback => "Fallback URL",
        Rule::Targets => "Targets",
        Rule::NoCase => "Any letter case",
        Rule::Exact => "Exact URL",
        Rule::Password => "Password",
    }
}

pub fn number(count: &u64) -> String {
    HumanCount(*count).to_string()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

impl LinkInfo {
    pub fn url_text(&self) -> String {
        text(&self.url)
    }

    /// A raw SET can store a URL that would run a script.
    pub fn is_web_page(&self) -> bool {
        self.url.starts_with(b"https://") || self.url.starts_with(b"http://")
    }

    pub fn title(&self) -> String {
        self.lines(Rule::Title).concat()
    }

    pub fn tags(&self) -> Vec<String> {
        self.lines(Rule::Tags)
    }

    pub fn created_on(&self) -> Option<String> {
        Some(moment(RuleType::Time, self.created?)?.date().to_string())
    }

    /// The rules that decide who gets through, with their labels.
    pub fn facts(&self) -> Vec<(&'static str, Vec<String>)> {
        let deciding = self.rules.iter().filter(|(rule, _)| !rule.only_describes());
        deciding.map(|(rule, _)| (label(rule), self.lines(rule))).collect()
    }

    pub fn lines(&self, rule: Rule) -> Vec<String> {
        match self.rules.get(rule) {
            None => Vec::new(),
            Some(RuleValue::Number(count)) => vec![
                moment(rule.value_type(), *count)
                    .map_or_else(|| number(count), |time| time.strftime("%F %T UTC").to_string()),
            ],
            Some(RuleValue::Flag) => vec!["Yes".into()],
            Some(RuleValue::Text(bytes)) => vec![text(bytes)],
            Some(RuleValue::List(items)) => items.iter().map(text).collect(),
            Some(RuleValue::Targets(targets)) => targets
                .iter()
                .map(|(condition, url)| format!("{} {}", text(condition), text(url)))
                .collect(),
        }
    }

    /// What its status means for a visitor, unless it is active.
    pub fn explanation(&self) -> Option<&'static str> {
        let falls_back = self.rules.get(Rule::Fallback).is_some();
        Some(match self.status {
            Status::Active => return None,
            Status::Pending => {
                "It has not started yet. Until then, visitors are told that there is no such link."
            }
            Status::Ended if falls_back => "It has ended. Visitors are sent to its fallback URL.",
            Status::Ended => "It has ended. Visitors are told that it is no longer available.",
            Status::Exhausted if falls_back => {
                "It has no visits left. Visitors are sent to its fallback URL."
            }
            Status::Exhausted => {
                "It has no visits left. Visitors are told that it is no longer available."
            }
            Status::Blocked => "One of its URLs is on a denied host, so it leads nowhere.",
            Status::Disabled => "It is disabled, and leads nowhere until it is enabled.",
            Status::Deleted => {
                "It is deleted. Its code is retired, so it will never lead somewhere new."
            }
        })
    }
}
