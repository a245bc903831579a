//! A link that is yet to be made, and the command that makes it. The API, the console and every
//! kind of import come through here.

use redis::Cmd;
use shorten_core::link::{Rule, StoredState};

use super::namespace;
use super::rule_inputs::RuleInputs;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LinkDraft {
    /// Empty for the default one.
    pub namespace: String,
    pub naming: Naming,
    pub url: String,
    pub rules: RuleInputs,
    /// Only with a chosen code, like `history`.
    pub state: Option<StoredState>,
    pub history: Option<History>,
    /// Only for a code that the module makes, like `encoding`.
    pub length: Option<u64>,
    pub encoding: Option<String>,
}

/// How the link gets its code.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Naming {
    /// From the module, which may give the URL's shared link.
    #[default]
    Minted,
    /// The same, and a repeat gets the same code with any strategy.
    Deduped,
    Fresh,
    /// From the module, once for this id.
    ForId(String),
    /// It may have this very link already.
    Code(String),
    FreeCode(String),
}

/// What only SHORTEN.RESTORE can give a link.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// 0 says that it is not known. Without it, the link is made now.
    pub created_us: Option<u64>,
    pub creator: Option<String>,
    pub visits: u64,
    /// As from `SHORTEN.STATS … DUMP`.
    pub statistics: Option<Vec<u8>>,
    pub id: Option<Vec<u8>>,
    pub is_plain: bool,
    pub is_shared: bool,
    /// Whether it may have a URL or a code that the host lists or base URLs now refuse.
    pub is_exempt: bool,
}

impl LinkDraft {
    /// A chosen one.
    pub fn code(&self) -> Option<&str> {
        let (Naming::Code(code) | Naming::FreeCode(code)) = &self.naming else { return None };
        Some(code)
    }

    /// With `NOCASE`, the module takes only a code in lower case.
    pub fn spelling(&self, code: &str) -> String {
        if self.rules.has(Rule::NoCase) { code.to_lowercase() } else { code.into() }
    }

    pub fn is_retired(&self) -> bool {
        self.state == Some(StoredState::Deleted)
    }

    pub fn visits(&self) -> u64 {
        self.history.as_ref().map_or(0, |history| history.visits)
    }

    pub fn is_used_up(&self) -> bool {
        self.rules.number(Rule::MaxVisits).is_some_and(|limit| self.visits() >= limit)
    }

    pub fn id(&self) -> Option<&[u8]> {
        self.history.as_ref()?.id.as_deref()
    }

    /// About as many as its command has.
    pub fn bytes(&self) -> usize {
        let statistics = self.history.as_ref().and_then(|history| history.statistics.as_ref());
        let of_rules: usize = self.rules.words().iter().map(String::len).sum();
        self.url.len() + of_rules + statistics.map_or(0, Vec::len)
    }

    /// A link without a history needs no right to run SHORTEN.RESTORE.
    pub fn command(&self) -> Cmd {
        let restores = self.history.is_some() || self.is_retired();
        let alias = if restores { "SHORTEN.RESTORE" } else { "SHORTEN.ALIAS" };
        // A cluster refuses the whitespace that a single server trims.
        let url = self.url.trim();
        let mut command = Cmd::with_capacity(24, 256 + url.len());
        match &self.naming {
            Naming::Minted => command.arg(&["SHORTEN", url]),
            Naming::Deduped => command.arg(&["SHORTEN", url, "DEDUPE"]),
            Naming::Fresh => command.arg(&["SHORTEN", url, "FRESH"]),
            Naming::ForId(id) => command.arg(&["SHORTEN.CREATE", id, url]),
            Naming::Code(code) => command.arg(&[alias, code, url]),
            Naming::FreeCode(code) => command.arg(&[alias, code, url, "NX"]),
        };
        command.arg(namespace::option(&self.namespace)).arg(self.rules.words());
        command.arg(self.length.map(|length| ("LENGTH", length)));
        command.arg(self.encoding.as_ref().map(|encoding| ("ENCODING", encoding)));
        command.arg(self.state.map(|state| match state {
            StoredState::Disabled => "DISABLED",
            StoredState::Deleted => "RETIRED",
        }));
        if let Some(history) = self.history.as_ref().filter(|_| self.code().is_some()) {
            command.arg(history.created_us.map(|time| ("CREATED_US", time)));
            command.arg(history.creator.as_ref().map(|name| ("CREATOR", name)));
            command.arg((history.visits > 0).then_some(("VISITS", history.visits)));
            command.arg(history.statistics.as_ref().map(|dump| ("STATS", dump)));
            command.arg(history.id.as_ref().map(|id| ("ID", id)));
            command.arg(history.is_plain.then_some("PLAIN"));
            command.arg(history.is_shared.then_some("SHARED"));
            command.arg((!history.is_exempt).then_some("CHECKHOSTS"));
        }
        command
    }
}
