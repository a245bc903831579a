//! From the cells of a row to the commands that restore it.

mod content;
mod dates;
mod details;
mod hints;
mod names;
mod rules;
mod state;
mod targets;

use jiff::Timestamp;
use shorten_core::key::LocalName;
use shorten_core::mint::counter::is_counter;

use super::cells::{Cells, Reason};
use super::columns::{Dialect, Field};
use super::entry::{ImportAction, ImportCounter};
use crate::links::namespace::{self, Namespaces};
use crate::text::terminal::quoted;
use content::RowContent;
pub use dates::{DateParser, LAST_MS};
pub use names::names;

/// Each code of a row gets a copy of its URL and rules.
const MAX_BYTES_OF_ALL_CODES: usize = 128 * 1024 * 1024;

pub struct RowParser<'a> {
    pub namespaces: &'a Namespaces,
    pub dates: &'a DateParser,
    /// The path prefix of every short link in the file.
    pub shared_prefix: &'a str,
}

impl RowParser<'_> {
    pub fn parse(&self, cells: &Cells, add: &mut impl FnMut(ImportAction)) {
        let outcome = match cells.text(Field::Kind).to_lowercase().as_str() {
            "counter" => self.counter(cells).map(|counter| add(ImportAction::Counter(counter))),
            "link" | "" => self.links(cells, add),
            other => Err(format!("the kind {} is neither link nor counter", quoted(other))),
        };
        if let Err(reason) = outcome {
            add(ImportAction::Refuse(reason));
        }
    }

    fn counter(&self, cells: &Cells) -> Result<ImportCounter, Reason> {
        let name = cells.text(Field::Code);
        if !LocalName::parse(name).is_some_and(is_counter) {
            return Err(format!("{} is not the name of an id counter", quoted(name)));
        }
        Ok(ImportCounter {
            namespace: self.namespace_of(cells, "")?,
            name: name.to_owned(),
            last_id: cells.count(Field::LastId)?.ok_or("the counter has no last_id")?,
        })
    }

    fn links(&self, cells: &Cells, add: &mut impl FnMut(ImportAction)) -> Result<(), Reason> {
        let mut content = RowContent::read(cells, self.dates)?;
        let custom_links = cells.list(Field::CustomLinks);
        let names = names(cells, &custom_links);
        if content.rules.expires_ms.is_some_and(|end| end <= Timestamp::now().as_millisecond()) {
            let name = names.first().map_or(content.url, |name| &name.code);
            add(ImportAction::Expired(quoted(name)));
            return Ok(());
        }
        if names.len().saturating_mul(content.bytes()) > MAX_BYTES_OF_ALL_CODES {
            return Err(format!("the row's {} links would take more than 128 MiB", names.len()));
        }
        content.warnings.drain(..).map(ImportAction::Note).for_each(&mut *add);
        if names.is_empty() {
            let namespace = self.namespace_of(cells, cells.text(Field::Domain))?;
            let released = RowContent::as_first_released(cells, self.dates)?;
            add(ImportAction::Link(content.under_new_code(&released, namespace)?));
        }
        let mut first_code: Option<String> = None;
        for mut name in names {
            name.code = match names::code_of(&name, self.shared_prefix, cells) {
                Ok(code) => code,
                Err(reason) => {
                    add(ImportAction::Refuse(reason));
                    continue;
                }
            };
            let mut visits = content.visits;
            if let Some(first) = &first_code {
                let first = quoted(first);
                let code = quoted(&name.code);
                // The row has one total and one limit. Giving them to each code would multiply
                // them.
                match content.rules.max_visits {
                    Some(_) => {
                        let reason = format!("sharing the visit limit of {first}");
                        content.state = content.state.or_locked(Some(reason));
                    }
                    None => visits = 0,
                }
                if cells.columns.dialect == Dialect::Golink {
                    add(ImportAction::Note(format!(
                        "adding {code}, which golink takes for {first}"
                    )));
                }
            }
            first_code.get_or_insert_with(|| name.code.clone());
            let namespace = self.namespace_of(cells, name.host)?;
            add(ImportAction::Link(content.under(name.code, namespace, visits)));
        }
        Ok(())
    }

    fn namespace_of(&self, cells: &Cells, host: &str) -> Result<String, Reason> {
        match (self.namespaces.of(host), cells.text(Field::Namespace)) {
            (Some(chosen), _) | (None, chosen @ "") => Ok(chosen.to_owned()),
            (None, named) => namespace::parse(named),
        }
    }
}
