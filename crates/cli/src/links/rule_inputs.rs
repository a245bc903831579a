//! Rules as a caller or a file gives them. They are not checked here: the module judges them.

use serde::Deserialize;
use shorten_core::arguments::Keyword;
use shorten_core::link::{Rule, RuleType, RuleValue, Rules};
use utoipa::ToSchema;

#[derive(Clone, Debug, Deserialize, Hash, PartialEq, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// One like `device:ios`, `language:fr`, `country:FR` or `share:30`. The other devices are
    /// `android`, `desktop`, `windows`, `macos` and `linux`.
    #[schema(example = "device:ios")]
    pub condition: String,
    #[schema(format = "iri", min_length = 1)]
    pub url: String,
}

#[derive(Clone, Debug, Hash, PartialEq)]
pub enum RuleInput {
    /// In the unit of the rule's [`RuleType`].
    Number(u64),
    Text(String),
    List(Vec<String>),
    Targets(Vec<Target>),
    Flag,
    PasswordHash(String),
}

#[derive(Clone, Debug, Default, Hash, PartialEq)]
pub struct RuleInputs([Option<RuleInput>; Rule::ALL.len()]);

impl RuleInputs {
    /// Those of a stored link.
    pub fn of(rules: &Rules) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let target = |(condition, url)| Target { condition: text(condition), url: text(url) };
        let mut inputs = Self::default();
        for (rule, value) in rules.iter() {
            let input = match value {
                RuleValue::Number(number) => RuleInput::Number(*number),
                RuleValue::Text(hash) if rule == Rule::Password => {
                    RuleInput::PasswordHash(text(hash))
                }
                RuleValue::Text(bytes) => RuleInput::Text(text(bytes)),
                RuleValue::List(items) => RuleInput::List(items.iter().map(text).collect()),
                RuleValue::Targets(all) => RuleInput::Targets(all.iter().map(target).collect()),
                RuleValue::Flag => RuleInput::Flag,
            };
            inputs.set(rule, Some(input));
        }
        inputs
    }

    /// An empty list is no rule.
    pub fn set(&mut self, rule: Rule, input: Option<RuleInput>) {
        self.0[rule as usize] = input.filter(|input| match input {
            RuleInput::List(items) => !items.is_empty(),
            RuleInput::Targets(targets) => !targets.is_empty(),
            _ => true,
        });
    }

    pub fn get(&self, rule: Rule) -> Option<&RuleInput> {
        self.0[rule as usize].as_ref()
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.get(rule).is_some()
    }

    pub fn number(&self, rule: Rule) -> Option<u64> {
        let Some(RuleInput::Number(number)) = self.get(rule) else { return None };
        Some(*number)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Rule, &RuleInput)> {
        Rule::ALL.iter().filter_map(|&rule| Some((rule, self.get(rule)?)))
    }

    /// Those that have a say in who gets through, or where to.
    pub fn deciding(&self) -> impl Iterator<Item = (Rule, &RuleInput)> {
        self.iter().filter(|(rule, _)| !rule.only_describes())
    }

    /// The options that set them.
    pub fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        let mut add = |keyword: Keyword, values: &[&str]| {
            words.push(keyword.token().into());
            words.extend(values.iter().map(|&value| value.into()));
        };
        for (rule, input) in self.iter() {
            let keyword = rule.keywords()[0];
            match input {
                // A refusal then speaks of seconds, which most callers gave.
                RuleInput::Number(ms) if rule == Rule::Expiry && ms % 1000 == 0 => {
                    add(Keyword::ExAt, &[&(ms / 1000).to_string()]);
                }
                RuleInput::Number(ms) if rule == Rule::Expiry => {
                    add(Keyword::PxAt, &[&ms.to_string()])
                }
                RuleInput::Number(number) => add(keyword, &[&number.to_string()]),
                RuleInput::Text(text) => add(keyword, &[text]),
                RuleInput::List(items) => items.iter().for_each(|item| add(keyword, &[item])),
                RuleInput::Targets(all) => {
                    all.iter().for_each(|it| add(keyword, &[&it.condition, &it.url]))
                }
                RuleInput::Flag => add(keyword, &[]),
                RuleInput::PasswordHash(hash) => add(Keyword::PasswordHash, &[hash]),
            }
        }
        words
    }
}

impl RuleInput {
    /// For a rule that is a time.
    pub fn time(rule: Rule, millis: u64) -> Self {
        Self::Number(if rule.value_type() == RuleType::KeyExpiry { millis } else { millis / 1000 })
    }
}
