//! A link's values as the pages show them.

use indicatif::HumanCount;
use shorten_core::link::{Rule, RuleType, RuleValue, Status};

use super::form::ID_PREFIX;
use super::zone::Zone;
use crate::links::link::LinkInfo;

/// The conditions that need no value, in the order of the form.
pub const DEVICES: [(&str, &str); 6] = [
    ("device:ios", "iPhone and iPad"),
    ("device:android", "Android"),
    ("device:windows", "Windows"),
    ("device:macos", "Mac"),
    ("device:linux", "Linux"),
    ("device:desktop", "Any computer"),
];

pub fn number(count: &u64) -> String {
    HumanCount(*count).to_string()
}

/// Who meets a target's condition, also as the statistics name it.
pub fn audience(condition: &str) -> String {
    if let Some((_, label)) = DEVICES.iter().find(|(it, _)| it.eq_ignore_ascii_case(condition)) {
        return (*label).into();
    }
    let Some((kind, value)) = condition.split_once(':') else { return "Everyone else".into() };
    match (&*kind.to_lowercase(), value.split_once('#')) {
        ("share", None) => format!("{value}% of visitors"),
        ("share", Some((percent, place))) => format!("{percent}% of visitors ({place})"),
        ("country", _) => format!("Country {}", value.to_uppercase()),
        ("language", _) => format!("Language {value}"),
        _ => condition.into(),
    }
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

    /// Empty if the link has no such rule.
    pub fn text(&self, rule: Rule) -> String {
        self.rules.get(rule).map(|value| text(&value.to_bytes())).unwrap_or_default()
    }

    pub fn title(&self) -> String {
        self.text(Rule::Title)
    }

    pub fn tags(&self) -> Vec<String> {
        self.text(Rule::Tags).lines().map(String::from).collect()
    }

    /// One that an app has chosen. Those of the console mean nothing to people.
    pub fn own_id(&self) -> Option<String> {
        self.id.as_deref().map(text).filter(|id| !id.starts_with(ID_PREFIX))
    }

    /// Each condition with its URL.
    pub fn targets(&self) -> Vec<(String, String)> {
        let Some(RuleValue::Targets(targets)) = self.rules.get(Rule::Targets) else {
            return Vec::new();
        };
        targets.iter().map(|(condition, url)| (text(condition), text(url))).collect()
    }

    /// Of a rule that is a time.
    pub fn seconds(&self, rule: Rule) -> Option<u64> {
        let unit = if rule.value_type() == RuleType::KeyExpiry { 1000 } else { 1 };
        Some(self.rules.number(rule)? / unit)
    }

    /// The rules that decide who gets through and where to, with their labels.
    pub fn facts(&self, zone: &Zone) -> Vec<(String, String)> {
        let time = |rule| self.seconds(rule).map(|seconds| zone.time(seconds));
        let if_set = |rule, words: &str| self.rules.get(rule).map(|_| words.to_owned());
        let facts = [
            ("Starts", time(Rule::NotBefore)),
            ("Ends", time(Rule::NotAfter)),
            ("Expires", time(Rule::Expiry)),
            ("Visit limit", self.rules.number(Rule::MaxVisits).as_ref().map(number)),
            ("Fallback URL", if_set(Rule::Fallback, &self.text(Rule::Fallback))),
            ("Password", if_set(Rule::Password, "Visitors must type it first.")),
            ("Letter case", if_set(Rule::NoCase, "It opens in capitals too.")),
            ("Exact URL", if_set(Rule::Exact, "Nothing is added to the destination.")),
        ];
        let targets =
            self.targets().into_iter().map(|(condition, url)| (audience(&condition), url));
        targets
            .chain(facts.into_iter().filter_map(|(label, fact)| Some((label.into(), fact?))))
            .collect()
    }

    pub fn status_label(&self) -> &'static str {
        match self.status {
            Status::Pending => "not started",
            Status::Exhausted => "used up",
            status => status.name(),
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
            Status::Deleted if self.rules.get(Rule::Expiry).is_some() => {
                "It is deleted. Its code cannot be used again until it expires."
            }
            Status::Deleted => {
                "It is deleted. Its code is retired, so it will never lead somewhere new."
            }
        })
    }
}
