//! Keeps a spreadsheet from running a CSV cell as a formula, in a way that import can undo.

use std::borrow::Cow;

const TEXT_MARK: char = '\'';

pub fn guard(cell: &str) -> Cow<'_, str> {
    // A spreadsheet may skip leading blanks, and some take the full-width signs too.
    let is_risky = |first: char| {
        "=+-@＝＋－＠".contains(first)
            || first.is_whitespace()
            || first.is_control()
            || first == TEXT_MARK
    };
    if cell.starts_with(is_risky) { format!("{TEXT_MARK}{cell}").into() } else { cell.into() }
}

pub fn unguard(cell: &str) -> &str {
    // A spreadsheet that saved the file again may have dropped the mark already.
    cell.strip_prefix(TEXT_MARK).filter(|text| guard(text) == cell).unwrap_or(cell)
}
