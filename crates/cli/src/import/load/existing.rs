//! How a link that was already there differs from its row. The import leaves such a link as it is.

use shorten_core::link::{Rule, RuleValue, Rules, Status};

use crate::import::entry::{self, AliasOptions, HostCheck, ImportLink};
use crate::links::link;
use crate::text::terminal::quoted;

pub struct Difference {
    pub text: String,
    /// False if only the title or the tags differ.
    pub changes_who_gets_through: bool,
}

impl Difference {
    fn of(parts: &[String], changes_who_gets_through: bool) -> Self {
        let text = format!("it is already here and was left as it is: {}", parts.join("; "));
        Self { text, changes_who_gets_through }
    }
}

pub fn difference(row: &ImportLink, here: &link::LinkInfo) -> Option<Difference> {
    let AliasOptions { rules, is_disabled, is_used_up, id } = row.wanted(0).ok()?;
    // The server refuses a row that has an id which the link lacks.
    let of_id = here.id.as_deref().filter(|_| id.is_none());
    let of_id = of_id.map(|id| format!("id is {} here, unset in the file", text(id)));
    // A retired code leads nowhere, whatever rules it has.
    if row.is_retired {
        return of_id.map(|part| Difference::of(&[part], true));
    }

    let status = here.status_without_blocking();
    let in_file = match (is_disabled, status) {
        (true, Status::Disabled) => None,
        (false, Status::Disabled) if row.host_check == HostCheck::Waived => None,
        (true, _) => Some("disabled"),
        (false, Status::Disabled) => Some("not disabled"),
        // A link that has been used up since is the same link.
        (false, _) => {
            (is_used_up && !entry::is_used_up(&here.rules, here.visits)).then_some("exhausted")
        }
    };
    if let (Some(why), Some(_)) = (&row.disabled_reason, in_file) {
        let text = format!("it was {why}, but is already here and open");
        return Some(Difference { text, changes_who_gets_through: true });
    }

    let differing =
        Vec::from_iter(Rule::ALL.iter().filter(|&&rule| rules.get(rule) != here.rules.get(rule)));
    let of_status =
        in_file.map(|in_file| format!("status is {} here, {in_file} in the file", status.name()));
    let of_rules = differing.iter().map(|&&rule| {
        if rule == Rule::Password && rules.get(rule).and(here.rules.get(rule)).is_some() {
            return "the password's hash is not that of the file".into();
        }
        format!(
            "{} is {} here, {} in the file",
            rule.name(),
            shown(rule, &here.rules),
            shown(rule, &rules)
        )
    });
    let matters =
        in_file.is_some() || of_id.is_some() || differing.iter().any(|rule| !rule.only_describes());
    let parts: Vec<String> = of_status.into_iter().chain(of_rules).chain(of_id).collect();
    (!parts.is_empty()).then(|| Difference::of(&parts, matters))
}

fn text(bytes: &[u8]) -> String {
    quoted(&String::from_utf8_lossy(bytes))
}

fn shown(rule: Rule, rules: &Rules) -> String {
    match rules.get(rule) {
        None => "unset".into(),
        Some(_) if rule == Rule::Password => "set".into(),
        Some(&RuleValue::Number(number)) => {
            link::time_of(rule.value_type(), number).unwrap_or(number.to_string())
        }
        Some(RuleValue::List(items)) => text(&Vec::from_iter(items.iter()).join(&b'|')),
        Some(other) => text(&other.to_bytes()),
    }
}
