//! Each rule that an owner can put on a link: its keywords, its name, its type and its limits.
//!
//! Storage, INFO, EDIT, export and import all go through [`Rule::ALL`] and a rule's [`RuleType`].
//! To add a rule, add its variant. The compiler then lists every match that has to decide about it.

use super::password;
use super::tags::Tags;
use super::targets::Targets;
use crate::arguments::Keyword::{Ex, ExAt, Px, PxAt};
use crate::arguments::{ExclusiveGroup, Grammar, Keyword, MAX_NUMBER, Options};
use crate::{Error, Result, refuse};

/// The end of the year 9999. It catches milliseconds that were passed as seconds.
pub const MAX_TIME: u64 = 253_402_300_799;
/// INFO gives the expiry in seconds under the rule's name, and in milliseconds under this one.
pub const EXACT_EXPIRY: &str = "expires_ms";

pub const MAX_TITLE_BYTES: usize = 1024;

/// In the order in which INFO and exports list them.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Rule {
    Expiry,
    NotBefore,
    MaxVisits,
    Title,
    Tags,
    NotAfter,
    Fallback,
    Targets,
    NoCase,
    Exact,
    Password,
}

/// What kind of value a rule has. That decides how it is stored, shown, exported and imported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RuleType {
    /// Unix milliseconds, kept as the expiry of the link's key.
    KeyExpiry,
    /// Unix seconds.
    Time,
    Count,
    Text,
    /// Texts without control characters.
    List,
    Url,
    Targets,
    /// It is there or not.
    Flag,
    /// Text of which only a hash is kept, and which INFO shows as a flag.
    Secret,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RuleValue {
    Number(u64),
    Text(Vec<u8>),
    List(Tags),
    Targets(Targets),
    Flag,
}

impl RuleValue {
    /// As text. Anything but a number or a flag is stored like that.
    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Number(number) => number.to_string().into(),
            Self::Text(bytes) | Self::List(Tags(bytes)) | Self::Targets(Targets(bytes)) => {
                bytes.clone()
            }
            Self::Flag => "yes".into(),
        }
    }
}

impl Rule {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The part of a command's grammar that sets rules.
    pub const GRAMMAR: &Grammar = &{
        let mut grammar = Grammar::of(&[]);
        let mut rules = Self::ALL;
        while let [rule, rest @ ..] = rules {
            grammar = grammar.and(&[rule.keywords()]);
            rules = rest;
        }
        grammar
    };

    /// The keywords that set it. They exclude each other, and `CLEAR` takes any of them.
    pub const fn keywords(self) -> ExclusiveGroup {
        match self {
            Self::Expiry => &[Ex, Px, ExAt, PxAt],
            Self::NotBefore => &[Keyword::NotBefore],
            Self::MaxVisits => &[Keyword::MaxVisits],
            Self::Title => &[Keyword::Title],
            Self::Tags => &[Keyword::Tag],
            Self::NotAfter => &[Keyword::NotAfter],
            Self::Fallback => &[Keyword::Fallback],
            Self::Targets => &[Keyword::Target],
            Self::NoCase => &[Keyword::NoCase],
            Self::Exact => &[Keyword::Exact],
            Self::Password => &[Keyword::Password, Keyword::PasswordHash],
        }
    }

    pub fn set_by(keyword: Keyword) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.keywords().contains(&keyword))
    }

    /// Its field in INFO, in an export and in the hash of formats 1 and 2. A released name never changes.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Expiry => "expires",
            Self::NotBefore => "notbefore",
            Self::MaxVisits => "maxvisits",
            Self::Title => "title",
            Self::Tags => "tags",
            Self::NotAfter => "notafter",
            Self::Fallback => "fallback",
            Self::Targets => "targets",
            Self::NoCase => "nocase",
            Self::Exact => "exact",
            Self::Password => "password",
        }
    }

    pub const fn value_type(self) -> RuleType {
        match self {
            Self::Expiry => RuleType::KeyExpiry,
            Self::NotBefore | Self::NotAfter => RuleType::Time,
            Self::MaxVisits => RuleType::Count,
            Self::Title => RuleType::Text,
            Self::Tags => RuleType::List,
            Self::Fallback => RuleType::Url,
            Self::Targets => RuleType::Targets,
            Self::NoCase | Self::Exact => RuleType::Flag,
            Self::Password => RuleType::Secret,
        }
    }

    /// Its tag in a record: a capital, unless it only describes. A released tag never changes.
    pub const fn tag(self) -> u8 {
        match self {
            Self::Expiry => b'E',
            Self::NotBefore => b'B',
            Self::MaxVisits => b'M',
            Self::Title => b't',
            Self::Tags => b'g',
            Self::NotAfter => b'A',
            Self::Fallback => b'F',
            Self::Targets => b'T',
            Self::NoCase => b'N',
            Self::Exact => b'X',
            Self::Password => b'P',
        }
    }

    /// The URLs in a value of this rule. They obey all that the link's own URL does.
    pub fn urls_in(self, value: &RuleValue) -> Vec<&[u8]> {
        match value {
            RuleValue::Text(url) if self.value_type() == RuleType::Url => vec![url],
            RuleValue::Targets(targets) => targets.iter().map(|(_, url)| url).collect(),
            RuleValue::Number(_) | RuleValue::Text(_) | RuleValue::List(_) | RuleValue::Flag => {
                Vec::new()
            }
        }
    }

    /// Whether it has no say in who gets through, or where to.
    pub const fn only_describes(self) -> bool {
        match self {
            Self::Title | Self::Tags => true,
            Self::Expiry | Self::NotBefore | Self::MaxVisits => false,
            Self::NotAfter | Self::Fallback | Self::Targets => false,
            Self::NoCase | Self::Exact | Self::Password => false,
        }
    }

    /// Whether guessing the link's code would do harm, so that a minted code must be long and
    /// random.
    pub const fn needs_secret_code(self) -> bool {
        match self {
            Self::MaxVisits | Self::Password => true,
            Self::Expiry | Self::NotBefore | Self::Title | Self::Tags => false,
            Self::NotAfter | Self::Fallback | Self::Targets | Self::NoCase | Self::Exact => false,
        }
    }

    /// What a stored number counts as if it is damaged. That closes the link rather than opening
    /// it.
    pub const fn damaged_number(self) -> u64 {
        match self {
            Self::NotBefore => u64::MAX,
            Self::MaxVisits | Self::NotAfter => 0,
            Self::Expiry | Self::Title | Self::Tags | Self::Fallback | Self::Targets => 0,
            Self::NoCase | Self::Exact | Self::Password => 0,
        }
    }

    /// The value that `options` give it, checked against its limits.
    pub(super) fn parse<'a>(
        self,
        options: &Options<'a>,
        now_ms: u64,
        new_salt: fn() -> u128,
        accept_url: impl Fn(&'a [u8]) -> Result<&'a [u8]>,
    ) -> Result<Option<RuleValue>> {
        let Some(keyword) = options.first_of(self.keywords()) else { return Ok(None) };
        let number = |range| options.number(keyword, range).map(Option::unwrap_or_default);
        let text = || options.get(keyword).unwrap_or_default();
        let name = |error: Error| Error {
            message: format!("{}: {}", keyword.token(), error.message),
            ..error
        };
        let accept = |url| accept_url(url).map_err(name);
        Ok(Some(match self {
            Self::Expiry => RuleValue::Number(expiry(options, keyword, now_ms)?),
            Self::NotBefore | Self::NotAfter => RuleValue::Number(number(0..=MAX_TIME)?),
            Self::MaxVisits => RuleValue::Number(number(1..=MAX_NUMBER)?),
            Self::Title => RuleValue::Text(title(text())?),
            Self::Tags => RuleValue::List(Tags::parse(options.all(keyword))?),
            Self::Fallback => RuleValue::Text(accept(text())?.into()),
            Self::Targets => RuleValue::Targets(Targets::parse(options, accept)?),
            Self::NoCase | Self::Exact => RuleValue::Flag,
            Self::Password => RuleValue::Text(password::parse(keyword, text(), new_salt)?),
        }))
    }
}

fn expiry(options: &Options, keyword: Keyword, now_ms: u64) -> Result<u64> {
    let unit_ms = if matches!(keyword, Ex | ExAt) { 1000 } else { 1 };
    let origin_ms = if matches!(keyword, Ex | Px) { now_ms } else { 0 };
    let amount = options.number(keyword, 1..=MAX_TIME * 1000 / unit_ms)?.unwrap_or_default();
    match origin_ms + amount * unit_ms {
        end_ms if end_ms <= now_ms => {
            refuse!(ERR, "{} is in the past; give a time to come", keyword.token())
        }
        end_ms if end_ms > MAX_TIME * 1000 => {
            refuse!(ERR, "{} ends after the year 9999", keyword.token())
        }
        end_ms => Ok(end_ms),
    }
}

fn title(title: &[u8]) -> Result<Vec<u8>> {
    if title.len() > MAX_TITLE_BYTES || str::from_utf8(title).is_err() {
        refuse!(ERR, "TITLE takes UTF-8 text of at most {MAX_TITLE_BYTES} bytes");
    }
    Ok(title.into())
}
