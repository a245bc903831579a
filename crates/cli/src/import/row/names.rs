//! The codes of a row, as its source meant them.

use percent_encoding::percent_decode_str;
use shorten_core::key::code;

use crate::import::cells::{Cells, Reason};
use crate::import::columns::{Dialect, Field};
use crate::links::link::ShortLink;
use crate::text::terminal::quoted;

/// The short links of a row, custom ones first.
pub fn names<'a>(cells: &Cells<'a>, custom_links: &'a [String]) -> Vec<ShortLink<'a>> {
    let short_link = unmarked(text(cells, Field::ShortLink));
    let mut main = ShortLink::split(short_link);
    match unmarked(text(cells, Field::Code)) {
        "" => {}
        link if link.contains("://") => main = ShortLink::split(link),
        code => {
            (main.code, main.path_prefix) =
                (percent_decode_str(code).decode_utf8_lossy().into(), "")
        }
    }
    match cells.text(Field::Domain) {
        "" => {}
        domain => main.host = domain,
    }
    let mut names: Vec<_> = custom_links.iter().map(|link| ShortLink::split(link)).collect();
    let has_main = !main.code.is_empty() || !short_link.is_empty();
    // golink finds a name in any case and with or without dashes. These are the likely spellings.
    let lower = (cells.columns.dialect == Dialect::Golink).then(|| main.code.to_lowercase());
    let spellings = lower.into_iter().flat_map(|lower| [lower.clone(), lower.replace('-', "")]);
    let others: Vec<_> = spellings.map(|code| ShortLink { code, ..main }).collect();
    if has_main {
        names.push(main);
        names.extend(others);
    }
    names.dedup_by(|one, other| {
        (one.host, one.path_prefix, &one.code) == (other.host, other.path_prefix, &other.code)
    });
    names
}

/// JSON has its own null, so there "NULL" is a code like any other.
fn text<'a>(cells: &Cells<'a>, field: Field) -> &'a str {
    if cells.is_csv { cells.text(field) } else { cells.raw(field).trim() }
}

/// `'007` and `="007"` keep a spreadsheet from taking a code for a number.
fn unmarked(cell: &str) -> &str {
    let formula = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    formula.or(cell.strip_prefix('\'')).unwrap_or(cell)
}

/// `shared_prefix` is no part of any code, and any other path is.
pub fn code_of(name: &ShortLink, shared_prefix: &str, cells: &Cells) -> Result<String, Reason> {
    let path = name.path_prefix.strip_prefix(shared_prefix).unwrap_or(name.path_prefix);
    let code = match &*percent_decode_str(path.trim_start_matches('/')).decode_utf8_lossy() {
        "" => name.code.clone(),
        path => format!("{path}/{}", name.code),
    };
    // A spreadsheet that saves an export again writes TRUE and FALSE.
    let is_exact = cells.columns.is_own_export()
        && (!cells.is_csv || matches!(cells.raw(Field::Owned), "true" | "false"));
    let fault = if !code::is_valid(code.as_bytes()) {
        code::RULE
    } else if is_rounded_number(&code) && !is_exact {
        "this is a number that has lost digits, as in a spreadsheet"
    } else {
        return Ok(code);
    };
    Err(format!("BADCODE {}: {fault}", quoted(&code)))
}

/// Such as 1.23457E+11.
fn is_rounded_number(code: &str) -> bool {
    code.split_once('+').is_some_and(|(start, exponent)| {
        matches!(start.as_bytes(), [_, b'E' | b'e'] | [_, b'.', ..])
            && exponent.len() >= 2
            && code.parse::<f64>().is_ok()
    })
}
