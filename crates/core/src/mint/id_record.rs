//! What an id's key holds: the code, and enough of the first call to tell a repeat from a mistake.

use arrayvec::ArrayVec;

use crate::arguments::{Keyword, MAX_NUMBER, Options};
use crate::key::code;
use crate::key::encoding::Encoding;
use crate::link::{Rule, password};
use crate::{Result, quote, refuse};

/// The parts of a call that a repeat must have in common with it. An edit does not change them.
pub struct CreateRequest {
    /// `MAXVISITS`, or 0.
    limit: u64,
    url_digest: u64,
    /// Format 2 did not keep these.
    rules: Option<RuleSummary>,
}

/// It leaves out the values of times, because a retry may compute them again.
struct RuleSummary {
    /// The tag of each rule that does more than describe.
    tags: ArrayVec<u8, 32>,
    /// Of the fallback and the targets, or 0.
    urls_digest: u64,
}

const NO_TAGS: &str = "-";

impl CreateRequest {
    /// The rules need not be valid any more.
    pub fn new(url: &[u8], options: &Options) -> Result<Self> {
        let is_given = |rule: &&Rule| options.first_of(rule.keywords()).is_some();
        let rules = Rule::ALL.iter().filter(|rule| !rule.only_describes()).filter(is_given);
        let tags = rules.map(|rule| rule.tag()).collect();
        Ok(Self {
            limit: options.number(Keyword::MaxVisits, 1..=MAX_NUMBER)?.unwrap_or(0),
            url_digest: digest(url),
            rules: Some(RuleSummary { tags, urls_digest: urls_digest(options) }),
        })
    }

    /// The value to store for the link that this request has made.
    pub fn record(&self, code: &[u8], password_hash: Option<&[u8]>) -> ArrayVec<u8, 512> {
        let mut record = ArrayVec::new();
        let mut add = |word: &[u8]| {
            record.try_extend_from_slice(word).expect("every word is bounded");
            record.push(b' ');
        };
        add(code);
        add(&Encoding::Decimal.write(self.limit));
        add(&Encoding::Decimal.write(self.url_digest));
        if let Some(RuleSummary { tags, urls_digest }) = &self.rules {
            add(if tags.is_empty() { NO_TAGS.as_bytes() } else { tags });
            add(&Encoding::Decimal.write(*urls_digest));
        }
        password_hash.inspect(|hash| add(hash));
        record.pop();
        record
    }
}

fn digest(bytes: &[u8]) -> u64 {
    murmur3::murmur3_x64_128_of_slice(bytes, 0) as u64
}

fn urls_digest(options: &Options) -> u64 {
    if options.first_of(&[Keyword::Fallback, Keyword::Target]).is_none() {
        return 0;
    }
    let mut text = options.get(Keyword::Fallback).unwrap_or_default().trim_ascii().to_vec();
    for target in options.each(Keyword::Target) {
        text.extend(
            [b"\n", &*target[0].to_ascii_lowercase(), b" ", target[1].trim_ascii()].concat(),
        );
    }
    digest(&text)
}

pub struct IdRecord {
    pub code: String,
    request: CreateRequest,
    password_hash: Option<Vec<u8>>,
}

impl IdRecord {
    pub fn parse(stored: &[u8]) -> Option<Self> {
        let mut words = str::from_utf8(stored).ok()?.split(' ');
        let code = words.next().filter(|code| code::is_valid(code.as_bytes()))?.into();
        let (limit, url_digest) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        let rules = match words.next() {
            Some(tags) => Some(RuleSummary {
                tags: tags.trim_start_matches(NO_TAGS).as_bytes().try_into().ok()?,
                urls_digest: words.next()?.parse().ok()?,
            }),
            None => None,
        };
        let password_hash = words.next().map(Vec::from);
        Some(Self { code, request: CreateRequest { limit, url_digest, rules }, password_hash })
    }

    pub fn check_is_repeat(
        &self,
        id: &[u8],
        request: &CreateRequest,
        options: &Options,
    ) -> Result<()> {
        let has_same_password = password::is_set_by(self.password_hash.as_deref(), options);
        let of_password = || (!has_same_password).then(|| "with another PASSWORD".into());
        let Some(difference) = difference(&self.request, request).or_else(of_password) else {
            return Ok(());
        };
        refuse!(TAKEN, "the id {} was first used {difference}; choose another", quote(id))
    }
}

fn difference(first: &CreateRequest, again: &CreateRequest) -> Option<String> {
    if first.url_digest != again.url_digest {
        return Some("with another URL".into());
    }
    if first.limit != again.limit {
        return Some("with another MAXVISITS".into());
    }
    let (first, again) = first.rules.as_ref().zip(again.rules.as_ref())?;
    for rule in Rule::ALL {
        let had = first.tags.contains(&rule.tag());
        if had != again.tags.contains(&rule.tag()) {
            let how = if had { "with" } else { "without" };
            return Some(format!("{how} {}", rule.keywords()[0].token()));
        }
    }
    (first.urls_digest != again.urls_digest).then(|| "with another FALLBACK or TARGET".into())
}
