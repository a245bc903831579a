//! The server takes a row for a link that is already there if their URL, state and rules agree. These
//! are the ways in which they may still differ. The import leaves the link as it is.

use shorten_core::link::Rule;

use crate::import::entry::Reason;
use crate::links::draft::LinkDraft;
use crate::links::link::LinkInfo;
use crate::links::rule_inputs::{RuleInput, RuleInputs};

/// An error refuses the row, and anything else is only a note.
pub fn difference(draft: &LinkDraft, here: &LinkInfo) -> Result<Option<&'static str>, Reason> {
    if draft.is_used_up() && draft.rules.number(Rule::MaxVisits) > Some(here.visits) {
        return Err("it is already here with visits left, but is used up in the file".into());
    }
    if here.id.is_some() && draft.id().is_none() {
        return Err("it is already here with an id, but has none in the file".into());
    }
    let stored = RuleInputs::of(&here.rules);
    let is_same = |rule| match (stored.get(rule), draft.rules.get(rule)) {
        // The server drops repeats.
        (Some(RuleInput::List(one)), Some(RuleInput::List(other))) => {
            one.iter().all(|it| other.contains(it)) && other.iter().all(|it| one.contains(it))
        }
        (one, other) => one == other,
    };
    // A plain link without visits takes those of its row.
    let lacks_visits = here.visits < draft.visits() && (here.owned || here.visits > 0);
    let differs = lacks_visits || ![Rule::Title, Rule::Tags].into_iter().all(is_same);
    let note = "is already here with another title, other tags or fewer visits, and stays so";
    Ok((differs && !draft.is_retired()).then_some(note))
}
