//! The code of a row that has none. Every run of every release must arrive at the same one, or
//! importing a file again would make a second link. So nothing here may change.

use shorten_core::key::encoding::DIGITS;
use shorten_core::link::{Rule, StoredState};

use super::rules::{state, time};
use crate::import::entry::{ImportLink, Reason};
use crate::import::layout::{Authority, Cells, Field, simplified};
use crate::import::values::{DateParser, is_set};
use crate::links::draft::{LinkDraft, Naming};
use crate::links::rule_inputs::{RuleInput, RuleInputs};
use crate::text::words::is_among;

/// Columns with these names have no part in a code, and nor have those that a flag names.
const UNCOUNTED_NAMES: &str = "totalvisits clickcount clickscount hitcount accesscount views viewcount \
    uses usecount opens opencount expirytime expirationtime expiretime expireat expiredate expireson validfrom";
/// A row in which a column with such a name is set counts as disabled.
const LOCK_NAMES: [&str; 4] = ["banned", "blocked", "password", "protected"];

pub fn assign(cells: &Cells, dates: &DateParser, link: &mut ImportLink) -> Result<(), Reason> {
    let draft = &mut link.draft;
    // Anyone could compute the code, and use up the visits.
    if draft.rules.has(Rule::MaxVisits) {
        return Err("a link with a visit limit needs a code in the file".into());
    }
    draft.rules.set(Rule::NoCase, None);
    let counts = |field| {
        let cell = cells.get(field).filter(|cell| cell.authority != Authority::Flag);
        cell.is_some_and(|cell| !is_among(UNCOUNTED_NAMES, &simplified(cell.name)))
    };
    let is_locked = cells.all.iter().any(|cell| {
        is_set(cell.text) && LOCK_NAMES.iter().any(|word| simplified(cell.name).contains(word))
    });
    let has_state = [Field::Status, Field::Disabled, Field::Enabled].into_iter().any(counts);
    let state = state(cells)?.filter(|_| has_state).or(is_locked.then_some(StoredState::Disabled));
    let mut rules = RuleInputs::default();
    let expiry = time(cells, Field::Expires, dates)?
        .filter(|_| counts(Field::Expires) && !draft.is_retired());
    rules.set(Rule::Expiry, expiry.map(RuleInput::Number));
    for (rule, field) in [
        (Rule::NotBefore, Field::NotBefore),
        (Rule::Title, Field::Title),
        (Rule::Tags, Field::Tags),
    ] {
        rules.set(rule, draft.rules.get(rule).filter(|_| counts(field)).cloned());
    }
    let counted = words(created(draft).filter(|_| counts(Field::Created)), &rules, state);
    let all = words(created(draft), &draft.rules, draft.state);

    draft.naming = if !counted.is_empty() || draft.visits() > 0 && counts(Field::Visits) {
        Naming::Code(hashed(&draft.url, counted))
    } else if all.is_empty() && draft.rules == RuleInputs::default() {
        Naming::Deduped
    } else {
        // SHORTEN would give a link with rules a random code.
        Naming::Code(hashed(&draft.url, all))
    };
    link.has_new_code = true;
    Ok(())
}

fn created(draft: &LinkDraft) -> Option<u64> {
    Some(draft.history.as_ref()?.created_us? / 1_000_000)
}

fn words(created: Option<u64>, rules: &RuleInputs, state: Option<StoredState>) -> Vec<String> {
    let mut words =
        Vec::from_iter(created.into_iter().flat_map(|it| ["CREATED".into(), it.to_string()]));
    for (rule, keyword) in [
        (Rule::NotBefore, "NOTBEFORE"),
        (Rule::Expiry, "PXAT"),
        (Rule::Title, "TITLE"),
        (Rule::Tags, "TAG"),
        (Rule::NotAfter, "NOTAFTER"),
        (Rule::Fallback, "FALLBACK"),
        (Rule::Targets, "TARGET"),
    ] {
        let values = match rules.get(rule) {
            Some(RuleInput::Number(number)) => vec![number.to_string()],
            Some(RuleInput::Text(text)) => vec![text.clone()],
            Some(RuleInput::List(items)) => items.clone(),
            Some(RuleInput::Targets(all)) => {
                all.iter().map(|it| format!("{}\0{}", it.condition, it.url)).collect()
            }
            Some(RuleInput::Flag | RuleInput::PasswordHash(_)) | None => continue,
        };
        words.extend(values.into_iter().flat_map(|value| [keyword.into(), value]));
    }
    words.extend(
        state.map(|it| if it == StoredState::Deleted { "RETIRED" } else { "DISABLED" }.into()),
    );
    words
}

fn hashed(url: &str, words: Vec<String>) -> String {
    let text = Vec::from_iter([url.to_owned()].into_iter().chain(words)).join("\0");
    let hash = murmur3::murmur3_x64_128_of_slice(text.as_bytes(), 0);
    (0..10).map(|place| char::from(DIGITS[(hash / 62_u128.pow(place) % 62) as usize])).collect()
}
