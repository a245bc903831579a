//! `SHORTEN.RESTORE code url [NS name] [FULL] [NX] [rules] [DISABLED|RETIRED|PLAIN]
//! [CREATED t|CREATED_US t] [CREATOR user] [VISITS n] [STATS dump] [ID id] [SHARED] [CHECKHOSTS]
//! [DRYRUN]`

use shorten_core::arguments::Keyword::*;
use shorten_core::arguments::{MAX_NUMBER, Options};
use shorten_core::key::{id, slot};
use shorten_core::link::{
    LinkFields, MAX_CREATOR_BYTES, MAX_TIME, RESTORE_GRAMMAR, Rule, StoredState,
};
use shorten_core::mint::id_record::CreateRequest;
use shorten_core::stats::{Statistics, day};
use shorten_core::url::host_of;
use shorten_core::{Result, quote, refuse};

use super::shared::{Call, Command, Route, chosen_code, storable};
use crate::links::{self, NewValue, StoredLink, inventory, stats};
use crate::mint::id_key::IdKey;
use crate::redis::{self, KeyAccess, Syntax};

/// More than any link's statistics take.
const MAX_DUMP_BYTES: usize = 64 * 1024;

pub struct Restore;

impl Command for Restore {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.restore",
        summary: c"Creates a link under a chosen code, with its history and its statistics.",
        complexity: c"O(N) where N is the length of the URL and the statistics",
        since: c"0.2.0",
        access: KeyAccess::Insert,
        is_fast: false,
        positionals: &["code", "url"],
        options: RESTORE_GRAMMAR,
    };
    const ROUTE: Route = Route::Code;

    fn run(call: &mut Call) -> Result<()> {
        let code = chosen_code::accept(call)?;
        // A base URL may be newer than the link.
        if call.options.has(CheckHosts) {
            chosen_code::check_is_reachable(call, code)?;
        }
        let url = accept_url(call, &call.positionals[0])?;
        let mut fields = fields(call, code, url)?;
        if fields.state.is_none() && would_pass_host_lists(call, &fields) {
            fields.state = Some(StoredState::Disabled);
            fields.is_shared |= call.options.has(Plain);
        }
        let mut statistics = statistics(&call.options)?;
        let base_url = call.base_url()?;
        let is_plain = call.options.has(Plain) && fields.state.is_none();
        let plain_url = is_plain.then(|| storable(url, &call.positionals[0]));
        // Where there is a record, it keeps the visits, so that a limit rests on one key.
        if plain_url.is_none() {
            fields.visits = Some(std::mem::take(&mut statistics.visits)).filter(|&it| it > 0);
        }

        let has_statistics = statistics != Statistics::default();
        if has_statistics {
            stats::check_can_store(&mut call.keyspace, code)?;
        }
        let id_key = match fields.id {
            Some(id) => {
                Some((free_id_key(call, code, id)?, CreateRequest::new(url, &call.options)?))
            }
            None => None,
        };
        if call.options.has(DryRun) {
            chosen_code::check_is_free_or_same(call, code, &fields)?;
            call.reply_code(base_url, code);
            return Ok(());
        }
        let content = plain_url.as_ref().map_or(NewValue::Owned(&fields), NewValue::Plain);
        let is_new = chosen_code::create(call, code, &fields, &content)?;
        if has_statistics && (is_new || is_plain && is_plain_and_unvisited(call, code)?) {
            stats::store(&mut call.keyspace, code, &statistics, fields.rules.number(Rule::Expiry));
            let namespace = call.keyspace.scope.namespace();
            inventory::on_statistics_stored(call.context(), namespace, code, statistics.visits);
        }
        if let Some((key, request)) = id_key.filter(|_| is_new) {
            key.write(&mut call.keyspace, code, &request, &fields.rules);
        }
        call.reply_code(base_url, code);
        Ok(())
    }
}

/// Only SHORTEN can choose a plain link's code, so its statistics may come after it.
fn is_plain_and_unvisited(call: &mut Call, code: &[u8]) -> Result<bool> {
    let is_plain = StoredLink::of(&call.keyspace.reopen(call.key)).is_some_and(|it| it.is_plain());
    Ok(is_plain && stats::dump(&mut call.keyspace, code)? == Statistics::default())
}

/// The host lists and the base URLs may have changed since the link was made.
fn accept_url<'u>(call: &Call, given: &'u [u8]) -> Result<&'u [u8]> {
    if call.options.has(Retired) {
        call.settings.urls.accept_retired(given)
    } else if call.options.has(CheckHosts) {
        call.accept_url(given)
    } else {
        call.settings.urls.accept_any_host(given)
    }
}

/// Whether a new link could not have one of its URLs, and yet no deny list would block it.
fn would_pass_host_lists(call: &Call, fields: &LinkFields) -> bool {
    let (hosts, namespace) = (&call.settings.urls.hosts, call.keyspace.scope.namespace());
    let urls = || fields.url.into_iter().chain(fields.rules.urls());
    urls().any(|url| hosts.check(namespace, &host_of(url)).is_err())
        && !urls().any(|url| hosts.blocks(namespace, url))
}

fn fields<'a>(call: &Call<'a>, code: &[u8], url: &'a [u8]) -> Result<LinkFields<'a>> {
    let options = &call.options;
    let extras = Rule::GRAMMAR.keywords().chain([Created, CreatedUs, Creator, Id]);
    options.reject_together(Plain, extras, "a plain link holds only its URL")?;
    options.reject_together(Retired, [Stats, Shared], "a retired code leads nowhere")?;
    let creator = options.get(Creator);
    let is_name = |name: &[u8]| name.len() <= MAX_CREATOR_BYTES && str::from_utf8(name).is_ok();
    if creator.is_some_and(|name| name.is_empty() || !is_name(name)) {
        refuse!(ERR, "CREATOR takes 1 to {MAX_CREATOR_BYTES} bytes of UTF-8");
    }

    let now_us = redis::now_us();
    let seconds = options.number(Created, 0..=MAX_TIME)?.map(|time| time * 1_000_000);
    let created_us = seconds.or(options.number(CreatedUs, 0..=MAX_TIME * 1_000_000)?);
    // An erased mark has no history.
    let is_new = created_us.is_none() && !url.is_empty();
    Ok(LinkFields {
        tokens: None,
        url: Some(url),
        state: options.first_of(&[Disabled, Retired]).map(|keyword| {
            if keyword == Retired { StoredState::Deleted } else { StoredState::Disabled }
        }),
        rules: call.rules(Some(code), |url| accept_url(call, url))?,
        created_us: match created_us {
            None => is_new.then(|| links::creation_time_us(now_us)),
            // 0 says that the time is not known.
            given => given.filter(|&time| time > 0),
        },
        creator: creator.map(Vec::from).or_else(|| call.creator().filter(|_| is_new)),
        visits: None,
        id: options.get(Id),
        is_shared: options.has(Shared),
    })
}

/// With all of the link's visits.
fn statistics(options: &Options) -> Result<Statistics> {
    let mut all = Statistics::default();
    if let Some(dump) = options.get(Stats) {
        let Some(given) =
            (dump.len() <= MAX_DUMP_BYTES).then(|| Statistics::unpack(dump)).flatten()
        else {
            refuse!(ERR, "STATS takes a whole reply of SHORTEN.STATS ... DUMP, and this is none");
        };
        all = given.validated(day::of(redis::now_ms()))?;
    }
    all.visits = options.number(Visits, 0..=MAX_NUMBER)?.unwrap_or(all.visits);
    Ok(all)
}

/// The key of `id`, unless a link other than `code` has that id.
fn free_id_key<'a>(call: &mut Call, code: &[u8], id: &'a [u8]) -> Result<IdKey<'a>> {
    id::check(id)?;
    if slot::of(id) != slot::of(code) {
        refuse!(
            ERR,
            "ID restores a link that SHORTEN.CREATE made, but the code {} is not in the slot of the id {}",
            quote(code),
            quote(id)
        );
    }
    let key = IdKey::of(&call.keyspace, id);
    if key.holder(&mut call.keyspace)?.is_some_and(|holder| holder.record.code.as_bytes() != code) {
        refuse!(TAKEN, "the id {} belongs to another link", quote(id));
    }
    Ok(key)
}
