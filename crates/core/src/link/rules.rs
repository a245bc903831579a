//! The rules of one link, or of one command.

use super::rule::{Rule, RuleValue};
use crate::arguments::Keyword::*;
use crate::arguments::{Grammar, Keyword, Options};
use crate::key::code;
use crate::{Result, quote, refuse};

pub const ALIAS_GRAMMAR: &Grammar = &CHOSEN_CODE.and(&[&[Disabled]]);

pub const RESTORE_GRAMMAR: &Grammar = &CHOSEN_CODE.and(&[
    &[Disabled, Retired, Plain],
    &[Created, CreatedUs],
    &[Creator],
    &[Visits],
    &[Stats],
    &[Id],
    &[Shared],
    &[CheckHosts],
    &[DryRun],
]);

const CHOSEN_CODE: Grammar = Grammar::of(&[&[Ns], &[Full], &[Nx]]).including(Rule::GRAMMAR);

#[derive(Debug, Default, PartialEq)]
pub struct Rules([Option<RuleValue>; Rule::ALL.len()]);

impl Rules {
    /// Asks `value_of` about every rule, in order.
    pub fn collect<E>(
        mut value_of: impl FnMut(Rule) -> std::result::Result<Option<RuleValue>, E>,
    ) -> std::result::Result<Self, E> {
        let mut rules = Self::default();
        for &rule in Rule::ALL {
            rules.0[rule as usize] = value_of(rule)?;
        }
        Ok(rules)
    }

    /// `accept_url` checks a URL that a rule names, and gives the form to store.
    pub fn parse<'a>(
        options: &Options<'a>,
        now_ms: u64,
        new_salt: fn() -> u128,
        accept_url: impl Fn(&'a [u8]) -> Result<&'a [u8]>,
    ) -> Result<Self> {
        let rules = Self::collect(|rule| rule.parse(options, now_ms, new_salt, &accept_url))?;
        let window = rules.number(Rule::NotBefore).zip(rules.number(Rule::NotAfter));
        // An edit may end a link that has not started, and an import must restore that link.
        if window.is_some_and(|(start, end)| start >= end)
            && options.first_of(&[Created, CreatedUs]).is_none()
        {
            refuse!(ERR, "NOTBEFORE is not before NOTAFTER, so the link could never be followed");
        }
        check_window(|rule| rules.number(rule)).map(|()| rules)
    }

    pub fn get(&self, rule: Rule) -> Option<&RuleValue> {
        self.0[rule as usize].as_ref()
    }

    pub fn number(&self, rule: Rule) -> Option<u64> {
        match self.get(rule)? {
            RuleValue::Number(number) => Some(*number),
            RuleValue::Text(_) | RuleValue::List(_) | RuleValue::Targets(_) | RuleValue::Flag => {
                None
            }
        }
    }

    pub fn password_hash(&self) -> Option<&[u8]> {
        let Some(RuleValue::Text(hash)) = self.get(Rule::Password) else { return None };
        Some(hash)
    }

    /// Refuses a rule that the link's code cannot have. `None` is a code that is yet to be minted.
    pub fn check_code(&self, code: Option<&[u8]>) -> Result<()> {
        match code {
            _ if self.get(Rule::NoCase).is_none() => Ok(()),
            Some(code) if code::is_lowercase(code) => Ok(()),
            Some(code) => refuse!(ERR, "NOCASE needs a code in lower case, not {}", quote(code)),
            None => refuse!(ERR, "NOCASE needs a code of your own; use SHORTEN.ALIAS"),
        }
    }

    pub fn urls(&self) -> impl Iterator<Item = &[u8]> {
        self.iter().flat_map(|(rule, value)| rule.urls_in(value))
    }

    /// The rules that are set.
    pub fn iter(&self) -> impl Iterator<Item = (Rule, &RuleValue)> {
        Rule::ALL.iter().filter_map(|&rule| Some((rule, self.get(rule)?)))
    }
}

pub fn check_window(number_of: impl Fn(Rule) -> Option<u64>) -> Result<()> {
    let window = number_of(Rule::NotBefore).zip(number_of(Rule::Expiry));
    if window.is_some_and(|(start, end_ms)| start.saturating_mul(1000) >= end_ms) {
        refuse!(ERR, "NOTBEFORE is not before the expiry, so the link could never be followed");
    }
    Ok(())
}

/// The rules that `CLEAR` names.
pub fn cleared_rules(options: &Options) -> Result<Vec<Rule>> {
    options.all(Clear).map(rule_with_keyword).collect()
}

fn rule_with_keyword(word: &[u8]) -> Result<Rule> {
    if let Some(rule) = Keyword::parse(word).and_then(Rule::set_by) {
        return Ok(rule);
    }
    let tokens: Vec<_> = Rule::ALL.iter().map(|rule| rule.keywords()[0].token()).collect();
    let (others, last) = tokens.split_at(tokens.len() - 1);
    refuse!(ERR, "CLEAR takes {} or {}, not {}", others.join(", "), last[0], quote(word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::{RuleType, Tags, Targets, password};

    #[test]
    fn every_rule_parses_to_the_value_that_its_type_promises() {
        for &rule in Rule::ALL {
            for keyword in rule.keywords() {
                let mut words = vec![keyword.token().as_bytes(), b"7"];
                let hash = password::parse(Password, b"7", || 0).unwrap();
                match keyword {
                    Target => words.insert(1, b"device:ios"),
                    PasswordHash => words[1] = &hash,
                    _ => words.truncate(1 + keyword.value().words()),
                }
                let rules =
                    Rules::parse(&Options::parse(ALIAS_GRAMMAR, &words).unwrap(), 0, || 0, Ok)
                        .unwrap();
                let [(parsed, value)] = rules.iter().collect::<Vec<_>>()[..] else { panic!() };
                let fits = match rule.value_type() {
                    RuleType::KeyExpiry => matches!(value, RuleValue::Number(7 | 7000)),
                    RuleType::Time | RuleType::Count => *value == RuleValue::Number(7),
                    RuleType::Targets => {
                        *value == RuleValue::Targets(Targets("device:ios 7".into()))
                    }
                    RuleType::Text | RuleType::Url => *value == RuleValue::Text("7".into()),
                    RuleType::List => *value == RuleValue::List(Tags("7".into())),
                    RuleType::Flag => *value == RuleValue::Flag,
                    RuleType::Secret => *value == RuleValue::Text(hash.clone()),
                };
                assert!(parsed == rule && fits, "{keyword:?} gave {value:?}");
                assert_eq!(rule_with_keyword(words[0]).unwrap(), rule);
            }
        }
    }
}
