//! A link as `SHORTEN.INFO` and the lists describe it.

use shorten_core::Result;
use shorten_core::key::Scope;
use shorten_core::link::{Availability, EXACT_EXPIRY, Field, Record, Rule, RuleType, RuleValue};

use crate::links::keyspace::Keyspace;
use crate::links::{StoredLink, stats};
use crate::redis::{self, Reply};

pub type MapEntries = Vec<(&'static str, Reply)>;

/// What the link's own key holds. That key must be closed before its statistics are read.
pub struct Description {
    url: Reply,
    is_plain: bool,
    availability: Availability,
    own_visits: u64,
    is_whole: Result<()>,
    details: MapEntries,
}

impl Description {
    pub fn of(link: &StoredLink, scope: Scope) -> Self {
        let created_us = link.record().and_then(Record::created_us);
        let mut details =
            Vec::from_iter(created_us.map(|time| ("created", Reply::Number(time / 1_000_000))));
        for &rule in Rule::ALL {
            details.extend(link.rule(rule).into_iter().flat_map(|value| entries(rule, value)));
        }
        details.extend(link.field(Field::Id).map(|id| ("id", Reply::text(id))));
        details.extend(created_us.map(|time| ("created_us", Reply::Number(time))));
        details.extend(link.field(Field::Creator).map(|name| ("creator", Reply::text(name))));
        details.extend(link.is_shared().then_some(("shared", Reply::Number(1))));
        let url = Reply::text(link.url());
        let is_plain = link.is_plain();
        Self {
            url,
            is_plain,
            availability: link.availability(scope),
            own_visits: link.own_visits(),
            is_whole: link.check_is_whole(),
            details,
        }
    }

    /// One damaged key must not end a list of all the others, so it gets an entry `error`. Also
    /// returns the visits in the link's statistics.
    pub fn finish_listed(
        mut self,
        keyspace: &mut Keyspace,
        scope: Scope,
        code: &[u8],
    ) -> (MapEntries, u64) {
        let is_whole = std::mem::replace(&mut self.is_whole, Ok(()));
        let counted = is_whole.and_then(|()| stats::visits(keyspace, scope, code));
        let visits = *counted.as_ref().unwrap_or(&0);
        self.details.extend(counted.err().map(|error| ("error", Reply::text(error.to_string()))));
        (self.finish(code, visits), visits)
    }

    /// `counted` is the number of visits in the link's statistics.
    pub fn finish(self, code: &[u8], counted: u64) -> MapEntries {
        let mut entries = vec![
            ("code", Reply::text(code)),
            ("url", self.url),
            (
                "status",
                Reply::text(self.availability.after_visits(counted).status(redis::now_ms).name()),
            ),
            ("owned", Reply::Number((!self.is_plain).into())),
            ("visits", Reply::Number(self.own_visits.saturating_add(counted))),
        ];
        entries.extend(self.details);
        entries
    }
}

fn entries(rule: Rule, value: RuleValue) -> MapEntries {
    let reply = match value {
        _ if rule.value_type() == RuleType::Secret => Reply::Number(1),
        RuleValue::Flag => Reply::Number(1),
        RuleValue::Number(ms) if rule.value_type() == RuleType::KeyExpiry => {
            return vec![
                (rule.name(), Reply::Number(ms / 1000)),
                (EXACT_EXPIRY, Reply::Number(ms)),
            ];
        }
        RuleValue::Number(number) => Reply::Number(number),
        RuleValue::Text(text) => Reply::Text(text),
        RuleValue::List(items) => Reply::Array(items.iter().map(Reply::text).collect()),
        // Not a map, because many clients would lose the order.
        RuleValue::Targets(targets) => {
            Reply::Array(targets.iter().flat_map(<[_; 2]>::from).map(Reply::text).collect())
        }
    };
    vec![(rule.name(), reply)]
}
