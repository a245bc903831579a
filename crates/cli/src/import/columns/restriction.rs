//! Columns that can close a link, although no rule here stands for them. They are told by the
//! words in their names, since overlooking one would open what was closed.

use std::cell::RefCell;
use std::collections::HashMap;

use super::guess::{self, ColumnKind};
use super::names::simplified;
use super::words::{Words, has};

const REMEMBERED_NAMES: usize = 1000;
const REMEMBERED_NAME_BYTES: usize = 100;

/// The first release knew these.
const FIRST_RESTRICTION_NAMES: [(&str, &str); 4] = [
    ("banned", "banned"),
    ("blocked", "banned"),
    ("password", "protected by a password"),
    ("protected", "protected by a password"),
];
const LATER_RESTRICTION_NAMES: [(&str, &str); 5] = [
    ("secretkey", "protected by a secret key"),
    ("isdisabled", "switched off"),
    ("redirectrules", "redirected by rules that the file does not hold"),
    ("spliturl", "split between several URLs"),
    ("testvariants", "split between several URLs"),
];

/// A remark in brackets with one of these words says how to fill in the cell.
const FORM_WORDS: &str = "required optional chars characters letters digits https public";
const NO: &str = "false f no n 0";

#[derive(Clone, Copy)]
pub struct Restriction {
    /// What the link was, if the column is a known one.
    pub known_as: Option<&'static str>,
    kind: ColumnKind,
}

impl Restriction {
    pub fn of_first_release(name: &str) -> Option<Self> {
        let key = simplified(name);
        let &(_, reason) = FIRST_RESTRICTION_NAMES.iter().find(|(word, _)| key.contains(word))?;
        Some(Self { known_as: Some(reason), kind: ColumnKind::FirstRelease })
    }

    /// JSON repeats its names in every row, so the answers are remembered.
    pub fn of(name: &str) -> Option<Self> {
        thread_local!(static KNOWN: RefCell<HashMap<String, Option<Restriction>>> = RefCell::default());
        KNOWN.with_borrow_mut(|known| {
            if let Some(&restriction) = known.get(name) {
                return restriction;
            }
            let before_remark = Words::of(name.split('(').next().unwrap_or(name));
            let restriction = Self::by_words(&before_remark).or_else(|| Self::of_remark(name));
            if known.len() < REMEMBERED_NAMES && name.len() < REMEMBERED_NAME_BYTES {
                known.insert(name.to_owned(), restriction);
            }
            restriction
        })
    }

    /// As in "Clicks (limit)".
    pub fn of_remark(name: &str) -> Option<Self> {
        let words = Words::of(name.split_once('(')?.1);
        let restriction = Self::by_words(&words)?;
        (matches!(restriction.kind, ColumnKind::Secret) || !words.any(FORM_WORDS))
            .then_some(restriction)
    }

    fn by_words(words: &Words) -> Option<Self> {
        match FIRST_RESTRICTION_NAMES
            .iter()
            .chain(&LATER_RESTRICTION_NAMES)
            .find(|(stem, _)| words.has_stem(stem))
        {
            Some(&(_, reason)) => Some(Self { known_as: Some(reason), kind: ColumnKind::Secret }),
            None => Some(Self { known_as: None, kind: guess::kind(words)? }),
        }
    }

    pub fn closes(self, cell: &str) -> bool {
        const EMPTY: &str = "[] {}";
        const YES: &str = "true t yes y 1 1.0 1,0 on";
        const WORKING: &str = "active enabled open ok live published approved visible normal \
            archived public all everyone true yes 200 301 302 303 307 308";
        let is_in = |list| has(list, cell);
        !cell.is_empty()
            && (!is_in(EMPTY) || matches!(self.kind, ColumnKind::FirstRelease))
            && match self.kind {
                ColumnKind::FirstRelease => !is_in(NO),
                ColumnKind::Secret => !is_in(NO) && !is_in("0.0 0,0"),
                ColumnKind::Permission => !is_in(YES),
                ColumnKind::Status => !is_in(WORKING),
                ColumnKind::State => !is_in(WORKING) && !is_region(cell),
                ColumnKind::Remainder => true,
                ColumnKind::Other => !means_no_rule(cell),
            }
    }
}

/// How programs write a time that is not set.
pub fn means_never(cell: &str) -> bool {
    has("0 0.0 never none", cell)
        || cell.starts_with("0000-00-00")
        || cell.starts_with("0001-01-01")
}

/// How programs write a rule that is not set.
pub fn means_no_rule(cell: &str) -> bool {
    const NO_LIMIT: &str = "off none null nil n/a - unlimited any all * everyone public 0,0 -1";
    has(NO, cell) || has(NO_LIMIT, cell) || means_never(cell)
}

/// Such as CA or US-CA.
fn is_region(cell: &str) -> bool {
    let is_code = |part: &str| part.len() == 2 && part.bytes().all(|it| it.is_ascii_uppercase());
    cell.split('-').all(is_code) && !has(NO, cell)
}
