//! `SHORTEN.ALIAS code url [NS name] [FULL] [rules] [CREATED t] [VISITS n] [DISABLED|RETIRED|PLAIN]`

use shorten_core::options::Keyword::{Created, Disabled, Plain, Retired, Visits};
use shorten_core::options::MAX_NUMBER;
use shorten_core::rules::{self, EXPIRY, MAX_TIME, Rules};
use shorten_core::status::Status;
use shorten_core::url::Policy;
use shorten_core::{Result, code, quote, refuse};

use super::call::storable;
use super::{Call, Command, Route};
use crate::link::{Content, Fields, Link, Vacancy};
use crate::redis::{self, Access, Key, Syntax};
use crate::stats::Recorder;

pub struct Alias;

impl Command for Alias {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.alias",
        summary: c"Creates a link under a chosen code.",
        complexity: c"O(N) where N is the length of the URL",
        access: Access::Insert,
        is_fast: true,
        positionals: &["code", "url"],
        options: rules::ALIAS_OPTIONS,
    };
    const ROUTE: Route = Route::Code;

    fn run(call: &Call) -> Result<()> {
        let Some(code) = call.code()? else { refuse!(BADCODE, "{}", code::RULE) };
        if call.settings.is_reserved(code) {
            refuse!(BADCODE, "{} is in shorten.reserved; choose another code", quote(code));
        }
        let accept =
            if call.options.has(Retired) { Policy::accept_retired } else { Policy::accept };
        let url = accept(&call.settings.urls, &call.positionals[0])?;
        let fields = fields(call, url)?;
        let base_url = call.base_url()?;

        let vacancy = Vacancy::open(&call.keyspace, code)?;
        if !vacancy.is_free() {
            check_is_repeat(&vacancy.key, code, url, call.options.has(Retired))?;
        } else if call.options.has(Plain) {
            // A string has no field for its visits.
            let recorder =
                fields.visits.map(|_| Recorder::open(&call.keyspace, code, None)).transpose()?;
            vacancy.fill(&call.keyspace, &Content::Plain(&storable(url, &call.positionals[0])));
            if let Some((recorder, visits)) = recorder.zip(fields.visits) {
                recorder.restore_visits(visits);
            }
        } else {
            vacancy.fill(&call.keyspace, &Content::Owned(&fields));
        }
        call.reply_code(base_url, code);
        Ok(())
    }
}

fn fields<'a>(call: &Call<'a>, url: &'a [u8]) -> Result<Fields<'a>> {
    let (options, now_ms) = (&call.options, redis::now_ms());
    options.keep_apart(Retired, EXPIRY, "a retired code stays retired")?;
    for others in [rules::KEYWORDS, &[Created]] {
        options.keep_apart(Plain, others, "a plain link holds only its URL")?;
    }
    let state = options.first_of(&[Disabled, Retired]);
    Ok(Fields {
        url: Some(url),
        state: state
            .map(|keyword| if keyword == Retired { Status::Deleted } else { Status::Disabled }),
        // `CREATED 0` is how an import says that it does not know.
        created: options
            .number(Created, 0..=MAX_TIME)?
            .or(Some(now_ms / 1000))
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
