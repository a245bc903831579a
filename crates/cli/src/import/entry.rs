//! What a row of the file asks for.

use redis::{Arg, Cmd};

use crate::connection::Reply;
use crate::links::{link, namespace};

pub struct Entry {
    pub line: u64,
    pub step: Step,
}

pub enum Step {
    Link(Link),
    Counter(Counter),
    /// A link that had expired before the import.
    Expired(String),
    Refuse(String),
    Note(String),
}

pub struct Link {
    /// SHORTEN.ALIAS, or SHORTEN if there is no `code`.
    pub command: Cmd,
    pub namespace: String,
    pub code: Option<String>,
    pub url: String,
    /// The file gave no code, so the user must be told which one the link got.
    pub has_new_code: bool,
    pub is_retired: bool,
    /// Why a link that was not open to everyone arrives disabled.
    pub locked: Option<&'static str>,
}

impl Link {
    /// Asks what its code leads to now.
    pub fn question(&self) -> Option<Cmd> {
        Some(namespace::command("SHORTEN.INFO", self.code.as_ref()?, &self.namespace))
    }
}

/// A link's code or its refusal, and the link that had that code before.
pub type Answer = (Reply<String>, Option<link::Link>);

pub struct Counter {
    pub namespace: String,
    pub name: String,
    pub last_id: i64,
}

impl Step {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Link(link) => words(&link.command).map(<[u8]>::len).sum(),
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
