//! What a row of a file, or a key of another shortener, asks for.

use std::fmt;

use anyhow::{Result, anyhow};
use shorten_core::key::code;
use shorten_core::link::StoredState;
use tokio::sync::mpsc::Sender;

use crate::export::Counter;
use crate::links::draft::LinkDraft;
use crate::text::terminal::quoted;

pub const BATCH_ENTRIES: usize = 500;
pub const BATCH_BYTES: usize = 256 * 1024;

/// Why a row is refused, or its link closed.
pub type Reason = String;

pub struct Entry {
    pub origin: Origin,
    pub action: ImportAction,
}

#[derive(Clone)]
pub enum Origin {
    File,
    Line(u64),
    /// Counted from 1 through a JSON file.
    Item(u64),
    Key(String),
    Field(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File => formatter.write_str("note"),
            Self::Line(number) => write!(formatter, "line {number}"),
            Self::Item(number) => write!(formatter, "link {number}"),
            Self::Key(name) => write!(formatter, "key {}", quoted(name)),
            Self::Field(name) => write!(formatter, "field {}", quoted(name)),
        }
    }
}

pub enum ImportAction {
    Link(Box<ImportLink>),
    Counter(Counter),
    /// The code or the URL of a link that had expired before the import.
    Expired(String),
    /// A number that another shortener keeps beside its links.
    Number,
    Refuse(Reason),
    Note(String),
}

#[derive(Clone, Default)]
pub struct ImportLink {
    pub draft: LinkDraft,
    /// The file gave no code, so the user must be told which one the link got.
    pub has_new_code: bool,
    /// It is from an export of ours, so it comes back as it was or not at all.
    pub is_backup: bool,
    /// Why it arrives disabled although its source did not call it that.
    pub closed_because: Option<Reason>,
    /// What to say once it has arrived.
    pub remark: Option<String>,
}

impl ImportLink {
    /// For a link that was not open to everyone, in a way that no rule here can match.
    pub fn close(&mut self, reason: impl Into<Reason>) {
        if !self.draft.is_retired() {
            self.draft.state = Some(StoredState::Disabled);
            self.closed_because.get_or_insert_with(|| reason.into());
        }
    }
}

impl From<ImportLink> for ImportAction {
    fn from(link: ImportLink) -> Self {
        Self::Link(link.into())
    }
}

/// The server would take some such texts for a key or a whole URL.
pub fn check_code(code: &str) -> Result<(), Reason> {
    let refusal = || format!("BADCODE {}: {}", quoted(code), code::RULE);
    code::is_valid(code.as_bytes()).then_some(()).ok_or_else(refusal)
}

/// Hands entries from the reading thread to the loader.
pub struct Batcher {
    entries: Vec<Entry>,
    bytes: usize,
    sender: Sender<Vec<Entry>>,
}

impl Batcher {
    pub fn new(sender: Sender<Vec<Entry>>) -> Self {
        Self { entries: Vec::new(), bytes: 0, sender }
    }

    pub fn add(&mut self, entry: Entry) -> Result<()> {
        if let ImportAction::Link(link) = &entry.action {
            self.bytes += link.draft.bytes();
        }
        self.entries.push(entry);
        let is_full = self.entries.len() >= BATCH_ENTRIES || self.bytes >= BATCH_BYTES;
        if is_full { self.send() } else { Ok(()) }
    }

    /// This fails only if the loader has stopped, and then its own error is the one shown.
    pub fn send(&mut self) -> Result<()> {
        self.bytes = 0;
        let sent = self.sender.blocking_send(std::mem::take(&mut self.entries));
        sent.map_err(|_| anyhow!("the import has stopped"))
    }
}
