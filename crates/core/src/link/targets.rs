//! `TARGET`: another URL for visitors with some device, language or country.

use crate::arguments::{Keyword, Options};
use crate::{Result, quote, refuse};

pub const MAX_TARGETS: usize = 16;
/// Every visit reads all of them.
const MAX_URL_BYTES_IN_ALL: usize = 64 * 1024;
const DEVICES: [&str; 3] = ["ios", "android", "desktop"];
const MAX_LANGUAGE_BYTES: usize = 35;

/// What a caller says about the visitor.
#[derive(Clone, Copy, Default)]
pub struct Audience<'a> {
    pub device: Option<&'a [u8]>,
    pub language: Option<&'a [u8]>,
    pub country: Option<&'a [u8]>,
}

impl<'a> Audience<'a> {
    #[inline]
    pub fn of(options: &Options<'a>) -> Result<Self> {
        Ok(Self {
            device: options.visitor_detail(Keyword::Device)?,
            language: options.visitor_detail(Keyword::Language)?,
            country: options.visitor_detail(Keyword::Country)?,
        })
    }
}

/// As they are stored: a line for each, with its condition, a space and its URL.
#[derive(Clone, Debug, PartialEq)]
pub struct Targets(pub Vec<u8>);

impl Targets {
    pub(super) fn parse<'a>(
        options: &Options<'a>,
        accept: impl Fn(&'a [u8]) -> Result<&'a [u8]>,
    ) -> Result<Self> {
        let given: Vec<_> = options.each(Keyword::Target).map(|pair| (pair[0], pair[1])).collect();
        if given.len() > MAX_TARGETS {
            refuse!(ERR, "TARGET takes at most {MAX_TARGETS} conditions for a link");
        }
        if given.iter().map(|(_, url)| url.len()).sum::<usize>() > MAX_URL_BYTES_IN_ALL {
            refuse!(
                ERR,
                "TARGET takes at most {MAX_URL_BYTES_IN_ALL} bytes in all for a link's URLs"
            );
        }
        for (index, &(condition, _)) in given.iter().enumerate() {
            if !Condition::split(condition).is_some_and(Condition::can_match) {
                refuse!(
                    ERR,
                    "TARGET takes device:ios, device:android, device:desktop, or a condition like language:fr or country:FR, not {}",
                    quote(condition)
                );
            }
            if given[..index].iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(condition)) {
                refuse!(ERR, "TARGET {} is given twice", quote(condition));
            }
        }
        given.into_iter().map(|(condition, url)| Ok((condition, accept(url)?))).collect()
    }

    /// Each condition and its URL, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        pairs(&self.0)
    }
}

/// Each condition of stored targets, and its URL.
pub(super) fn pairs(stored: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    stored.split(|&byte| byte == b'\n').filter_map(|line| split_once(line, b' '))
}

/// The URL of the first condition that `audience` meets.
pub(super) fn url_for<'a>(stored: &'a [u8], audience: Audience) -> Option<&'a [u8]> {
    let is_met = |text| Condition::split(text).is_some_and(|it| it.is_met_by(audience));
    pairs(stored).find(|&(condition, _)| is_met(condition)).map(|(_, url)| url)
}

impl<'a> FromIterator<(&'a [u8], &'a [u8])> for Targets {
    fn from_iter<I: IntoIterator<Item = (&'a [u8], &'a [u8])>>(pairs: I) -> Self {
        let lines = pairs.into_iter().map(|(condition, url)| [condition, url].join(&b' '));
        Self(lines.collect::<Vec<_>>().join(&b'\n'))
    }
}

#[derive(Clone, Copy)]
enum Condition<'a> {
    Device(&'a [u8]),
    Language(&'a [u8]),
    Country(&'a [u8]),
}

impl<'a> Condition<'a> {
    fn split(text: &'a [u8]) -> Option<Self> {
        let (kind, value) = split_once(text, b':')?;
        [
            (Keyword::Device, Self::Device(value)),
            (Keyword::Language, Self::Language(value)),
            (Keyword::Country, Self::Country(value)),
        ]
        .into_iter()
        .find_map(|(keyword, condition)| keyword.is(kind).then_some(condition))
    }

    fn can_match(self) -> bool {
        let is_letters = |text: &[u8]| text.iter().all(u8::is_ascii_alphabetic);
        match self {
            Self::Device(name) => DEVICES.iter().any(|it| name.eq_ignore_ascii_case(it.as_bytes())),
            Self::Country(code) => code.len() == 2 && is_letters(code),
            Self::Language(tag) => {
                let mut parts = tag.split(|&byte| byte == b'-');
                tag.len() <= MAX_LANGUAGE_BYTES
                    && parts.next().is_some_and(|it| (2..=3).contains(&it.len()) && is_letters(it))
                    && parts.all(|it| !it.is_empty() && it.iter().all(u8::is_ascii_alphanumeric))
            }
        }
    }

    fn is_met_by(self, Audience { device, language, country }: Audience) -> bool {
        match self {
            Self::Device(name) => device.is_some_and(|given| given.eq_ignore_ascii_case(name)),
            Self::Country(code) => country.is_some_and(|given| given.eq_ignore_ascii_case(code)),
            Self::Language(tag) => language.is_some_and(|given| covers(tag, given)),
        }
    }
}

/// `fr` covers `fr-CA`, and the locale `fr_CA`, but not `fry`.
fn covers(tag: &[u8], given: &[u8]) -> bool {
    let is_separator = |byte: &u8| b"-_".contains(byte);
    let mut given = given.split(is_separator);
    tag.split(is_separator).all(|part| given.next().is_some_and(|it| it.eq_ignore_ascii_case(part)))
}

fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}
