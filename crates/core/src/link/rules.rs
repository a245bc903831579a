//! The rules that an owner can put on a link.

use crate::arguments::options::Keyword::{self, *};
use crate::arguments::options::{Grammar, MAX_NUMBER, Options};
use crate::{Result, quote, refuse};

pub const EXPIRY: &[Keyword] = &[Ex, Px, ExAt, PxAt];
pub const KEYWORDS: &[Keyword] = &[Ex, Px, ExAt, PxAt, NotBefore, MaxVisits, Title, Tag];

/// Here, not with the command, because a dry run of an import checks its rows against them too.
pub const ALIAS_OPTIONS: Grammar = &[
    &[Ns],
    &[Full],
    EXPIRY,
    &[NotBefore],
    &[MaxVisits],
    &[Title],
    &[Tag],
    &[Created],
    &[Visits],
    &[Disabled, Retired, Plain],
];

/// The end of the year 9999. It catches milliseconds that were passed as seconds.
pub const MAX_TIME: u64 = 253_402_300_799;
const MAX_TITLE_BYTES: usize = 1024;
const MAX_TAG_BYTES: usize = 64;
const MAX_TAGS: usize = 32;

/// Tags are stored as one text; this cannot occur in a tag.
pub const TAG_SEPARATOR: u8 = b'\n';

#[derive(Default)]
pub struct Rules<'a> {
    pub expires_ms: Option<u64>,
    pub not_before: Option<u64>,
    pub max_visits: Option<u64>,
    pub title: Option<&'a [u8]>,
    pub tags: Option<Vec<u8>>,
}

impl<'a> Rules<'a> {
    pub fn parse(options: &Options<'a>, now_ms: u64) -> Result<Self> {
        let rules = Self {
            expires_ms: expiry(options, now_ms)?,
            not_before: options.number(NotBefore, 0..=MAX_TIME)?,
            max_visits: options.number(MaxVisits, 1..=MAX_NUMBER)?,
            title: options.get(Title).map(check_title).transpose()?,
            tags: options.has(Tag).then(|| tags(options)).transpose()?,
        };
        check_window(rules.not_before, rules.expires_ms).map(|()| rules)
    }
}

pub fn check_window(not_before: Option<u64>, expires_ms: Option<u64>) -> Result<()> {
    if not_before
        .zip(expires_ms)
        .is_some_and(|(start, end_ms)| start.saturating_mul(1000) >= end_ms)
    {
        refuse!(ERR, "NOTBEFORE is not before the expiry, so the link could never be followed");
    }
    Ok(())
}

/// The rules that `CLEAR` names. Every expiry keyword comes back as [`Keyword::Ex`].
pub fn cleared(options: &Options) -> Result<Vec<Keyword>> {
    let rule = |word| match KEYWORDS.iter().find(|keyword| keyword.is(word)) {
        Some(keyword) if EXPIRY.contains(keyword) => Ok(Ex),
        Some(&keyword) => Ok(keyword),
        None => {
            refuse!(ERR, "CLEAR takes EX, NOTBEFORE, MAXVISITS, TITLE or TAG, not {}", quote(word))
        }
    };
    options.all(Clear).map(rule).collect()
}

fn expiry(options: &Options, now_ms: u64) -> Result<Option<u64>> {
    let Some(keyword) = options.first_of(EXPIRY) else {
        return Ok(None);
    };
    let unit_ms = if matches!(keyword, Ex | ExAt) { 1000 } else { 1 };
    let origin_ms = if matches!(keyword, Ex | Px) { now_ms } else { 0 };
    let amount = options.number(keyword, 1..=MAX_TIME * 1000 / unit_ms)?.unwrap_or_default();
    match origin_ms + amount * unit_ms {
        end_ms if end_ms <= now_ms => {
            refuse!(ERR, "{} {amount} is in the past; give a time to come", keyword.token())
        }
        end_ms if end_ms > MAX_TIME * 1000 => {
            refuse!(ERR, "{} {amount} ends after the year 9999", keyword.token())
        }
        end_ms => Ok(Some(end_ms)),
    }
}

fn check_title(title: &[u8]) -> Result<&[u8]> {
    if title.len() > MAX_TITLE_BYTES || str::from_utf8(title).is_err() {
        refuse!(ERR, "TITLE takes UTF-8 text of at most {MAX_TITLE_BYTES} bytes");
    }
    Ok(title)
}

fn tags(options: &Options) -> Result<Vec<u8>> {
    let mut tags = Vec::new();
    for tag in options.all(Tag) {
        let is_valid = (1..=MAX_TAG_BYTES).contains(&tag.len())
            && str::from_utf8(tag).is_ok_and(|tag| !tag.contains(char::is_control));
        if !is_valid {
            refuse!(
                ERR,
                "TAG takes 1 to {MAX_TAG_BYTES} bytes of UTF-8 without control characters, not {}",
                quote(tag)
            );
        }
        if !tags.contains(&tag) {
            tags.push(tag);
        }
    }
    if tags.len() > MAX_TAGS {
        refuse!(ERR, "a link takes at most {MAX_TAGS} TAG options");
    }
    Ok(tags.join(&TAG_SEPARATOR))
}
