//! From the cells of a row to its links.

mod details;
mod names;
mod new_code;
mod rules;
mod targets;

use shorten_core::link::Rule;

use super::entry::{ImportAction, ImportLink, Reason, check_code};
use super::layout::{Cells, Field, Meaning, simplified};
use super::options::FileOptions;
use super::values;
use crate::export::{Contents, Format, Record};
use crate::links::draft::{LinkDraft, Naming};
use crate::links::namespace;
use crate::links::rule_inputs::RuleInput;
use crate::links::time::now_ms;
use crate::text::terminal::quoted;
use crate::text::words::is_among;
pub use names::names;
use names::{Name, check_digits};

/// Each gets a copy of the row's URL and rules.
const MOST_CODES: usize = 100;

pub struct RowParser<'a> {
    pub options: &'a FileOptions,
    /// What all short links of the file share.
    pub path_prefix: &'a str,
    /// Whether the file shows that its source told `aB` from `Ab`.
    pub depends_on_case: bool,
}

impl RowParser<'_> {
    pub fn parse(&self, cells: &Cells) -> Vec<ImportAction> {
        let mut actions = Vec::new();
        let outcome = match cells.missing {
            _ if is_total(cells) => {
                return vec![ImportAction::Note("skipped, as it is a total".into())];
            }
            Some(name) => {
                Err(format!("the row has no cell for {}: is it cut short?", quoted(name)))
            }
            None if cells.is_export => self.add_exported(cells, &mut actions),
            None => self.add_links(cells, &mut actions),
        };
        outcome.map_or_else(|reason| vec![ImportAction::Refuse(reason)], |()| actions)
    }

    fn add_exported(&self, cells: &Cells, actions: &mut Vec<ImportAction>) -> Result<(), Reason> {
        let mut record = Record::default();
        let format = if cells.is_json { Format::Jsonl } else { Format::Csv };
        for cell in &cells.all {
            if let Meaning::Exported(place) = cell.meaning {
                record.set(place, cell.raw, format);
            }
        }
        let chosen = self.options.namespaces.of("").map(String::from);
        match record.contents()? {
            Contents::Counter(mut counter) => {
                counter.namespace = chosen.unwrap_or(counter.namespace);
                actions.push(ImportAction::Counter(counter));
            }
            Contents::Link(mut draft, damage) => {
                let code = draft.code().unwrap_or_default();
                check_code(code)?;
                // A spreadsheet that saves an export again writes TRUE and FALSE.
                if record.text("owned").parse::<bool>().is_err() {
                    check_digits(code)?;
                }
                draft.namespace = chosen.unwrap_or(draft.namespace);
                actions.extend(damage.map(ImportAction::Note));
                let link = ImportLink { draft: *draft, is_backup: true, ..ImportLink::default() };
                actions.push(unless_expired(link));
            }
        }
        Ok(())
    }

    fn add_links(&self, cells: &Cells, actions: &mut Vec<ImportAction>) -> Result<(), Reason> {
        let names = names(cells);
        if names.len() > MOST_CODES {
            return Err(format!("the row has over {MOST_CODES} codes"));
        }
        if let [name] = &names[..]
            && name.is_root()
        {
            let url = quoted(cells.text(Field::Url));
            let note = format!(
                "left out, as it is the domain itself: give its URL {url} to serve --root-url"
            );
            actions.push(ImportAction::Note(note));
            return Ok(());
        }
        let mut link = ImportLink::default();
        rules::add(cells, &self.options.dates, &mut link)?;
        link.draft.url = self.destination(cells)?;
        targets::add(cells, &self.options.dates, &mut link, actions)?;
        details::add(cells, &self.options.dates, &mut link.draft, actions)?;
        if names.is_empty() {
            link.draft.namespace = self.namespace_of(cells, cells.text(Field::Domain))?;
            new_code::assign(cells, &self.options.dates, &mut link)?;
            actions.push(unless_expired(link));
            return Ok(());
        }

        if cells.source.ignores_case && !self.depends_on_case {
            link.draft.rules.set(Rule::NoCase, Some(RuleInput::Flag));
        }
        for name in names {
            let draft = match self.named(&link.draft, &name, cells) {
                Ok(draft) => draft,
                Err(reason) => {
                    actions.push(ImportAction::Refuse(reason));
                    continue;
                }
            };
            let limited = draft.code().filter(|_| draft.rules.has(Rule::MaxVisits)).map(quoted);
            actions.push(unless_expired(ImportLink { draft, ..link.clone() }));
            // The row has one total and one limit. Giving them to each code would multiply them.
            if let Some(code) = limited {
                link.close(format!("sharing the visit limit of {code}"));
            } else if let Some(history) = &mut link.draft.history {
                history.visits = 0;
            }
        }
        Ok(())
    }

    fn destination(&self, cells: &Cells) -> Result<String, Reason> {
        let url = cells.text(Field::Url);
        match ((cells.source.check_url)(url), &self.options.relative_to) {
            (Some(fault), _) => Err(fault.into()),
            _ if url.is_empty() => Err("the row has no destination".into()),
            _ if !url.starts_with('/') => Ok(url.into()),
            (None, Some(site)) => {
                site.join(url).map(String::from).map_err(|error| format!("BADURL {error}"))
            }
            (None, None) => {
                Err(format!("the destination {} names no site: add --relative-to URL", quoted(url)))
            }
        }
    }

    fn named(&self, draft: &LinkDraft, name: &Name, cells: &Cells) -> Result<LinkDraft, Reason> {
        let code = draft.spelling(&name.code_under(self.path_prefix));
        if name.is_pattern() {
            return Err(format!("{} has a wildcard, so it is not one link", quoted(&code)));
        }
        check_code(&code).and_then(|()| check_digits(&code))?;
        let namespace = self.namespace_of(cells, &name.host)?;
        Ok(LinkDraft { namespace, naming: Naming::Code(code), ..draft.clone() })
    }

    fn namespace_of(&self, cells: &Cells, host: &str) -> Result<String, Reason> {
        match (self.options.namespaces.of(host), cells.text(Field::Namespace)) {
            (Some(chosen), _) | (None, chosen @ "") => Ok(chosen.to_owned()),
            (None, named) => namespace::parse(named),
        }
    }
}

fn unless_expired(link: ImportLink) -> ImportAction {
    match link.draft.rules.number(Rule::Expiry) {
        Some(end_ms) if end_ms <= now_ms() => {
            let code = link.draft.code().filter(|_| !link.has_new_code);
            ImportAction::Expired(code.unwrap_or(&link.draft.url).into())
        }
        _ => link.into(),
    }
}

/// A spreadsheet's sums have such a label, and no other word where a link has its URL and code.
pub fn is_total(cells: &Cells) -> bool {
    let is_label = |text: &str| {
        text.len() < 40 && is_among("total totals subtotal grandtotal sum", &simplified(text))
    };
    let of_link = [Field::Url, Field::Code, Field::Short].map(|field| cells.text(field));
    !cells.is_export
        && !cells.all.iter().any(|cell| values::is_url(cell.text))
        && of_link.iter().all(|text| {
            !text.contains(char::is_alphabetic) || !text.contains('/') && is_label(text)
        })
        && cells.all.iter().any(|cell| is_label(cell.text))
}
