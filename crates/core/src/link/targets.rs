//! `TARGET`: another URL for visitors with some device, language or country, or for a share of them.

use crate::arguments::{Keyword, Options, parse_number};
use crate::stats::ranking::{self, Name};
use crate::{Result, quote, refuse};

pub const MAX_TARGETS: usize = 16;
/// Every visit reads all of them.
const MAX_URL_BYTES_IN_ALL: usize = 64 * 1024;
const DESKTOP: &str = "desktop";
const DESKTOPS: [&str; 3] = ["windows", "macos", "linux"];
const OTHER_DEVICES: [&str; 3] = ["ios", "android", DESKTOP];
const WHOLE: u64 = 100;
/// In the statistics, for the visitors who met no condition.
const NO_TARGET: &str = "default";
const MAX_LANGUAGE_BYTES: usize = 35;

/// A condition and its URL.
type Pair<'a> = (&'a [u8], &'a [u8]);

/// What a caller says about the visitor.
#[derive(Clone, Copy, Default)]
pub struct Audience<'a> {
    pub device: Option<&'a [u8]>,
    pub language: Option<&'a [u8]>,
    pub country: Option<&'a [u8]>,
    /// Without one, the visitor is in no share.
    pub lot: Option<Lot>,
}

/// Where a visitor stands among a link's shares, from 0 to 99.
#[derive(Clone, Copy)]
pub struct Lot(u64);

impl Lot {
    /// By the code too, so that the same people do not get the first variant of every link.
    pub fn of(code: &[u8], visitor: &[u8]) -> Self {
        let hash = murmur3::murmur3_x64_128_of_slice(&[code, b" ", visitor].concat(), 0);
        Self(hash as u64 % WHOLE)
    }
}

/// `desktop` for each kind of one, and else the name itself.
pub fn device_family(name: &str) -> &str {
    if is_among(&DESKTOPS, name.as_bytes()) { DESKTOP } else { name }
}

fn is_among(names: &[&str], name: &[u8]) -> bool {
    names.iter().any(|it| name.eq_ignore_ascii_case(it.as_bytes()))
}

impl<'a> Audience<'a> {
    #[inline]
    pub fn of(options: &Options<'a>) -> Result<Self> {
        Ok(Self {
            device: options.visitor_detail(Keyword::Device)?,
            language: options.visitor_detail(Keyword::Language)?,
            country: options.visitor_detail(Keyword::Country)?,
            lot: None,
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
        let mut shares = 0;
        for (index, &(text, _)) in given.iter().enumerate() {
            match Condition::split(text).filter(|it| it.can_match()) {
                None => refuse!(
                    ERR,
                    "TARGET takes device:ios, android, desktop, windows, macos or linux, or a condition like language:fr, country:FR or share:30, not {}",
                    quote(text)
                ),
                Some(Condition::Share(percent)) => shares += percent,
                Some(_) if given[..index].iter().any(|it| it.0.eq_ignore_ascii_case(text)) => {
                    refuse!(ERR, "TARGET {} is given twice", quote(text))
                }
                Some(_) => {}
            }
        }
        if shares > WHOLE {
            refuse!(ERR, "TARGET has shares of {shares}% in all; they may add up to {WHOLE}%");
        }
        given.into_iter().map(|(condition, url)| Ok((condition, accept(url)?))).collect()
    }

    /// In order.
    pub fn iter(&self) -> impl Iterator<Item = Pair<'_>> {
        pairs(&self.0)
    }
}

/// Whether `earlier` conditions take every visitor that `condition` could get.
pub fn is_shadowed(condition: &[u8], earlier: &[&[u8]]) -> bool {
    // The last lot falls into a share only if the shares add up to all.
    let anyone = Audience { lot: Some(Lot(WHOLE - 1)), ..Audience::default() };
    let visitor = match Condition::split(condition) {
        Some(Condition::Device(name)) => Audience { device: Some(name), ..anyone },
        Some(Condition::Language(tag)) => Audience { language: Some(tag), ..anyone },
        Some(Condition::Country(code)) => Audience { country: Some(code), ..anyone },
        Some(Condition::Share(_)) | None => anyone,
    };
    let targets = Targets::from_iter(earlier.iter().map(|&text| (text, &b""[..])));
    chosen(&targets.0, visitor).is_some()
}

pub(super) fn pairs(stored: &[u8]) -> impl Iterator<Item = Pair<'_>> {
    stored.split(|&byte| byte == b'\n').filter_map(|line| split_once(line, b' '))
}

/// The URL of the first condition that `audience` meets.
pub(super) fn url_for<'a>(stored: &'a [u8], audience: Audience) -> Option<&'a [u8]> {
    chosen(stored, audience).map(|(_, (_, url))| url)
}

/// That condition as it was given. Equal shares are told apart like `share:30` and `share:30#2`.
pub(super) fn name_for(stored: &[u8], audience: Audience) -> Name {
    let Some((index, (text, _))) = chosen(stored, audience) else {
        return ranking::name(NO_TARGET.as_bytes());
    };
    match pairs(stored).take(index).filter(|(earlier, _)| *earlier == text).count() {
        0 => ranking::name(text),
        earlier => ranking::name(&[text, format!("#{}", earlier + 1).as_bytes()].concat()),
    }
}

/// With its index.
fn chosen<'a>(stored: &'a [u8], mut audience: Audience) -> Option<(usize, Pair<'a>)> {
    pairs(stored).enumerate().find(|&(_, (text, _))| {
        let Some(condition) = Condition::split(text) else { return false };
        let is_met = condition.is_met_by(audience);
        // The next share starts where this one ends.
        if let (Condition::Share(percent), Some(Lot(lot))) = (condition, &mut audience.lot) {
            *lot = lot.saturating_sub(percent);
        }
        is_met
    })
}

impl<'a> FromIterator<Pair<'a>> for Targets {
    fn from_iter<I: IntoIterator<Item = Pair<'a>>>(pairs: I) -> Self {
        let lines = pairs.into_iter().map(|(condition, url)| [condition, url].join(&b' '));
        Self(lines.collect::<Vec<_>>().join(&b'\n'))
    }
}

#[derive(Clone, Copy)]
enum Condition<'a> {
    Device(&'a [u8]),
    Language(&'a [u8]),
    Country(&'a [u8]),
    /// In percent.
    Share(u64),
}

impl<'a> Condition<'a> {
    fn split(text: &'a [u8]) -> Option<Self> {
        let (kind, value) = split_once(text, b':')?;
        if kind.eq_ignore_ascii_case(b"share") {
            return parse_number(value).map(Self::Share);
        }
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
            Self::Device(name) => is_among(&DESKTOPS, name) || is_among(&OTHER_DEVICES, name),
            Self::Share(percent) => (1..=WHOLE).contains(&percent),
            Self::Country(code) => code.len() == 2 && is_letters(code),
            Self::Language(tag) => {
                let mut parts = tag.split(|&byte| byte == b'-');
                tag.len() <= MAX_LANGUAGE_BYTES
                    && parts.next().is_some_and(|it| (2..=3).contains(&it.len()) && is_letters(it))
                    && parts.all(|it| !it.is_empty() && it.iter().all(u8::is_ascii_alphanumeric))
            }
        }
    }

    fn is_met_by(self, Audience { device, language, country, lot }: Audience) -> bool {
        match self {
            Self::Device(name) => device.is_some_and(|given| {
                given.eq_ignore_ascii_case(name)
                    || (is_among(&[DESKTOP], name) && is_among(&DESKTOPS, given))
            }),
            Self::Share(percent) => lot.is_some_and(|Lot(lot)| lot < percent),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_shadowed_by_a_wider_one_before_it() {
        let last_is_shadowed = |conditions: &str| {
            let mut earlier = Vec::from_iter(conditions.split(' ').map(str::as_bytes));
            is_shadowed(earlier.pop().unwrap(), &earlier)
        };
        for conditions in [
            "device:desktop device:linux",
            "language:fr language:FR-ca",
            "country:FR country:fr",
            "share:60 country:DE share:40 device:ios",
        ] {
            assert!(last_is_shadowed(conditions), "{conditions}");
        }
        for conditions in [
            "share:100",
            "device:linux device:desktop",
            "language:fr-CA language:fr",
            "language:fr country:FR",
            "share:60 share:39 share:1",
        ] {
            assert!(!last_is_shadowed(conditions), "{conditions}");
        }
    }
}
