//! `SHORTEN.INFO code [NS name] [FULL] [WITHHASH]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{Full, Ns, WithHash};
use shorten_core::link::password::PASSWORD_HASH;

use super::shared::{Call, Command, Description, Route};
use crate::links::{StoredLink, stats};
use crate::redis::{KeyAccess, Reply, Syntax};

pub struct Info;

impl Command for Info {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.info",
        summary: c"Returns a link's URL, status, visits and rules, whatever its status.",
        complexity: c"O(1)",
        since: c"0.1.0",
        access: KeyAccess::Read,
        is_fast: true,
        positionals: &["code"],
        options: &Grammar::of(&[&[Ns], &[Full], &[WithHash]]),
    };
    const ROUTE: Route = Route::CodeOrShortUrl;

    fn run(call: &mut Call) -> Result<()> {
        let description = describe(call)?;
        call.context().reply(&description);
        Ok(())
    }
}

fn describe(call: &mut Call) -> Result<Reply> {
    let scope = call.keyspace.scope;
    let Some((code, key)) = call.read_link()? else { return Ok(Reply::Null) };
    let Some(link) = StoredLink::of(&key) else { return Ok(Reply::Null) };
    link.check_is_whole()?;
    let description = Description::of(&link, scope);
    let hash = link.password_hash().map(Reply::text);
    drop(key);
    let counted = stats::visits(&mut call.keyspace, scope, code)?;
    let mut entries = description.finish(code, counted);
    if call.options.has(Full)
        && let Ok(base_url) = call.base_url()
    {
        entries.push(("short_url", Reply::text([base_url, code].concat())));
    }
    entries.extend(hash.filter(|_| call.options.has(WithHash)).map(|hash| (PASSWORD_HASH, hash)));
    Ok(Reply::map(entries))
}
