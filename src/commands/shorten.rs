//! `SHORTEN url [NS name] [USING strategy] [ENCODING e] [LENGTH n] [DEDUPE|FRESH] [FULL] [rules]`

use shorten_core::Result;
use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::*;
use shorten_core::link::Rule;
use shorten_core::mint::claim;

use super::shared::{Call, Command, Route, storable};
use crate::links::NewValue;
use crate::mint::store::ServerStore;
use crate::redis::{KeyAccess, Syntax};

pub struct Shorten;

impl Command for Shorten {
    const SYNTAX: Syntax = Syntax {
        name: "shorten",
        summary: c"Returns a short code for a URL, creating the link if it does not exist.",
        complexity: c"O(N) where N is the length of the URL",
        since: c"0.1.0",
        access: KeyAccess::Insert,
        is_fast: true,
        positionals: &["url"],
        options: &Grammar::of(&[
            &[Ns],
            &[Using],
            &[Encoding],
            &[Length],
            &[Dedupe, Fresh],
            &[Full],
        ])
        .including(Rule::GRAMMAR),
    };
    const ROUTE: Route = Route::Url;

    #[inline]
    fn run(call: &mut Call) -> Result<()> {
        let plan = call.plan()?;
        let base_url = call.base_url()?;

        let (url, fields);
        let content = if plan.is_owned() {
            fields = call.new_link(None, plan.url)?;
            NewValue::Owned(&fields)
        } else {
            url = storable(plan.url, &call.positionals[0]);
            NewValue::Plain(&url)
        };

        let code =
            claim::shorten(&plan, &mut ServerStore::new(&mut call.keyspace, &plan, Some(content)))?;
        call.reply_code(base_url, &code);
        Ok(())
    }
}
