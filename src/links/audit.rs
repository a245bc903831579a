//! `shorten.audit`: one line in the server's log for each new link, and each change to one.

use std::convert::Infallible;

use shorten_core::link::{AuditEntry, AuditSnapshot, Rules};

use super::keyspace::Keyspace;
use super::read::StoredLink;
use crate::redis::log_warning;

pub fn snapshot(link: &StoredLink) -> AuditSnapshot {
    let state = match link.state() {
        Some(_) if link.is_erased() => "erased",
        Some(state) => state.status().name(),
        None if link.is_plain() => "plain",
        None => "enabled",
    };
    let Ok(rules) = Rules::collect(|rule| Ok::<_, Infallible>(link.rule(rule)));
    AuditSnapshot { url: Some(link.url().into()), state, rules }
}

/// At the level `warning`, so that the usual settings of `loglevel` do not drop it.
pub fn log(keyspace: &Keyspace, code: &[u8], before: AuditSnapshot, after: AuditSnapshot) {
    let command = &keyspace.command.name.to_ascii_uppercase();
    let user = keyspace.user().name();
    let namespace = keyspace.scope.namespace();
    if let Some(line) = (AuditEntry { command, user, namespace, code, before, after }).line() {
        log_warning(&line);
    }
}
