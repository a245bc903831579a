//! From a code, a value and an expiry to an entry for the loader.

use anyhow::{Result, anyhow};
use shorten_core::link::Rule;
use tokio::sync::mpsc::Sender;

use crate::import::entry::{Entry, ImportAction, ImportLink, check_code};
use crate::import::values::LAST_MS;
use crate::links::draft::{History, LinkDraft, Naming};
use crate::links::rule_inputs::RuleInput;

/// PEXPIRETIME's answer for what is not there. For what never expires it is -1.
pub const GONE: i64 = -2;

pub struct EntrySender<'a> {
    pub namespace: &'a str,
    pub sender: Sender<Vec<Entry>>,
}

impl EntrySender<'_> {
    /// This fails only if the loader has stopped, and then its own error is the one shown.
    pub async fn send(&self, entries: Vec<Entry>) -> Result<()> {
        self.sender.send(entries).await.map_err(|_| anyhow!("the import has stopped"))
    }

    /// `expires_ms` is a Unix time, or negative for never.
    pub fn action(&self, code: &[u8], value: &[u8], expires_ms: i64) -> ImportAction {
        let Ok(url) = str::from_utf8(value).map(str::trim) else {
            return ImportAction::Refuse("BADURL the value is not UTF-8 text".into());
        };
        // The next id, or a count of clicks.
        if url.parse::<i128>().is_ok() {
            return ImportAction::Number;
        }
        let code = String::from_utf8_lossy(code);
        if let Err(reason) = check_code(&code) {
            return ImportAction::Refuse(reason);
        }
        let mut draft = LinkDraft {
            namespace: self.namespace.into(),
            naming: Naming::Code(code.into()),
            url: url.into(),
            // Nobody knows when the link was made.
            history: Some(History { created_us: Some(0), ..History::default() }),
            ..LinkDraft::default()
        };
        let expiry = u64::try_from(expires_ms).ok().map(|it| RuleInput::Number(it.min(LAST_MS)));
        draft.rules.set(Rule::Expiry, expiry);
        ImportLink { draft, ..ImportLink::default() }.into()
    }
}
