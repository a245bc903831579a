//! From a code, a value and an expiry to an entry for the loader.

use anyhow::{Result, anyhow};
use redis::Cmd;
use shorten_core::key::code;
use tokio::sync::mpsc::Sender;

use crate::import::entry::{self, Entry, HostCheck, ImportAction, ImportLink};
use crate::import::row::LAST_MS;
use crate::links::namespace;
use crate::text::terminal::quoted;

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
        let is_valid = code::is_valid(code);
        let code = String::from_utf8_lossy(code);
        if !is_valid {
            return ImportAction::Refuse(format!("BADCODE {}: {}", quoted(&code), code::RULE));
        }
        let mut options = Cmd::new();
        // Nobody knows when the link was made.
        options.arg("CREATED").arg(0).arg(namespace::option(self.namespace));
        if expires_ms >= 0 {
            options.arg("PXAT").arg(expires_ms.min(LAST_MS));
        }
        ImportAction::Link(ImportLink {
            command: entry::command(&code, url, &options, false),
            namespace: self.namespace.to_owned(),
            code: Some(code.into_owned()),
            url: url.to_owned(),
            without_rule_urls: None,
            has_new_code: false,
            may_have_open_copy: false,
            is_retired: false,
            host_check: HostCheck::Strict,
            disabled_reason: None,
        })
    }
}
