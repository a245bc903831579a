//! `SHORTEN.FIND id [NS name] [FULL]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{Full, Ns};

use super::shared::{Call, Command, Route};
use crate::mint::id_key::IdKey;
use crate::redis::{KeyAccess, Syntax};

pub struct Find;

impl Command for Find {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.find",
        summary: c"Returns the code that SHORTEN.CREATE gave an id.",
        complexity: c"O(1)",
        since: c"0.2.0",
        access: KeyAccess::Read,
        is_fast: true,
        positionals: &["id"],
        options: &Grammar::of(&[&[Ns], &[Full]]),
    };
    const ROUTE: Route = Route::Id;

    fn run(call: &mut Call) -> Result<()> {
        let key = IdKey::declared(&call.keyspace, &call.positionals[0], call.key)?;
        let base_url = call.base_url()?;
        match key.holder(&mut call.keyspace)? {
            Some(holder) => call.reply_code(base_url, holder.record.code.as_bytes()),
            None => call.context().reply_null(),
        }
        Ok(())
    }
}
