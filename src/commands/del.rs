//! `SHORTEN.DEL code [NS name] [PURGE]`

use shorten_core::Result;
use shorten_core::options::Keyword::{Ns, Purge};
use shorten_core::status::Status;

use super::{Call, Command, Route};
use crate::link::{Fields, Link};
use crate::redis::{Access, Syntax};
use crate::{dedupe, stats};

pub struct Del;

impl Command for Del {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.del",
        summary: c"Deletes a link and its statistics. The code stays retired unless it is purged.",
        complexity: c"O(1)",
        access: Access::Delete,
        is_fast: true,
        positionals: &["code"],
        options: &[&[Ns], &[Purge]],
    };
    const ROUTE: Route = Route::Code;

    fn run(call: &Call) -> Result<()> {
        call.context.reply_number(delete(call)?.into());
        Ok(())
    }
}

/// Returns whether there was anything to delete.
fn delete(call: &Call) -> Result<bool> {
    let purges = call.options.has(Purge);
    let Some((code, mut key)) = call.write_link()? else { return Ok(false) };
    let Some(link) = Link::of(&key).filter(|link| purges || !link.is_retired()) else {
        return Ok(false);
    };
    let (url, created) = (link.url().to_vec(), link.created());
    let followers = stats::open_keys(&call.keyspace, code)?;

    if link.is_plain() {
        dedupe::forget(&call.keyspace, code, &url)?;
    }
    for mut follower in followers {
        follower.delete();
    }
    key.delete();
    if !purges {
        // With no expiry, whatever the link had: the code must never lead somewhere new.
        Fields { url: Some(&url), state: Some(Status::Deleted), created, ..Fields::default() }
            .write_to(&mut key);
    }
    drop(key);
    call.context.announce(c"shorten.del", call.key);
    Ok(true)
}
