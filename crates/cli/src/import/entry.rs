//! What a row of a file, or a key of another shortener, asks for.

use std::fmt;

use redis::{Arg, Cmd};
use shorten_core::arguments::{Keyword, Options, parse_number};
use shorten_core::link::{Availability, RESTORE_GRAMMAR, Rules, Status};

use crate::connection::QueryResult;
use crate::links::{link, namespace};
use crate::text::terminal::quoted;

pub const BATCH_ENTRIES: usize = 500;
pub const BATCH_BYTES: usize = 256 * 1024;

pub struct Entry {
    pub origin: Origin,
    pub action: ImportAction,
}

#[derive(Clone)]
pub enum Origin {
    Line(u64),
    Key(String),
    Field(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(number) => write!(formatter, "line {number}"),
            Self::Key(name) => write!(formatter, "key {}", quoted(name)),
            Self::Field(name) => write!(formatter, "field {}", quoted(name)),
        }
    }
}

pub enum ImportAction {
    Link(ImportLink),
    Counter(ImportCounter),
    /// A link that had expired before the import.
    Expired(String),
    /// A number that another shortener keeps beside its links.
    Number,
    Refuse(String),
    Note(String),
}

pub struct ImportLink {
    /// From [`command`], or SHORTEN if there is no `code`.
    pub command: Cmd,
    /// Makes the link closed and without its fallback and targets, should the server refuse those.
    pub without_rule_urls: Option<Cmd>,
    pub namespace: String,
    pub code: Option<String>,
    pub url: String,
    /// The file gave no code, so the user must be told which one the link got.
    pub has_new_code: bool,
    /// The first release gave this row a plain link, under another code.
    pub may_have_open_copy: bool,
    pub is_retired: bool,
    pub host_check: HostCheck,
    /// Why a link that was not open to everyone arrives disabled.
    pub disabled_reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HostCheck {
    Strict,
    /// A link of our own export keeps its code even if the host lists or base URLs refuse it.
    MayBeWaived,
    /// They have, so the server closes it.
    Waived,
}

/// The options of a link's command, as the server reads them.
pub struct AliasOptions {
    pub rules: Rules,
    pub is_disabled: bool,
    pub is_used_up: bool,
    pub id: Option<Vec<u8>>,
}

impl ImportLink {
    /// Asks what its code leads to now.
    pub fn request(&self) -> Option<Cmd> {
        Some(
            namespace::command("SHORTEN.INFO", self.code.as_ref()?, &self.namespace)
                .arg("WITHHASH")
                .take(),
        )
    }

    /// Whether `stored` has its URL, and is retired only if this is.
    pub fn has_destination_of(&self, stored: &link::LinkInfo) -> bool {
        stored.url == self.url.as_bytes() && (stored.status == Status::Deleted) == self.is_retired
    }

    /// Takes off the last word, which [`command`] has made CHECKHOSTS.
    pub fn waive_host_check(&mut self) {
        let words = Vec::from_iter(words(&self.command));
        self.command = Cmd::new().arg(&words[..words.len() - 1]).take();
        self.host_check = HostCheck::Waived;
    }

    /// Only for a link with a `code`. The URLs of its rules are not checked.
    pub fn wanted(&self, now_ms: u64) -> shorten_core::Result<AliasOptions> {
        let words: Vec<&[u8]> = words(&self.command).skip(3).collect();
        let options = Options::parse(RESTORE_GRAMMAR, &words)?;
        let rules = Rules::parse(&options, now_ms, || 0, |url| Ok(url.trim_ascii()))?;
        let visits = options.get(Keyword::Visits).and_then(parse_number).unwrap_or(0);
        Ok(AliasOptions {
            is_used_up: is_used_up(&rules, visits),
            rules,
            is_disabled: options.has(Keyword::Disabled),
            id: options.get(Keyword::Id).map(Vec::from),
        })
    }
}

/// A link without a history needs no right to run SHORTEN.RESTORE.
pub fn command(code: &str, url: &str, options: &Cmd, is_backup: bool) -> Cmd {
    let options = Vec::from_iter(words(options));
    let has_history = Options::parse_lenient(RESTORE_GRAMMAR, &options).first_of(Keyword::HISTORY);
    let restores = is_backup || has_history.is_some();
    let mut command = Cmd::with_capacity(24, 256 + url.len());
    command.arg(if restores { "SHORTEN.RESTORE" } else { "SHORTEN.ALIAS" }).arg(code).arg(url);
    command.arg(options).arg(restores.then_some("CHECKHOSTS")).take()
}

pub fn is_used_up(rules: &Rules, visits: u64) -> bool {
    Availability::new(None, |_| false, |rule| rules.number(rule), || visits).visits_left == Some(0)
}

/// A link's code or its refusal, and the link that had that code before.
pub type LinkResult = (QueryResult<String>, Option<link::LinkInfo>);

pub struct ImportCounter {
    pub namespace: String,
    pub name: String,
    pub last_id: i64,
}

impl ImportAction {
    pub fn link(&self) -> Option<&ImportLink> {
        match self {
            Self::Link(link) => Some(link),
            _ => None,
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Link(link) => words(&link.command).map(<[u8]>::len).sum(),
            Self::Note(text) | Self::Refuse(text) => text.len(),
            _ => 0,
        }
    }
}

pub fn words(command: &Cmd) -> impl Iterator<Item = &[u8]> {
    command.args_iter().filter_map(|word| match word {
        Arg::Simple(word) => Some(word),
        _ => None,
    })
}
