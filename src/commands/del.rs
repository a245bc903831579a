//! `SHORTEN.DEL code [NS name] [PURGE|ERASE] [FORCE]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{Erase, Force, Ns, Purge};
use shorten_core::link::{AuditSnapshot, Condition, Field, LinkFields, Rule, StoredState};

use super::shared::{self, Call, Command, Route};
use crate::links::{StoredLink, audit, inventory, stats};
use crate::mint::dedupe;
use crate::mint::id_key::IdKey;
use crate::redis::{Key, KeyAccess, Syntax};

pub struct Del;

impl Command for Del {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.del",
        summary: c"Deletes a link and its statistics. The code stays retired unless it is purged.",
        complexity: c"O(1)",
        since: c"0.1.0",
        access: KeyAccess::Delete,
        is_fast: true,
        positionals: &["code"],
        options: &Grammar::of(&[&[Ns], &[Purge, Erase], &[Force]]),
    };
    const ROUTE: Route = Route::Code;

    fn run(call: &mut Call) -> Result<()> {
        let was_there = delete(call)?;
        call.context().reply_number(was_there.into());
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum DeleteMode {
    /// Leaves a tombstone with the fields of [`KEPT_WHEN_RETIRED`].
    Retire,
    /// Leaves a tombstone and nothing else.
    Erase,
    Purge,
}

/// They let the link be found, exported and erased, and be gone in every spelling.
const KEPT_WHEN_RETIRED: [u8; 6] = [
    Field::Url as u8,
    Field::Created as u8,
    Field::Creator as u8,
    Field::Id as u8,
    Rule::Tags.tag(),
    Rule::NoCase.tag(),
];

/// Returns whether there was anything to delete.
fn delete(call: &mut Call) -> Result<bool> {
    let mode = match call.options.first_of(&[Purge, Erase]) {
        Some(Purge) => DeleteMode::Purge,
        Some(_) => DeleteMode::Erase,
        None => DeleteMode::Retire,
    };
    let is_forced = call.options.has(Force);
    let Some((code, key)) = call.write_link()? else { return Ok(false) };
    let Some(link) = deletable(&key, mode, is_forced)? else { return Ok(false) };
    let id = link.field(Field::Id).map(Vec::from);
    let plain_url = link.is_plain().then(|| link.url().to_vec());
    drop(key);

    stats::check_writable(&mut call.keyspace, code)?;
    let id_key = IdKey::of_link(&mut call.keyspace, code, id.as_deref())?;
    if let Some(url) = &plain_url {
        dedupe::remove(&mut call.keyspace, code, url)?;
    }
    stats::discard(&mut call.keyspace, code)?;

    let namespace = call.keyspace.scope.namespace();
    let mut key = call.keyspace.reopen(call.key);
    let Some(link) = deletable(&key, mode, is_forced)? else { return Ok(false) };
    let was = call.settings.audits.then(|| audit::snapshot(&link));
    let old_size = link.size();
    let keeps_fields = mode == DeleteMode::Retire && link.condition() != Condition::Damaged;
    let tombstone = LinkFields {
        url: (!keeps_fields).then_some(b""),
        state: Some(StoredState::Deleted),
        ..LinkFields::default()
    };
    if mode == DeleteMode::Purge {
        key.delete();
    } else {
        let record =
            link.changed(&tombstone, |tag| keeps_fields && KEPT_WHEN_RETIRED.contains(&tag));
        key.update_string(&record);
    }
    inventory::on_change(&key, namespace, code, old_size);
    drop(key);
    if let Some(id_key) = id_key.filter(|_| mode != DeleteMode::Retire)
        && let Some(mut key) = id_key.leading_to(&mut call.keyspace, code)
    {
        key.delete();
    }
    if let Some(was) = was {
        log(call, code, was, mode);
    }
    call.keyspace.context.announce(c"shorten.del", call.key);
    Ok(true)
}

fn deletable<'k>(
    key: &'k Key,
    mode: DeleteMode,
    is_forced: bool,
) -> Result<Option<StoredLink<'k>>> {
    let link = StoredLink::of(key).filter(|link| match mode {
        DeleteMode::Retire => !link.is_retired(),
        DeleteMode::Erase => !link.is_erased(),
        DeleteMode::Purge => true,
    });
    link.map(|link| shared::check_may_change(&link, is_forced).map(|()| link)).transpose()
}

fn log(call: &Call, code: &[u8], was: AuditSnapshot, mode: DeleteMode) {
    let only = |state| AuditSnapshot { state, ..AuditSnapshot::default() };
    let (was, is) = match mode {
        DeleteMode::Retire => (was, only("deleted")),
        // The log must not keep what was erased.
        DeleteMode::Erase => (only(was.state), only("erased")),
        DeleteMode::Purge => (was, only("purged")),
    };
    audit::log(&call.keyspace, code, was, is);
}
