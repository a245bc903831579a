//! The cells that only describe a link. A bad one gives a warning, and never costs the link.

use shorten_core::link::{MAX_TAG_BYTES, MAX_TAGS, MAX_TITLE_BYTES, Rule};

use super::rules::time;
use crate::import::entry::{ImportAction, Reason};
use crate::import::layout::{Cells, Field};
use crate::import::values::{self, DateParser};
use crate::links::draft::{History, LinkDraft};
use crate::links::rule_inputs::RuleInput;
use crate::text::terminal::{counted, quoted};
use crate::text::words::shortened;

/// Fails only if a visit limit rests on visits that cannot be read.
pub fn add(
    cells: &Cells,
    dates: &DateParser,
    draft: &mut LinkDraft,
    notes: &mut Vec<ImportAction>,
) -> Result<(), Reason> {
    let mut warnings = Vec::new();
    let visits = match cells.parse(Field::Visits, values::count) {
        Err(reason) if draft.rules.has(Rule::MaxVisits) => return Err(reason),
        visits => visits,
    };
    let mut or_warn = |what: &str, cell: Result<Option<u64>, Reason>| {
        cell.inspect_err(|reason| warnings.push(format!("leaving out the {what}: {reason}")))
            .ok()?
    };
    let history = History {
        created_us: or_warn("creation time", time(cells, Field::Created, dates))
            .map(|ms| ms / 1000 * 1_000_000),
        visits: or_warn("visits", visits).unwrap_or(0),
        ..History::default()
    };
    draft.history = Some(history).filter(|history| *history != History::default());
    let title = Some(title(cells.text(Field::Title), &mut warnings)).filter(|it| !it.is_empty());
    draft.rules.set(Rule::Title, title.map(|title| RuleInput::Text(title.into())));
    draft.rules.set(
        Rule::Tags,
        Some(RuleInput::List(tags(values::list(cells.text(Field::Tags)), &mut warnings))),
    );
    notes.extend(warnings.into_iter().map(ImportAction::Note));
    Ok(())
}

fn title<'a>(whole: &'a str, warnings: &mut Vec<String>) -> &'a str {
    if whole.len() <= MAX_TITLE_BYTES {
        return whole;
    }
    warnings.push(format!("the title is shortened to {MAX_TITLE_BYTES} bytes"));
    shortened(whole, MAX_TITLE_BYTES).trim_end()
}

fn tags(given: Vec<String>, warnings: &mut Vec<String>) -> Vec<String> {
    let mut kept = Vec::new();
    let mut distinct = 0;
    let mut left_out = Vec::new();
    for tag in given {
        let is_valid = (1..=MAX_TAG_BYTES).contains(&tag.len()) && !tag.contains(char::is_control);
        if kept.contains(&tag) {
            // The server drops repeats, but a row without a code gets one from all its tags.
            if kept.len() - distinct < MAX_TAGS {
                kept.push(tag);
            }
        } else if is_valid && distinct < MAX_TAGS {
            distinct += 1;
            kept.push(tag);
        } else {
            left_out.push(tag);
        }
    }
    if let Some(first) = left_out.first() {
        warnings.push(format!(
            "leaving out {}, such as {}: a link takes {MAX_TAGS} tags of 1 to {MAX_TAG_BYTES} bytes \
             without control characters",
            counted(left_out.len() as u64, "tag"),
            quoted(first)
        ));
    }
    kept
}
