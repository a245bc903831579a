//! `SHORTEN.ALIAS code url [NS name] [FULL] [rules] [CREATED t] [VISITS n] [DISABLED|RETIRED|PLAIN]`

use shorten_core::arguments::Keyword::{Created, Disabled, Plain, Retired, Visits};
use shorten_core::arguments::MAX_NUMBER;
use shorten_core::key::code;
use shorten_core::link::{ALIAS_GRAMMAR, MAX_TIME, Rule, Rules, State};
use shorten_core::{Result, quote, refuse};

use super::shared::{Call, Command, Route, storable};
use crate::links::stats::Recorder;
use crate::links::{self, Content, Fields, Link};
use crate::redis::{self, Access, Key, Syntax};

pub struct Alias;

impl Command for Alias {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.alias",
        summary: c"Creates a link under a chosen code.",
        complexity: c"O(N) where N is the length of the URL",
        access: Access::Insert,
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
        let url = match call.options.has(Retired) {
            true => call.settings.urls.accept_retired(&call.positionals[0])?,
            false => call.accept_url(&call.positionals[0])?,
        };
        let fields = fields(call, url)?;
        let base_url = call.base_url()?;

        let plain_url = call.options.has(Plain).then(|| storable(url, &call.positionals[0]));
        let content = plain_url.as_ref().map_or(Content::Owned(&fields), Content::Plain);
        // A plain link keeps its visits in its statistics, so check first that those can be
        // written.
        let plain_visits = fields.visits.filter(|_| plain_url.is_some());
        if plain_visits.is_some() {
            Recorder::open(&mut call.keyspace, code, None)?;
        }

        let retires = call.options.has(Retired);
        let is_repeat = |key: &Key| check_is_repeat(key, code, url, retires);
        match (links::create(&mut call.keyspace, code, &content, is_repeat)?, plain_visits) {
            (Some(repeat), _) => repeat?,
            (None, Some(visits)) => {
                Recorder::open(&mut call.keyspace, code, None)?.restore_visits(visits);
            }
            (None, None) => {}
        }
        call.reply_code(base_url, code);
        Ok(())
    }
}

fn fields<'a>(call: &Call<'a>, url: &'a [u8]) -> Result<Fields<'a>> {
    let (options, now_ms) = (&call.options, redis::now_ms());
    let expiries = Rule::Expiry.keywords().iter().copied();
    options.keep_apart(Retired, expiries, "a retired code stays retired")?;
    let extras = Rule::GRAMMAR.keywords().chain([Created]);
    options.keep_apart(Plain, extras, "a plain link holds only its URL")?;
    let state = options.first_of(&[Disabled, Retired]);
    Ok(Fields {
        url: Some(url),
        state: state
            .map(|keyword| if keyword == Retired { State::Deleted } else { State::Disabled }),
        // An import sends `CREATED 0` when it does not know the time. An erased mark has none.
        created: options
            .number(Created, 0..=MAX_TIME)?
            .or((!url.is_empty()).then_some(now_ms / 1000))
            .filter(|&time| time > 0),
        visits: options.number(Visits, 0..=MAX_NUMBER)?.filter(|&visits| visits > 0),
        rules: Rules::parse(options, now_ms)?,
    })
}

fn check_is_repeat(key: &Key, code: &[u8], url: &[u8], retires: bool) -> Result<()> {
    let obstacle = match Link::of(key) {
        Some(link) if link.url() == url && link.is_retired() == retires => return Ok(()),
        Some(link) if link.is_retired() => {
            "is retired; choose another, or free it with SHORTEN.DEL PURGE"
        }
        Some(link) if link.url() == url => "is in use; retire it with SHORTEN.DEL",
        Some(_) => "leads elsewhere; choose another",
        None => "names a key that is not a link; choose another",
    };
    refuse!(TAKEN, "the code {} {obstacle}", quote(code))
}
