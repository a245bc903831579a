//! `SHORTEN.ALIAS code url [NS name] [FULL] [NX] [rules] [DISABLED]`

use shorten_core::Result;
use shorten_core::arguments::Keyword::Disabled;
use shorten_core::link::{ALIAS_GRAMMAR, LinkFields, StoredState};

use super::shared::{Call, Command, Route, chosen_code};
use crate::links::NewValue;
use crate::redis::{KeyAccess, Syntax};

pub struct Alias;

impl Command for Alias {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.alias",
        summary: c"Creates a link under a chosen code.",
        complexity: c"O(N) where N is the length of the URL",
        since: c"0.1.0",
        access: KeyAccess::Insert,
        is_fast: true,
        positionals: &["code", "url"],
        options: ALIAS_GRAMMAR,
    };
    const ROUTE: Route = Route::Code;

    fn run(call: &mut Call) -> Result<()> {
        let code = chosen_code::accept(call)?;
        chosen_code::check_is_reachable(call, code)?;
        let url = call.accept_url(&call.positionals[0])?;
        let state = call.options.has(Disabled).then_some(StoredState::Disabled);
        let fields = LinkFields { state, ..call.new_link(Some(code), url)? };
        let base_url = call.base_url()?;
        chosen_code::create(call, code, &fields, &NewValue::Owned(&fields))?;
        call.reply_code(base_url, code);
        Ok(())
    }
}
