//! `SHORTEN.CREATE id url [NS name] [LENGTH n] [ENCODING e] [FULL] [rules]`

use shorten_core::arguments::Grammar;
use shorten_core::arguments::Keyword::{Encoding, Full, Length, Ns};
use shorten_core::link::{LinkFields, Rule};
use shorten_core::mint::claim;
use shorten_core::mint::id_record::CreateRequest;
use shorten_core::mint::plan::Plan;
use shorten_core::{Result, quote, refuse};

use super::shared::{Call, Command, Route};
use crate::host::server;
use crate::links::NewValue;
use crate::mint::id_key::{IdHolder, IdKey};
use crate::mint::store::ServerStore;
use crate::redis::{KeyAccess, Syntax};

pub struct Create;

impl Command for Create {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.create",
        summary: c"Creates a link with a random code, at most once for each id.",
        complexity: c"O(N) where N is the length of the URL",
        since: c"0.1.0",
        access: KeyAccess::Insert,
        is_fast: true,
        positionals: &["id", "url"],
        options: &Grammar::of(&[&[Ns], &[Length], &[Encoding], &[Full]]).including(Rule::GRAMMAR),
    };
    const ROUTE: Route = Route::Id;

    fn run(call: &mut Call) -> Result<()> {
        let id = &*call.positionals[0];
        let key = IdKey::declared(&call.keyspace, id, call.key)?;
        let typed_url = &*call.positionals[1];
        let base_url = call.base_url()?;
        let url = call.settings.urls.trim_or_refuse(typed_url)?;
        let request = CreateRequest::new(url, &call.options)?;
        // A repeat is not checked again: a time may have passed, or a setting changed.
        if let Some(IdHolder { record, is_retired }) = key.holder(&mut call.keyspace)? {
            if is_retired {
                refuse!(TAKEN, "the link of the id {} is retired; choose another id", quote(id));
            }
            record.check_is_repeat(id, &request, &call.options)?;
            call.reply_code(base_url, record.code.as_bytes());
            return Ok(());
        }
        let url = call.accept_url(url)?;
        let plan = Plan::for_id(id, url, &call.options, &call.settings.mint, server::in_cluster())?;
        let fields = LinkFields { id: Some(id), ..call.new_link(None, url)? };
        let content = Some(NewValue::Owned(&fields));
        let code =
            claim::shorten(&plan, &mut ServerStore::new(&mut call.keyspace, &plan, content))?;
        key.write(&mut call.keyspace, &code, &request, &fields.rules);
        call.reply_code(base_url, &code);
        Ok(())
    }
}
