//! `SHORTEN.DEL code [NS name] [PURGE]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{Ns, Purge};
use shorten_core::link::State;

use super::shared::{Call, Command, Route};
use crate::links::{Fields, Link, stats};
use crate::mint::dedupe;
use crate::redis::{Access, Key, Syntax};

pub struct Del;

impl Command for Del {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.del",
        summary: c"Deletes a link and its statistics. The code stays retired unless it is purged.",
        complexity: c"O(1)",
        access: Access::Delete,
        is_fast: true,
        positionals: &["code"],
        options: &Grammar::of(&[&[Ns], &[Purge]]),
    };
    const ROUTE: Route = Route::Code;

    fn run(call: &mut Call) -> Result<()> {
        let was_there = delete(call)?;
        call.context().reply_number(was_there.into());
        Ok(())
    }
}

/// Returns whether there was anything to delete.
fn delete(call: &mut Call) -> Result<bool> {
    let purges = call.options.has(Purge);
    let Some((code, key)) = call.write_link()? else { return Ok(false) };
    let Some(link) = deletable(&key, purges) else { return Ok(false) };
    let plain_url = link.is_plain().then(|| link.into_url());
    drop(key);

    stats::check_writable(&mut call.keyspace, code)?;
    if let Some(url) = &plain_url {
        dedupe::forget(&mut call.keyspace, code, url)?;
    }
    stats::discard(&mut call.keyspace, code)?;

    let mut key = call.keyspace.reopen(call.key);
    let Some(link) = deletable(&key, purges) else { return Ok(false) };
    let (created, url) = (link.created(), link.into_url());
    key.delete();
    if !purges {
        // The retired mark never expires, even if the link did, so the code is never reused.
        Fields { url: Some(&url), state: Some(State::Deleted), created, ..Fields::default() }
            .write_to(&mut key);
    }
    drop(key);
    call.keyspace.context.announce(c"shorten.del", call.key);
    Ok(true)
}

fn deletable<'k>(key: &'k Key, purges: bool) -> Option<Link<'k>> {
    Link::of(key).filter(|link| purges || !link.is_retired())
}
