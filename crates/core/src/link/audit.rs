//! The line that `shorten.audit` writes for a change to a link.

use super::password;
use super::rule::{Rule, RuleValue};
use super::rules::Rules;
use crate::url::host_of;

/// The server cuts a line at 1,024 bytes. The changed values share this much of it.
const VALUE_BYTES: usize = 440;
/// Numbers and states are short, so no other value is cut shorter than this.
const HOST_BYTES: usize = 30;
const NAME_BYTES: usize = 80;

/// A link before or after a change.
#[derive(Default)]
pub struct AuditSnapshot {
    pub url: Option<Vec<u8>>,
    /// `plain`, `enabled`, `disabled`, `deleted`, `erased` or `purged`. Empty before a create.
    pub state: &'static str,
    pub rules: Rules,
}

pub struct AuditEntry<'a> {
    pub command: &'a str,
    /// `None` if another module made the change.
    pub user: Option<&'a [u8]>,
    pub namespace: &'a [u8],
    pub code: &'a [u8],
    pub before: AuditSnapshot,
    pub after: AuditSnapshot,
}

impl AuditEntry<'_> {
    /// `None` if nothing changed.
    pub fn line(&self) -> Option<String> {
        let changes = self.before.values().zip(self.after.values());
        let changes: Vec<_> = changes.filter(|(before, after)| before != after).collect();
        let values = changes.iter().flat_map(|(before, after)| [&before.1, &after.1]);
        let room = fair_share(
            values.map(|value| audit_value(value.as_deref(), VALUE_BYTES).len()).collect(),
        )?;
        let [user, namespace, code] = [self.user, Some(self.namespace), Some(self.code)]
            .map(|name| audit_value(name, NAME_BYTES));
        let mut line =
            format!("audit: {} user={user} namespace={namespace} code={code}", self.command);
        for ((name, before), (_, after)) in changes {
            line += &format!(
                " {name}={}->{}",
                audit_value(before.as_deref(), room),
                audit_value(after.as_deref(), room)
            );
        }
        Some(line)
    }
}

/// The most that one value may take, so that long ones get what short ones leave.
fn fair_share(mut lengths: Vec<usize>) -> Option<usize> {
    lengths.sort_unstable();
    let mut left = VALUE_BYTES;
    let mut share = None;
    for (done, &length) in lengths.iter().enumerate() {
        let even = left / (lengths.len() - done);
        left -= length.min(even);
        share = Some(even);
        if length > even {
            break;
        }
    }
    share
}

impl AuditSnapshot {
    fn values(&self) -> impl Iterator<Item = (&'static str, Option<Vec<u8>>)> {
        let rules = Rule::ALL.iter().map(move |&rule| {
            let value = match rule {
                Rule::Password => self.rules.password_hash().map(password::label),
                _ => self.rules.get(rule).map(RuleValue::to_bytes),
            };
            (rule.name(), value)
        });
        // A URL that is cut can hide where it leads, and the end of a host says most.
        let host = self.url.as_deref().map(|url| {
            let host = host_of(url);
            host[host.len().saturating_sub(HOST_BYTES)..].to_vec()
        });
        let state = (!self.state.is_empty()).then(|| self.state.into());
        [("state", state), ("url", self.url.clone()), ("host", host)].into_iter().chain(rules)
    }
}

/// In quotes, with quotes and line breaks escaped, so that no text can pose as another field or
/// line.
pub(crate) fn audit_value(text: Option<&[u8]>, room: usize) -> String {
    let Some(text) = text else { return "none".into() };
    let mut escaped = String::new();
    for character in String::from_utf8_lossy(&text[..text.len().min(room + 4)]).chars() {
        if escaped.len() + character.escape_debug().map(char::len_utf8).sum::<usize>() > room {
            return format!("\"{escaped}\"...");
        }
        escaped.extend(character.escape_debug());
    }
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_line_fits_in_the_servers_log_whole() {
        let snapshot = |state, text: &str| AuditSnapshot {
            url: Some(text.repeat(9000).into()),
            state,
            rules: Rules::collect(|_| Ok::<_, ()>(Some(RuleValue::Text(text.repeat(900).into()))))
                .unwrap(),
        };
        for text in ["x", "\u{10ffff}", "\n\""] {
            let name = text.repeat(300);
            let (before, after) =
                (snapshot("enabled", text), snapshot("disabled", &format!("{text}y")));
            let (user, namespace, code) = (Some(name.as_bytes()), name.as_bytes(), name.as_bytes());
            let line = AuditEntry { command: "SHORTEN.EDIT", user, namespace, code, before, after }
                .line()
                .unwrap();
            assert!(
                line.len() < 1000 && !line.contains('\n') && line.contains(" tags="),
                "{}",
                line.len()
            );
        }
    }

    #[test]
    fn a_url_that_is_cut_still_shows_where_it_leads() {
        let snapshot =
            |url: String| AuditSnapshot { url: Some(url.into()), ..AuditSnapshot::default() };
        let before = snapshot("https://a.example/".into());
        let after = snapshot(format!("https://bank.example.{}@evil.example/", "a".repeat(900)));
        let change =
            AuditEntry { command: "", user: None, namespace: b"", code: b"", before, after };
        let line = change.line().unwrap();
        assert!(
            line.ends_with(r#""... host="a.example"->"evil.example""#) && line.len() > VALUE_BYTES,
            "{line}"
        );
    }
}
