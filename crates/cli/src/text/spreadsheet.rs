//! Keeps a spreadsheet from running a CSV cell as a formula, and reads back what it has saved.

use std::borrow::Cow;

use super::words::is_among;

const TEXT_MARK: char = '\'';
/// With the words that spreadsheets use in other languages.
const YES: &str = "true t yes y x on 1 1.0 1,0 ja j wahr oui vrai sí si sì sim verdadero verdadeiro \
    vero waar tak prawda ano pravda sant sand sann kyllä tosi igen igaz evet doğru да истина 是 はい 예";
const NO: &str = "false f no n off 0 0.0 0,0 nein falsch non faux não nao falso nee onwaar nie \
    fałsz ne nepravda nej nei falskt falsk usann ei epätosi nem hamis hayır yanlış нет ложь 否 いいえ 아니요";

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

pub fn flag(cell: &str) -> Option<bool> {
    let word = Some(cell).filter(|cell| cell.len() < 16)?.to_lowercase();
    let is_yes = is_among(YES, &word);
    (is_yes || is_among(NO, &word)).then_some(is_yes)
}
