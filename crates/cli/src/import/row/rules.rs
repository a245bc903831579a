//! Who got through a row's link, and when. A cell that cannot be read refuses the row.

use shorten_core::link::{Rule, StoredState};

use crate::import::entry::{ImportLink, Reason};
use crate::import::layout::{Authority, Cell, Cells, Field, Meaning, simplified};
use crate::import::values::{self, DateParser, is_set, means_none};
use crate::links::rule_inputs::{RuleInput, RuleInputs};
use crate::text::terminal::quoted;

pub fn add(cells: &Cells, dates: &DateParser, link: &mut ImportLink) -> Result<(), Reason> {
    link.draft.state = state(cells)?;
    for Cell { name, text, meaning, .. } in &cells.all {
        let see = |reason| format!("{reason} (see {})", quoted(name));
        match *meaning {
            Meaning::Refuses(test, reason) if test(text) => return Err(see(reason)),
            Meaning::Closes(reason) if is_set(text) => link.close(see(reason)),
            Meaning::Remarks(remark) if is_set(text) => link.remark = Some(remark.into()),
            _ => {}
        }
    }
    link.draft.rules = rules(cells, dates)?;
    if link.draft.is_retired() {
        link.draft.rules.set(Rule::Expiry, None);
    }
    if !means_none(cells.text(Field::UncountedLimit)) {
        link.close("limited in its visits, of which an unknown number is used");
    }
    // These statuses follow from a rule, which the row may lack.
    let status = simplified(cells.text(Field::Status));
    let rules = &link.draft.rules;
    let visits = values::count(cells.text(Field::Visits)).ok();
    let is_explained = match &*status {
        "pending" => rules.has(Rule::NotBefore),
        "ended" => rules.has(Rule::NotAfter),
        "exhausted" => rules.number(Rule::MaxVisits).is_some_and(|limit| visits >= Some(limit)),
        _ => true,
    };
    if !is_explained {
        link.close(format!("{status}, for a cause that the row does not give"));
    }
    Ok(())
}

pub fn state(cells: &Cells) -> Result<Option<StoredState>, Reason> {
    let status = cells.parse(Field::Status, values::status)?;
    // A column that the user calls that may have a mark or nothing.
    let is_marked = cells.get(Field::Enabled).is_some_and(|cell| cell.authority == Authority::Flag);
    let is_enabled = cells.parse(Field::Enabled, values::flag)?.unwrap_or(!is_marked);
    let is_off = !is_enabled || is_set(cells.text(Field::Disabled));
    Ok(status.flatten().or(is_off.then_some(StoredState::Disabled)))
}

pub fn time(cells: &Cells, field: Field, dates: &DateParser) -> Result<Option<u64>, Reason> {
    cells.parse(field, |text| dates.read(text)).map(Option::flatten)
}

fn rules(cells: &Cells, dates: &DateParser) -> Result<RuleInputs, Reason> {
    let url = |field| Some(cells.text(field)).filter(|text| !means_none(text));
    let flag = |field| cells.parse(field, values::flag);
    let earlier = |one: Option<u64>, other| one.into_iter().chain(other).min();
    let mut expiry = time(cells, Field::Expires, dates)?;
    let mut end = time(cells, Field::NotAfter, dates)?;
    let limit = limit(cells, Field::MaxVisits)?.or(limit(cells, Field::UncountedLimit)?);
    let mut fallback = url(Field::Fallback);
    // A link that leads elsewhere after its time has ended, but is not gone.
    if let Some(url) = url(Field::AfterExpiry) {
        end = earlier(end, expiry.take());
        fallback = fallback.or(end.or(limit).and(Some(url)));
    }
    let expiry = earlier(expiry, time(cells, Field::Removal, dates)?);
    let start = time(cells, Field::NotBefore, dates)?;
    let is_exact = flag(Field::Exact)? == Some(true) || flag(Field::ForwardsQuery)? == Some(false);
    let password = cells.get(Field::Password).filter(|cell| !cell.text.is_empty());

    let mut rules = RuleInputs::default();
    for (rule, millis) in [(Rule::Expiry, expiry), (Rule::NotBefore, start), (Rule::NotAfter, end)]
    {
        rules.set(rule, millis.map(|millis| RuleInput::time(rule, millis)));
    }
    rules.set(Rule::MaxVisits, limit.map(RuleInput::Number));
    rules.set(Rule::Fallback, fallback.map(|url| RuleInput::Text(url.into())));
    rules.set(Rule::Password, password.map(|cell| RuleInput::Text(cell.raw.into())));
    rules.set(Rule::NoCase, (flag(Field::NoCase)? == Some(true)).then_some(RuleInput::Flag));
    rules.set(Rule::Exact, is_exact.then_some(RuleInput::Flag));
    Ok(rules)
}

/// A `clicks_limit` of 0 is no limit. A `maxVisits` of 0 may as well allow nobody, so the server
/// refuses it.
fn limit(cells: &Cells, field: Field) -> Result<Option<u64>, Reason> {
    match cells.get(field) {
        Some(cell) if cell.text == "0" && simplified(cell.name) != "clickslimit" => Ok(Some(0)),
        Some(cell) if !means_none(cell.text) => cells.parse(field, values::count),
        _ => Ok(None),
    }
}
