//! How a link that was already there differs from its row. The import leaves such a link as it is.

use shorten_core::arguments::{Keyword, Options, parse_number};
use shorten_core::link::{ALIAS_GRAMMAR, Rule, RuleValue, Rules, Status, Terms};

use super::entry::{Link, words};
use crate::links::link;
use crate::text::terminal::quoted;

pub struct Difference {
    pub text: String,
    /// False if only the title or the tags differ.
    pub changes_who_gets_through: bool,
}

pub fn difference(row: &Link, here: &link::Link) -> Option<Difference> {
    // A retired code leads nowhere, whatever else it has.
    if row.is_retired {
        return None;
    }
    let words: Vec<&[u8]> = words(&row.command).skip(3).collect();
    let options = Options::parse(ALIAS_GRAMMAR, &words).ok()?;
    let rules = Rules::parse(&options, 0).ok()?;

    let visits = options.get(Keyword::Visits).and_then(parse_number).unwrap_or(0);
    let is_used_up =
        Terms::new(None, |rule| rules.number(rule), || visits).status(|| 0) == Status::Exhausted;
    let status = here.status_without_blocking();
    let in_file = match (options.has(Keyword::Disabled), status) {
        (true, Status::Disabled) => None,
        (true, _) => Some("disabled"),
        (false, Status::Disabled) => Some("not disabled"),
        // A link that has been used up since is the same link.
        (false, _) => (is_used_up && status != Status::Exhausted).then_some("exhausted"),
    };
    if let (Some(why), Some(_)) = (row.locked, in_file) {
        let text = format!("it was {why}, but is already here and open");
        return Some(Difference { text, changes_who_gets_through: true });
    }

    let differing =
        Vec::from_iter(Rule::ALL.iter().filter(|&&rule| rules.get(rule) != here.rules.get(rule)));
    let of_status =
        in_file.map(|in_file| format!("status is {} here, {in_file} in the file", status.name()));
    let of_rules = differing.iter().map(|&&rule| {
        format!(
            "{} is {} here, {} in the file",
            rule.name(),
            shown(rule, &here.rules),
            shown(rule, &rules)
        )
    });
    let parts: Vec<String> = of_status.into_iter().chain(of_rules).collect();
    (!parts.is_empty()).then(|| Difference {
        text: format!("it is already here and was left as it is: {}", parts.join("; ")),
        changes_who_gets_through: in_file.is_some()
            || differing.iter().any(|rule| !rule.only_describes()),
    })
}

fn shown(rule: Rule, rules: &Rules) -> String {
    let text = |bytes: &[u8]| quoted(&String::from_utf8_lossy(bytes));
    match rules.get(rule) {
        None => "unset".into(),
        Some(&RuleValue::Number(number)) => {
            link::time_of(rule.form(), number).unwrap_or(number.to_string())
        }
        Some(RuleValue::Text(bytes)) => text(bytes),
        Some(RuleValue::List(items)) => text(&items.join(&b'|')),
    }
}
