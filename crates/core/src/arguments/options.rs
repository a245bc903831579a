//! The keywords that follow a command's positional arguments.

use std::ops::RangeInclusive;

use crate::{Result, quote, refuse};

/// More words than any valid command has.
pub const MAX_WORDS: usize = 128;

/// What follows a keyword, under the name that the command's documentation gives it.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Nothing,
    Text(&'static str),
    Repeatable(&'static str),
    Integer(&'static str),
    Time(&'static str),
}

macro_rules! keywords {
    ($($keyword:ident $token:literal $value:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Keyword { $($keyword),+ }

        impl Keyword {
            pub const fn token(self) -> &'static str {
                match self { $(Self::$keyword => $token),+ }
            }

            pub const fn value(self) -> Value {
                use Value::*;
                match self { $(Self::$keyword => $value),+ }
            }
        }
    };
}

keywords! {
    Ns "NS" Text("name");
    Using "USING" Text("strategy");
    Encoding "ENCODING" Text("encoding");
    Length "LENGTH" Integer("length");
    Dedupe "DEDUPE" Nothing;
    Fresh "FRESH" Nothing;
    Full "FULL" Nothing;
    Ex "EX" Integer("seconds");
    Px "PX" Integer("milliseconds");
    ExAt "EXAT" Time("unix-time-seconds");
    PxAt "PXAT" Time("unix-time-milliseconds");
    NotBefore "NOTBEFORE" Time("unix-time-seconds");
    MaxVisits "MAXVISITS" Integer("count");
    Title "TITLE" Text("text");
    Tag "TAG" Repeatable("tag");
    Created "CREATED" Time("unix-time-seconds");
    Visits "VISITS" Integer("count");
    Disabled "DISABLED" Nothing;
    Retired "RETIRED" Nothing;
    Plain "PLAIN" Nothing;
    Url "URL" Text("url");
    Disable "DISABLE" Nothing;
    Enable "ENABLE" Nothing;
    Clear "CLEAR" Repeatable("rule");
    Force "FORCE" Nothing;
    Purge "PURGE" Nothing;
    Visitor "VISITOR" Text("id");
    Referrer "REFERRER" Text("host");
    Browser "BROWSER" Text("name");
    Country "COUNTRY" Text("country");
    Bot "BOT" Nothing;
    Days "DAYS" Integer("days");
    Match "MATCH" Text("pattern");
    Host "HOST" Text("host");
    Count "COUNT" Integer("count");
}

impl Keyword {
    pub fn is(self, word: &[u8]) -> bool {
        word.eq_ignore_ascii_case(self.token().as_bytes())
    }

    const fn bit(self) -> u64 {
        1 << self as u8
    }
}

/// The keywords a command takes. Those of one group exclude each other.
pub type Grammar = &'static [&'static [Keyword]];

/// A view of a command's keywords. It borrows the arguments and allocates nothing.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    grammar: Grammar,
    words: &'a [&'a [u8]],
    present: u64,
}

impl<'a> Options<'a> {
    #[inline]
    pub fn parse(grammar: Grammar, words: &'a [&'a [u8]]) -> Result<Self> {
        let mut options = Self { grammar, words, present: 0 };
        if !words.is_empty() {
            options.read()?;
        }
        Ok(options)
    }

    /// Passes over mistakes: routing needs the namespace even of a command that will be refused.
    #[inline]
    pub fn skim(grammar: Grammar, words: &'a [&'a [u8]]) -> Self {
        let unread = Self { grammar, words, present: 0 };
        let keywords = unread.entries().filter_map(|(word, _)| word.ok());
        Self { present: keywords.fold(0, |bits, keyword| bits | keyword.bit()), ..unread }
    }

    #[inline]
    pub fn has(&self, keyword: Keyword) -> bool {
        self.present & keyword.bit() != 0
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
        self.get(keyword).map(|text| number(keyword.token(), text, range)).transpose()
    }

    /// Refuses `keyword` next to any of `others`.
    pub fn keep_apart(&self, keyword: Keyword, others: &[Keyword], why: &str) -> Result<()> {
        match self.first_of(others) {
            Some(other) if self.has(keyword) => {
                refuse!(ERR, "{} cannot be combined with {}: {why}", keyword.token(), other.token())
            }
            _ => Ok(()),
        }
    }

    fn read(&mut self) -> Result<()> {
        for (word, value) in self.entries() {
            let keyword = match word {
                Ok(keyword) => keyword,
                Err(word) => {
                    let known: Vec<_> = self.keywords().map(Keyword::token).collect();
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
        for group in self.grammar.iter().filter(|group| group.len() > 1) {
            for (index, &keyword) in group.iter().enumerate() {
                self.keep_apart(keyword, &group[index + 1..], "choose one")?;
            }
        }
        Ok(())
    }

    fn keywords(&self) -> impl Iterator<Item = Keyword> + use<> {
        self.grammar.iter().copied().flatten().copied()
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let (options, mut words) = (*self, self.words.iter().copied());
        std::iter::from_fn(move || {
            let word = words.next()?;
            let keyword = options.keywords().find(|keyword| keyword.is(word));
            let takes_value = keyword.is_some_and(|keyword| keyword.value() != Value::Nothing);
            Some((keyword.ok_or(word), if takes_value { words.next() } else { None }))
        })
    }
}

/// A keyword or an unknown word, and the value after it.
type Entry<'a> = (std::result::Result<Keyword, &'a [u8]>, Option<&'a [u8]>);

/// The largest number that fits a RESP integer.
pub const MAX_NUMBER: u64 = i64::MAX as u64;

/// Digits only: no sign and no spaces.
pub fn parse_number(text: &[u8]) -> Option<u64> {
    const MAX_DIGITS: usize = 20;
    let append = |number: u64, &byte: &u8| {
        number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
    };
    (1..=MAX_DIGITS).contains(&text.len()).then(|| text.iter().try_fold(0, append))?
}

pub fn number(name: &str, text: &[u8], range: RangeInclusive<u64>) -> Result<u64> {
    match parse_number(text) {
        Some(number) if range.contains(&number) => Ok(number),
        _ => {
            let (least, most) = range.into_inner();
            refuse!(ERR, "{name} takes an integer from {least} to {most}, not {}", quote(text))
        }
    }
}
