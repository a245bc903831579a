//! Tells links and id counters from the other keys under the module's prefix.

use shorten_core::key::{self, code};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Link,
    Counter,
}

pub struct Key<'a> {
    pub kind: Kind,
    pub whole: &'a str,
    pub namespace: &'a str,
    /// A link's code, or a counter's `{tag}:name`.
    pub name: &'a str,
}

impl<'a> Key<'a> {
    pub fn parse(prefix: &str, whole: &'a [u8]) -> Option<Self> {
        let whole = str::from_utf8(whole).ok()?;
        let rest = whole.strip_prefix(prefix)?;
        let (scope, tagged) = rest.split_at(rest.find('{')?);
        let namespace = match scope {
            "" => scope,
            _ => scope
                .strip_suffix(':')
                .filter(|name| key::check_namespace(name.as_bytes()).is_ok())?,
        };
        let (kind, name) = match tagged[1..].strip_suffix('}') {
            Some(code) if code::is_valid(code.as_bytes()) => (Kind::Link, code),
            _ if is_counter_name(tagged) => (Kind::Counter, tagged),
            _ => return None,
        };
        Some(Self { kind, whole, namespace, name })
    }
}

pub fn is_counter_name(name: &str) -> bool {
    let parts = name.strip_prefix('{').and_then(|rest| rest.split_once("}:"));
    parts.is_some_and(|(tag, suffix)| {
        code::is_valid(tag.as_bytes()) && matches!(suffix, "counter" | "snowflake")
    })
}

/// A SCAN pattern for all keys of one namespace, or of all.
pub fn pattern(prefix: &str, namespace: Option<&str>) -> String {
    let literal: String = prefix.chars().flat_map(|character| ['\\', character]).collect();
    match namespace {
        Some(name) => format!("{literal}{name}:{{*"),
        None => format!("{literal}*"),
    }
}
