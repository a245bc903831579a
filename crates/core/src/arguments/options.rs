//! The keywords that follow a command's positional arguments.

use std::ops::{Range, RangeInclusive};

use super::grammar::Grammar;
use super::keyword::Keyword;
use super::number::number_in;
use crate::{Result, quote, refuse};

/// More words than any valid command has.
pub const MAX_WORDS: usize = 192;
const MAX_DETAIL_BYTES: usize = 4096;

/// A view of a command's keywords. It borrows the arguments and allocates nothing.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    grammar: &'static Grammar,
    words: &'a [&'a [u8]],
    present: u128,
    /// Where the values of each present keyword first start, so that none is searched for.
    value_starts: [u16; Keyword::COUNT],
}

impl<'a> Options<'a> {
    #[inline]
    pub fn parse(grammar: &'static Grammar, words: &'a [&'a [u8]]) -> Result<Self> {
        let mut options = Self::empty(grammar, words);
        if !words.is_empty() {
            options.read()?;
        }
        Ok(options)
    }

    /// Skips mistakes: routing needs the namespace even of a command that will be refused.
    #[inline]
    pub fn parse_lenient(grammar: &'static Grammar, words: &'a [&'a [u8]]) -> Self {
        let mut options = Self::empty(grammar, words);
        if !words.is_empty() {
            for (word, values) in options.entries() {
                word.into_iter().for_each(|keyword| options.record(keyword, values.start));
            }
        }
        options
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
        self.words.get(self.place_of_value(keyword)?).copied()
    }

    /// The index of the word after `keyword`.
    #[inline]
    pub fn place_of_value(&self, keyword: Keyword) -> Option<usize> {
        self.has(keyword).then(|| usize::from(self.value_starts[keyword as usize]))
    }

    pub fn all(&self, keyword: Keyword) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.each(keyword).filter_map(|values| values.first().copied())
    }

    /// The words after each use of `keyword`.
    pub fn each(&self, keyword: Keyword) -> impl Iterator<Item = &'a [&'a [u8]]> + use<'a> {
        let words = self.words;
        self.entries()
            .filter(move |(word, _)| *word == Ok(keyword))
            .map(|(_, values)| &words[values])
    }

    #[inline]
    pub fn number(&self, keyword: Keyword, range: RangeInclusive<u64>) -> Result<Option<u64>> {
        self.get(keyword).map(|text| number_in(keyword.token(), text, range)).transpose()
    }

    /// Something that a caller says about a visitor. An empty one says nothing.
    #[inline]
    pub fn visitor_detail(&self, keyword: Keyword) -> Result<Option<&'a [u8]>> {
        match self.get(keyword) {
            Some(text) if text.len() > MAX_DETAIL_BYTES => {
                refuse!(ERR, "{} takes at most {MAX_DETAIL_BYTES} bytes", keyword.token())
            }
            text => Ok(text.filter(|text| !text.is_empty())),
        }
    }

    /// Refuses `keyword` next to any of `others`.
    #[inline]
    pub fn reject_together(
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

    #[inline]
    fn empty(grammar: &'static Grammar, words: &'a [&'a [u8]]) -> Self {
        Self { grammar, words, present: 0, value_starts: [0; Keyword::COUNT] }
    }

    fn record(&mut self, keyword: Keyword, place: usize) {
        if !self.has(keyword) {
            self.value_starts[keyword as usize] = u16::try_from(place).unwrap_or(u16::MAX);
            self.present |= keyword.bit();
        }
    }

    fn read(&mut self) -> Result<()> {
        for (word, values) in self.entries() {
            let keyword = match word {
                Ok(keyword) => keyword,
                Err(word) if Keyword::HISTORY.iter().any(|keyword| keyword.is(word)) => {
                    refuse!(ERR, "unknown option {}; only SHORTEN.RESTORE takes it", quote(word))
                }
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
            let needed = keyword.value().words();
            if values.len() < needed {
                let what = if needed == 1 { "a value" } else { "two values" };
                refuse!(ERR, "{} needs {what}", keyword.token());
            }
            if self.has(keyword) && !keyword.value().is_repeatable() {
                refuse!(ERR, "{} is given twice", keyword.token());
            }
            self.record(keyword, values.start);
        }
        for group in self.grammar.groups().iter().filter(|group| group.len() > 1) {
            for (index, &keyword) in group.iter().enumerate() {
                self.reject_together(keyword, group[index + 1..].iter().copied(), "choose one")?;
            }
        }
        Ok(())
    }

    fn entries(&self) -> impl Iterator<Item = ParsedOption<'a>> + use<'a> {
        let grammar = self.grammar;
        let words = self.words;
        let mut next = 0;
        std::iter::from_fn(move || {
            let &word = words.get(next)?;
            let keyword = Keyword::parse(word).filter(|&keyword| grammar.has(keyword));
            let start = next + 1;
            next = words.len().min(start + keyword.map_or(0, |keyword| keyword.value().words()));
            Some((keyword.ok_or(word), start..next))
        })
    }
}

/// A keyword or an unknown word, and where its values are.
type ParsedOption<'a> = (std::result::Result<Keyword, &'a [u8]>, Range<usize>);
