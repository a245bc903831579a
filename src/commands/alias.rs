//! `SHORTEN.ALIAS code url [NS name] [FULL] [rules] [CREATED t] [VISITS n] [DISABLED|RETIRED|PLAIN]
//! [NX] [ID id]`

use shorten_core::arguments::Keyword::{Created, Disabled, Ex, Id, Nx, Plain, Px, Retired, Visits};
use shorten_core::arguments::{Keyword, MAX_NUMBER, Options};
use shorten_core::key::{code, id, slot};
use shorten_core::link::{ALIAS_GRAMMAR, MAX_TIME, Rule, Rules, StoredState};
use shorten_core::mint::id_record::CreateRequest;
use shorten_core::{Result, quote, refuse};

use super::shared::{Call, Command, Route, storable};
use crate::links::stats::StatsWriter;
use crate::links::{self, LinkFields, NewValue, StoredLink};
use crate::mint::id_key::IdKey;
use crate::redis::{self, Key, KeyAccess, Syntax};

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
        let Some(code) = call.code()? else { refuse!(BADCODE, "{}", code::RULE) };
        if call.settings.mint.is_reserved(code) {
            refuse!(BADCODE, "{} is in shorten.reserved; choose another code", quote(code));
        }
        let url = accept_url(call, &call.positionals[0])?;
        let fields = fields(call, url)?;
        let base_url = call.base_url()?;

        let plain_url = call.options.has(Plain).then(|| storable(url, &call.positionals[0]));
        let content = plain_url.as_ref().map_or(NewValue::Owned(&fields), NewValue::Plain);
        // A plain link keeps its visits in its statistics, so check first that those can be
        // written.
        let plain_visits = fields.visits.filter(|_| plain_url.is_some());
        if plain_visits.is_some() {
            StatsWriter::open(&mut call.keyspace, code, None)?;
        }

        let id_key = match fields.id {
            Some(id) => {
                Some((free_id_key(call, code, id)?, CreateRequest::new(url, &call.options)?))
            }
            None => None,
        };

        let options = call.options;
        let is_repeat = |key: &Key| check_is_repeat(key, code, &fields, &options);
        if let Some(repeat) = links::create(&mut call.keyspace, code, &content, is_repeat)? {
            repeat?;
        } else if let Some(visits) = plain_visits {
            StatsWriter::open(&mut call.keyspace, code, None)?.restore_visits(visits);
        } else if let Some((id_key, request)) = id_key {
            id_key.write(&mut call.keyspace, code, &request, fields.rules.number(Rule::Expiry));
        }
        call.reply_code(base_url, code);
        Ok(())
    }
}

fn accept_url<'u>(call: &Call, given: &'u [u8]) -> Result<&'u [u8]> {
    if call.options.has(Retired) {
        call.settings.urls.accept_retired(given)
    } else {
        call.accept_url(given)
    }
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

fn fields<'a>(call: &Call<'a>, url: &'a [u8]) -> Result<LinkFields<'a>> {
    let options = &call.options;
    let now_ms = redis::now_ms();
    let expiries = Rule::Expiry.keywords().iter().copied();
    options.reject_together(Retired, expiries, "a retired code stays retired")?;
    let extras = Rule::GRAMMAR.keywords().chain([Created, Id]);
    options.reject_together(Plain, extras, "a plain link holds only its URL")?;
    let state = options.first_of(&[Disabled, Retired]);
    Ok(LinkFields {
        url: Some(url),
        state: state.map(|keyword| {
            if keyword == Retired { StoredState::Deleted } else { StoredState::Disabled }
        }),
        // An import sends `CREATED 0` when it does not know the time. An erased mark has none.
        created: options
            .number(Created, 0..=MAX_TIME)?
            .or((!url.is_empty()).then_some(now_ms / 1000))
            .filter(|&time| time > 0),
        visits: options.number(Visits, 0..=MAX_NUMBER)?.filter(|&visits| visits > 0),
        id: options.get(Id),
        rules: Rules::parse(options, now_ms, |url| accept_url(call, url))?,
    })
}

fn check_is_repeat(key: &Key, code: &[u8], asked: &LinkFields, options: &Options) -> Result<()> {
    let must_be_new = options.has(Nx);
    let url = asked.url.unwrap_or_default();
    let is_same =
        |link: &StoredLink| link.url() == url && link.is_retired() == options.has(Retired);
    let obstacle = match StoredLink::of(key) {
        Some(link) if is_same(&link) && !must_be_new => match asked.id {
            Some(id) if link.id().as_deref() != Some(id) => "is in use without that id",
            // A retired code leads nowhere, whatever its rules.
            _ if link.is_retired() => return Ok(()),
            _ => match differences(&link, asked, options).join(", ") {
                names if names.is_empty() => return Ok(()),
                names => &format!(
                    "leads to that URL, but differs in {names}; choose another, or change it with SHORTEN.EDIT"
                ),
            },
        },
        Some(link) if link.is_retired() => {
            "is retired; choose another, or free it with SHORTEN.DEL PURGE"
        }
        Some(_) if must_be_new => "is in use; choose another",
        Some(link) if link.url() == url => "is in use; retire it with SHORTEN.DEL",
        Some(_) => "leads elsewhere; choose another",
        None => "names a key that is not a link; choose another",
    };
    refuse!(TAKEN, "the code {} {obstacle}", quote(code))
}

/// The keywords in which `link` is not what was asked for, title and tags aside.
fn differences(link: &StoredLink, asked: &LinkFields, options: &Options) -> Vec<&'static str> {
    let differs = |rule: Rule| match options.first_of(rule.keywords()) {
        // A retry counts from a later moment.
        Some(Ex | Px) => link.rule(rule).is_none(),
        _ => link.rule(rule).as_ref() != asked.rules.get(rule),
    };
    let keyword = |rule: Rule| options.first_of(rule.keywords()).unwrap_or(rule.keywords()[0]);
    let rules = Rule::ALL.iter().copied().filter(|&rule| !rule.only_describes() && differs(rule));
    let state = (link.state() != asked.state).then_some(Disabled);
    state.into_iter().chain(rules.map(keyword)).map(Keyword::token).collect()
}
