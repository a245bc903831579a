//! The keywords that follow a command's positional arguments.

use std::ops::RangeInclusive;

use super::grammar::Grammar;
use super::keyword::{Keyword, Value};
use super::number::number_in;
use crate::{Result, quote, refuse};

/// More words than any valid command has.
pub const MAX_WORDS: usize = 128;

/// A view of a command's keywords. It borrows the arguments and allocates nothing.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    grammar: &'static Grammar,
    words: &'a [&'a [u8]],
    present: u64,
}

impl<'a> Options<'a> {
    #[inline]
    pub fn parse(grammar: &'static Grammar, words: &'a [&'a [u8]]) -> Result<Self> {
        let mut options = Self { grammar, words, present: 0 };
        if !words.is_empty() {
            options.read()?;
        }
        Ok(options)
    }

    /// Passes over mistakes: routing needs the namespace even of a command that will be refused.
    #[inline]
    pub fn skim(grammar: &'static Grammar, words: &'a [&'a [u8]]) -> Self {
        let unread = Self { grammar, words, present: 0 };
        let keywords = unread.entries().filter_map(|(word, _)| word.ok());
        Self { present: keywords.fold(0, |bits, keyword| bits | keyword.bit()), ..unread }
    }

    #[inline]
    pub fn has(&self, keyword: Keyword) -> bool {
        self.present & keyword.bit() != 0
    }

    #[inline]
    pub fn has_any(&self, part: &Grammar) -> bool {
        self.present & part.bits != 0
    }

    #[inline]
    pub fn first_of(&self, keywords: &[Keyword]) -> Option<Keyword> {
        keywords.iter().copied().find(|&keyword| self.has(keyword))
    }

    #[inline]
    pub fn get(&self, keyword: Keyword) -> Option<&'a [u8]> {
        if self.has(keyword) { self.all(keyword).next() } else { None }
    }

    pub fn all(&self, keyword: Keyword) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.entries().filter(move |(word, _)| *word == Ok(keyword)).filter_map(|(_, value)| value)
    }

    #[inline]
    pub fn number(&self, keyword: Keyword, range: RangeInclusive<u64>) -> Result<Option<u64>> {
        self.get(keyword).map(|text| number_in(keyword.token(), text, range)).transpose()
    }

    /// Refuses `keyword` next to any of `others`.
    #[inline]
    pub fn keep_apart(
        &self,
        keyword: Keyword,
        others: impl IntoIterator<Item = Keyword>,
        why: &str,
    ) -> Result<()> {
        if self.has(keyword)
            && let Some(other) = others.into_iter().find(|&other| self.has(other))
        {
            refuse!(ERR, "{} cannot be combined with {}: {why}", keyword.token(), other.token())
        }
        Ok(())
    }

    fn read(&mut self) -> Result<()> {
        for (word, value) in self.entries() {
            let keyword = match word {
                Ok(keyword) => keyword,
                Err(word) => {
                    let known: Vec<_> = self.grammar.keywords().map(Keyword::token).collect();
                    refuse!(
                        ERR,
                        "unknown option {}; the options are {}",
                        quote(word),
                        known.join(", ")
                    )
                }
            };
            if keyword.value() != Value::Nothing && value.is_none() {
                refuse!(ERR, "{} needs a value", keyword.token());
            }
            if self.has(keyword) && !matches!(keyword.value(), Value::Repeatable(_)) {
                refuse!(ERR, "{} is given twice", keyword.token());
            }
            self.present |= keyword.bit();
        }
        for group in self.grammar.groups().iter().filter(|group| group.len() > 1) {
            for (index, &keyword) in group.iter().enumerate() {
                self.keep_apart(keyword, group[index + 1..].iter().copied(), "choose one")?;
            }
        }
        Ok(())
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let (options, mut words) = (*self, self.words.iter().copied());
        std::iter::from_fn(move || {
            let word = words.next()?;
            let keyword = options.grammar.keywords().find(|keyword| keyword.is(word));
            let takes_value = keyword.is_some_and(|keyword| keyword.value() != Value::Nothing);
            Some((keyword.ok_or(word), if takes_value { words.next() } else { None }))
        })
    }
}

/// A keyword or an unknown word, and the value after it.
type Entry<'a> = (std::result::Result<Keyword, &'a [u8]>, Option<&'a [u8]>);
