//! The codes of a row, as its source meant them.

use percent_encoding::percent_decode_str;

use crate::import::entry::Reason;
use crate::import::layout::{Cells, Field};
use crate::import::values;
use crate::links::link::ShortLink;
use crate::text::terminal::quoted;

#[derive(PartialEq)]
pub struct Name {
    pub host: String,
    /// What stood between the host and the last segment of a short link.
    pub path_prefix: String,
    code: String,
}

impl Name {
    fn of_link(text: &str) -> Self {
        let ShortLink { host, path_prefix, code } = ShortLink::split(text);
        Self { host: host.into(), path_prefix: decoded(path_prefix), code }
    }

    /// `shared_prefix` is no part of any code, and any other path is.
    pub fn code_under(&self, shared_prefix: &str) -> String {
        match self
            .path_prefix
            .strip_prefix(shared_prefix)
            .unwrap_or(&self.path_prefix)
            .trim_start_matches('/')
        {
            "" => self.code.clone(),
            path => format!("{path}/{}", self.code),
        }
    }

    pub fn is_root(&self) -> bool {
        self.code.is_empty() && self.path_prefix.is_empty()
    }

    /// As `/*` and `/news/:year` are.
    pub fn is_pattern(&self) -> bool {
        let mut segments = self.path_prefix.split('/').chain(self.code.split('/'));
        segments.any(|segment| segment.contains('*') || segment.starts_with(':'))
    }
}

/// The short links of a row, custom ones first.
pub fn names(cells: &Cells) -> Vec<Name> {
    let short_link = unmarked(cells.text(Field::Short));
    let mut main = Some(short_link).filter(|it| !it.is_empty()).map(Name::of_link);
    match unmarked(cells.text(Field::Code)) {
        "" => {}
        link if link.contains("://") => main = Some(Name::of_link(link)),
        code => {
            let host = main.map(|main| main.host).unwrap_or_default();
            main = Some(Name {
                host,
                path_prefix: String::new(),
                code: decoded(code.trim_matches('/')),
            });
        }
    }
    let more = values::list(cells.text(Field::MoreShort));
    let mut names = Vec::from_iter(more.iter().map(|link| Name::of_link(link)));
    if let Some(Name { host, path_prefix, code }) = main {
        let host = Some(cells.text(Field::Domain)).filter(|it| !it.is_empty()).unwrap_or(&host);
        let name = |code| Name { host: host.into(), path_prefix: path_prefix.clone(), code };
        names.extend((cells.source.spellings)(code).into_iter().map(name));
    }
    names.dedup();
    names
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

/// `'007` and `="007"` keep a spreadsheet from taking a code for a number.
fn unmarked(cell: &str) -> &str {
    let formula = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    formula.or(cell.strip_prefix('\'')).unwrap_or(cell)
}

/// Refuses one like 1.23457E+11.
pub fn check_digits(code: &str) -> Result<(), Reason> {
    let is_rounded = code.split_once('+').is_some_and(|(start, exponent)| {
        matches!(start.as_bytes(), [_, b'E' | b'e'] | [_, b'.', ..])
            && exponent.len() >= 2
            && code.parse::<f64>().is_ok()
    });
    if is_rounded {
        return Err(format!(
            "BADCODE {}: this number has lost digits, as in a spreadsheet",
            quoted(code)
        ));
    }
    Ok(())
}
