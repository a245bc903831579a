//! A link as SHORTEN.INFO describes it.

use std::collections::HashMap;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use percent_encoding::percent_decode_str;
use redis::{FromRedisValue, ParsingError, Value};
use serde_json::json;
use shorten_core::arguments::Keyword;
use shorten_core::link::password::PASSWORD_HASH;
use shorten_core::link::{
    Availability, Destination, EXACT_EXPIRY, Purpose, Rule, RuleType, RuleValue, Rules, Status,
    Tags,
};

use super::time::now_ms;

pub const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

pub struct LinkInfo {
    pub code: String,
    /// Only with `FULL`, and if the namespace has a base URL.
    pub short_url: Option<String>,
    /// Bytes, because a raw SET can store anything.
    pub url: Vec<u8>,
    pub status: Status,
    pub owned: bool,
    /// Whether changing it needs FORCE.
    pub shared: bool,
    pub visits: u64,
    pub created: Option<u64>,
    pub created_us: Option<u64>,
    pub creator: Option<String>,
    pub rules: Rules,
    pub id: Option<Vec<u8>>,
}

impl FromRedisValue for LinkInfo {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        let mut fields = ReplyFields::from_redis_value(value)?;
        let status: String = fields.take("status")?;
        Ok(Self {
            code: fields.take("code")?,
            short_url: fields.take("short_url")?,
            url: fields.take("url")?,
            status: Status::named(&status)
                .ok_or_else(|| format!("unknown link status {status}"))?,
            owned: fields.take("owned")?,
            shared: fields.take::<Option<bool>>("shared")?.unwrap_or(false),
            visits: fields.take("visits")?,
            created: fields.take("created")?,
            created_us: fields.take("created_us")?,
            creator: fields.take("creator")?,
            rules: Rules::collect(|rule| fields.take_rule(rule))?,
            id: fields.take("id")?,
        })
    }
}

impl LinkInfo {
    /// `blocked` comes from the server's settings, not from the link.
    pub fn status_without_blocking(&self) -> Status {
        if self.status != Status::Blocked {
            return self.status;
        }
        self.availability().status(now_ms)
    }

    /// Whether EXPAND leads to this link's own URL, or to a target.
    pub fn expands(&self) -> bool {
        // The server has found it open, by its own clock.
        let availability =
            Availability { not_before: None, not_after: None, ..self.availability() };
        self.status == Status::Active
            && availability.decide(Purpose::Expand, || 0).destination == Some(Destination::Own)
    }

    fn availability(&self) -> Availability {
        Availability::new(
            None,
            |rule| self.rules.get(rule).is_some(),
            |rule| self.rules.number(rule),
            || self.visits,
        )
    }
}

/// The one that takes the rule's value as SHORTEN.INFO gives it. So every time is in Unix seconds.
pub fn keyword_of(rule: Rule) -> Keyword {
    if rule.value_type() == RuleType::KeyExpiry { Keyword::ExAt } else { rule.keywords()[0] }
}

/// In ISO 8601, if a number of this form is a time.
pub fn time_of(form: RuleType, number: u64) -> Option<String> {
    moment(form, number).map(|moment| format!("{moment}Z"))
}

/// In UTC.
pub fn moment(form: RuleType, number: u64) -> Option<DateTime> {
    let since_epoch = match form {
        RuleType::KeyExpiry => SignedDuration::from_millis(number.cast_signed()),
        RuleType::Time => SignedDuration::from_secs(number.cast_signed()),
        RuleType::Count | RuleType::Text | RuleType::List | RuleType::Url => return None,
        RuleType::Targets | RuleType::Flag | RuleType::Secret => return None,
    };
    Some(EPOCH.saturating_add(since_epoch))
}

/// A list, because many JSON readers would lose the order of an object's keys.
pub fn targets_as_json<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> serde_json::Value {
    let text = String::from_utf8_lossy;
    pairs.map(|(condition, url)| json!({"condition": text(condition), "url": text(url)})).collect()
}

/// A map reply whose entries differ in type.
pub struct ReplyFields(HashMap<String, Value>);

impl ReplyFields {
    pub fn take<T: FromRedisValue>(&mut self, name: &str) -> Result<T, ParsingError> {
        T::from_redis_value(self.0.remove(name).unwrap_or(Value::Nil))
    }

    fn take_flag(&mut self, rule: Rule) -> Result<Option<RuleValue>, ParsingError> {
        Ok(self.take::<Option<u8>>(rule.name())?.map(|_| RuleValue::Flag))
    }

    fn take_rule(&mut self, rule: Rule) -> Result<Option<RuleValue>, ParsingError> {
        let text = |text: String| RuleValue::Text(text.into());
        let list = |items: Vec<String>| RuleValue::List(Tags(items.join("\n").into()));
        let targets = |pairs: Vec<(Vec<u8>, Vec<u8>)>| {
            RuleValue::Targets(
                pairs.iter().map(|(condition, url)| (&**condition, &**url)).collect(),
            )
        };
        Ok(match rule.value_type() {
            RuleType::KeyExpiry => self.take::<Option<_>>(EXACT_EXPIRY)?.map(RuleValue::Number),
            RuleType::Time | RuleType::Count => {
                self.take::<Option<_>>(rule.name())?.map(RuleValue::Number)
            }
            RuleType::Targets => self.take::<Option<_>>(rule.name())?.map(targets),
            RuleType::Text | RuleType::Url => self.take::<Option<_>>(rule.name())?.map(text),
            RuleType::Flag => self.take_flag(rule)?,
            // Without WITHHASH, only that there is one.
            RuleType::Secret => {
                self.take::<Option<_>>(PASSWORD_HASH)?.map(text).or(self.take_flag(rule)?)
            }
            RuleType::List => self.take::<Option<_>>(rule.name())?.map(list),
        })
    }
}

impl FromRedisValue for ReplyFields {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        HashMap::from_redis_value(value).map(Self)
    }
}

/// The parts of `https://host/prefix/code`, `host/code`, `/code/` or a bare `code`.
pub struct ShortLink<'a> {
    pub host: &'a str,
    pub path_prefix: &'a str,
    pub code: String,
}

impl<'a> ShortLink<'a> {
    pub fn split(text: &'a str) -> Self {
        let after_scheme = text.split_once("://").map(|(_, rest)| rest);
        let rest = after_scheme.unwrap_or(text);
        let (host, path) = match rest.split_once('/') {
            Some((host, path)) if after_scheme.is_some() || host.contains(['.', ':']) => {
                (host, path.split(['?', '#']).next().unwrap_or(path))
            }
            None if after_scheme.is_some() => (rest, ""),
            _ => ("", rest),
        };
        let path = path.trim_matches('/');
        let (path_prefix, code) = path.rsplit_once('/').unwrap_or(("", path));
        let code = percent_decode_str(code).decode_utf8_lossy().into_owned();
        Self { host, path_prefix, code }
    }

    /// All that follows the host. A code can hold `/`, so it may be any end of this.
    pub fn path(&self) -> String {
        match &*percent_decode_str(self.path_prefix).decode_utf8_lossy() {
            "" => self.code.clone(),
            prefix => format!("{prefix}/{}", self.code),
        }
    }
}
