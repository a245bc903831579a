//! The form of a link: what it shows, and what it asks the module for.
//!
//! The module judges every value. The form only reads what people type, and points out what the
//! module would take although it cannot be meant.

mod targets;
mod values;

use jiff::Timestamp;
use shorten_core::link::{Rule, RuleType};

use super::fields::Fields;
use super::zone::Zone;
use crate::admin::links::{LinkChange, NewLink, RuleChanges};
use crate::http::random_hex;
use crate::links::link::LinkInfo;
use crate::links::rule_inputs::RuleInput;
pub use targets::TargetRow;

/// The ids of the links that the console makes start with this.
pub const ID_PREFIX: &str = "console:";
/// A hidden field with this before its name holds what the field first showed. Only what was typed
/// over is sent, so that two people who edit one link do not undo each other's work.
const WAS: &str = "was-";
/// Each tag that the form first showed, so that one with a comma is not split.
const WHOLE_TAG: &str = "whole-tag";
/// Hidden fields besides those.
const CARRIED: [&str; 8] =
    ["token", "shown", "tried", "zone", "created", "shared", "has-password", WHOLE_TAG];

/// A rule's field has the rule's name.
pub struct LinkForm {
    pub fields: Fields,
}

/// What to say beside each field.
#[derive(Debug, Default)]
pub struct Faults(Vec<(String, String)>);

impl Faults {
    pub fn add(&mut self, field: &str, message: impl Into<String>) {
        self.0.push((field.into(), message.into()));
    }

    pub fn get(&self, field: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == field).map(|(_, message)| &**message)
    }

    /// The field that gets the focus.
    pub fn first(&self) -> Option<&str> {
        self.0.first().map(|(field, _)| &**field)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn or<T>(self, value: T) -> Result<T, Self> {
        if self.is_empty() { Ok(value) } else { Err(self) }
    }
}

/// It tells one showing of the form from another.
pub fn new_token() -> String {
    random_hex::<16>()
}

impl LinkForm {
    pub fn blank(zone: &Zone, tag: &str) -> Self {
        let mut fields = Fields::default();
        fields.add("token", new_token());
        fields.add("zone", zone.name());
        fields.add("shown", Timestamp::now().as_second().to_string());
        fields.add(Rule::Tags.name(), tag);
        fields.add(WHOLE_TAG, tag);
        Self { fields }
    }

    pub fn of(link: &LinkInfo, zone: &Zone) -> Self {
        let mut shown = Fields::default();
        shown.add("url", link.url_text());
        for &rule in Rule::ALL {
            match rule.value_type() {
                RuleType::KeyExpiry | RuleType::Time => {
                    let Some(time) = link.seconds(rule).map(|it| zone.local(it)) else { continue };
                    shown.add(rule.name(), time.strftime("%F").to_string());
                    shown.add(&clock_field(rule), time.strftime("%R").to_string());
                }
                RuleType::List => shown.add(rule.name(), link.tags().join(", ")),
                RuleType::Targets => targets::show(link, &mut shown),
                RuleType::Secret => {}
                RuleType::Count | RuleType::Text | RuleType::Url | RuleType::Flag => {
                    // An input drops line breaks, which must not look like an edit.
                    shown.add(rule.name(), link.text(rule).replace(['\r', '\n', '\0'], " "));
                }
            }
        }
        let mut fields = Fields::about(link);
        fields.add("zone", zone.name());
        fields.add("shared", if link.shared { "yes" } else { "" });
        fields.add("has-password", link.text(Rule::Password));
        link.tags().into_iter().for_each(|tag| fields.add(WHOLE_TAG, tag));
        for (name, value) in shown.0 {
            fields.add(&format!("{WAS}{name}"), &value);
            fields.add(&name, value);
        }
        Self { fields }
    }

    pub fn hidden(&self) -> impl Iterator<Item = &(String, String)> {
        self.fields.0.iter().filter(|(name, _)| name.starts_with(WAS) || CARRIED.contains(&&**name))
    }

    /// The one that the form was first shown in.
    pub fn zone(&self) -> Zone {
        Zone::named(self.fields.get("zone"))
    }

    pub fn targets(&self) -> Vec<TargetRow> {
        targets::rows(&self.fields)
    }

    pub fn renew_token(&mut self) {
        self.fields.set("token", new_token());
    }

    pub fn new_link(&self) -> Result<NewLink, Faults> {
        let mut faults = Faults::default();
        let url = self.url(&mut faults);
        let rules = self.changed_rules(&mut faults);
        let code = Some(self.fields.get("code").to_owned()).filter(|code| !code.is_empty());
        if code.is_none() && self.fields.has(Rule::NoCase.name()) {
            faults.add("code", "Choose an alias for the link to open in any letter case.");
        }
        let now = Timestamp::now().as_second().unsigned_abs();
        if self.time(Rule::NotAfter).is_ok_and(|end| end.is_some_and(|end| end <= now)) {
            faults
                .add(Rule::NotAfter.name(), "This time has passed, so the link would never open.");
        }
        let id = code.is_none().then(|| self.id(&url, &rules));
        faults.or(NewLink { url, code, id, fresh: false, length: None, encoding: None, rules })
    }

    pub fn change(&self) -> Result<LinkChange, Faults> {
        let mut faults = Faults::default();
        let is_moved = self.fields.get("url") != self.before().get("url");
        let url = is_moved.then(|| self.url(&mut faults));
        let rules = self.changed_rules(&mut faults);
        faults.or(LinkChange { url, disabled: None, force: self.fields.has("force"), rules })
    }

    /// The same form with the same values gives the same id, and so the same link.
    /// The token is a secret, so the id tells nothing of a password.
    fn id(&self, url: &str, rules: &RuleChanges) -> String {
        let token = Some(self.fields.get("token").to_owned()).filter(|token| !token.is_empty());
        let request = format!("{:?}", (token.unwrap_or_else(new_token), url, rules));
        format!("{ID_PREFIX}{:032x}", murmur3::murmur3_x64_128_of_slice(request.as_bytes(), 0))
    }

    /// The fields as they were first shown. A new link has none.
    fn before(&self) -> Fields {
        let was = |(name, value): &(String, String)| {
            Some((name.strip_prefix(WAS)?.into(), value.clone()))
        };
        Fields(self.fields.0.iter().filter_map(was).collect())
    }

    fn is_changed(&self, rule: Rule) -> bool {
        let before = self.before();
        let differs = |name: &str| self.fields.get(name) != before.get(name);
        match rule.value_type() {
            RuleType::Targets => self.targets() != targets::rows(&before),
            RuleType::Secret => differs(rule.name()) || self.fields.has("remove-password"),
            _ => differs(rule.name()) || differs(&clock_field(rule)),
        }
    }

    fn url(&self, faults: &mut Faults) -> String {
        let url = self.fields.get("url");
        values::check_url(url).unwrap_or_else(|message| faults.add("url", message));
        url.into()
    }

    fn changed_rules(&self, faults: &mut Faults) -> RuleChanges {
        let mut changes = RuleChanges::default();
        for &rule in Rule::ALL.iter().filter(|&&rule| self.is_changed(rule)) {
            match self.input(rule, faults) {
                Ok(input) => changes.add(rule, input),
                Err(message) => faults.add(rule.name(), message),
            }
        }
        // The module compares the two only if one command has both.
        let window = [Rule::NotBefore, Rule::NotAfter];
        if let [Ok(Some(start)), Ok(Some(end))] = window.map(|rule| self.time(rule))
            && let Some(changed) = window.into_iter().find(|&rule| self.is_changed(rule))
            && start >= end
        {
            faults.add(changed.name(), "The link must start before it ends.");
        }
        let concerns_fallback = [Rule::Fallback, Rule::NotAfter, Rule::MaxVisits, Rule::Expiry];
        if concerns_fallback.into_iter().any(|rule| self.is_changed(rule))
            && self.has_idle_fallback()
        {
            faults.add(
                "keep-fallback",
                "Nobody would be sent to the fallback. It needs a visit limit, or an end that comes \
                 before any expiry.",
            );
        }
        changes
    }

    fn has_idle_fallback(&self) -> bool {
        let ends = match (self.time(Rule::NotAfter), self.time(Rule::Expiry)) {
            (Ok(None), _) => false,
            (Ok(Some(end)), Ok(Some(expiry))) => end < expiry,
            _ => true,
        };
        let has = |name| self.fields.has(name);
        has(Rule::Fallback.name()) && !ends && !has(Rule::MaxVisits.name()) && !has("keep-fallback")
    }

    /// `None` clears the rule.
    fn input(&self, rule: Rule, faults: &mut Faults) -> Result<Option<RuleInput>, &'static str> {
        let typed = self.fields.get(rule.name());
        Ok(Some(match rule.value_type() {
            RuleType::Targets => RuleInput::Targets(targets::checked(&self.targets(), faults)),
            RuleType::KeyExpiry | RuleType::Time => {
                return Ok(self.time(rule)?.map(|seconds| RuleInput::time(rule, seconds * 1000)));
            }
            _ if typed.is_empty() => return Ok(None),
            RuleType::Count => RuleInput::Number(values::count(typed)?),
            RuleType::List => RuleInput::List(values::list(typed, self.fields.all(WHOLE_TAG))),
            RuleType::Url => values::check_url(typed).map(|()| RuleInput::Text(typed.into()))?,
            RuleType::Text | RuleType::Secret => RuleInput::Text(typed.into()),
            RuleType::Flag => RuleInput::Flag,
        }))
    }

    fn time(&self, rule: Rule) -> Result<Option<u64>, &'static str> {
        let (day, clock) = (self.fields.get(rule.name()), self.fields.get(&clock_field(rule)));
        values::time(day, clock, rule == Rule::NotBefore, &self.zone())
    }
}

/// The time of day, beside the rule's own field for the date.
fn clock_field(rule: Rule) -> String {
    format!("{}-time", rule.name())
}
