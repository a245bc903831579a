//! `SHORTEN.REDIRECT code [NS name] [SITE host[/path]] [QUERY text] [OVERRIDE] [PATH text]
//! [CONFIRM token] [PASSWORD text] [ADDRESS ip] [AGENT text] [REFERER url] [LANGUAGES text]
//! [COUNTRY cc] [BROWSER name] [DEVICE name] [BOT] [TYPED code] [LOWERCASE] [BASE32]
//! [VERBOSE|PACKED]`
//!
//! `SHORTEN.REDIRECT_RO` has `[TOKEN token] [QR]` in place of `CONFIRM` and `PASSWORD`.

use std::cell::OnceCell;

use shorten_core::Result;
use shorten_core::arguments::Keyword::{self, *};
use shorten_core::arguments::{Grammar, Options};
use shorten_core::click::{
    self, Click, ClickReply, Forwarded, Outcome, PasswordTry, Spellings, Visitor,
};
use shorten_core::key::Scope;
use shorten_core::link::{self, Audience, Field, Rule};

use super::shared::{Call, Command, Route, follow, routing, with_lot};
use crate::bloom;
use crate::host::server;
use crate::links::{StoredLink, guesses};
use crate::redis::{self, KeyAccess, PendingCommand, ServerString, Syntax};

const REQUEST: Grammar = Grammar::of(&[
    &[Ns],
    &[Site],
    &[Query],
    &[Override],
    &[Path],
    &[Address],
    &[Agent],
    &[Referer],
    &[Languages],
    &[Country],
    &[Browser],
    &[Device],
    &[Bot],
    &[Typed],
    &[Lowercase],
    &[Base32],
    &[Verbose, Packed],
]);

pub struct Redirect;

impl Command for Redirect {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.redirect",
        summary: c"Returns the HTTP answer to a click on a link, and counts the visit.",
        complexity: c"O(N) where N is the length of the URL and the query",
        since: c"0.2.0",
        access: KeyAccess::UpdateIfRoom,
        is_fast: true,
        positionals: &["code"],
        options: &REQUEST.and(&[&[Confirm], &[Password]]),
    };
    const ROUTE: Route = Route::Click;

    fn run(call: &mut Call) -> Result<()> {
        let mut obstacle = call.context().is_out_of_memory().then_some("maxmemory");
        let password = OnceCell::new();
        let mut answer = answer(call, Confirm, obstacle.is_none(), &password);
        if answer.as_ref().is_err_and(|error| error.is_try_again()) {
            obstacle = Some("migration");
            answer = self::answer(call, Confirm, false, &password);
        }
        reply(call, &answer?, obstacle);
        Ok(())
    }
}

pub struct RedirectReadOnly;

impl Command for RedirectReadOnly {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.redirect_ro",
        summary: c"Returns the HTTP answer to a click on a link, without counting a visit.",
        access: KeyAccess::Read,
        options: &REQUEST.and(&[&[Token, Qr]]),
        ..Redirect::SYNTAX
    };
    const ROUTE: Route = Route::Click;

    fn run(call: &mut Call) -> Result<()> {
        let is_posted = call.options.has(Token);
        let password = if is_posted { PasswordTry::Unchecked } else { PasswordTry::Nothing };
        let answer = if call.options.has(Qr) {
            qr_code(call)
        } else {
            answer(call, Token, false, &password.into())
        };
        reply(call, &answer?, redis::writes_are_paused().then_some("pause"));
        Ok(())
    }
}

/// A pause would hold a write, and every click that is pipelined behind it.
#[cold]
pub fn make_read_only(command: &mut PendingCommand) {
    let words = Vec::from_iter(command.arguments());
    let options = Options::parse_lenient(Redirect::SYNTAX.options, words.get(1..).unwrap_or(&[]));
    let [token, password] = [Confirm, Password].map(|keyword| options.place_of_value(keyword));
    if let Some(place) = token {
        command.replace(1 + place, ServerString::new(Token.token().as_bytes()));
    }
    if let Some(place) = password {
        command.delete(1 + place);
        command.delete(1 + place);
    }
    command.replace(0, ServerString::new(RedirectReadOnly::SYNTAX.name.as_bytes()));
}

struct Answer {
    outcome: Outcome,
    location: Option<Vec<u8>>,
    id: Option<Vec<u8>>,
    /// Whether to go on to another spelling.
    is_free: bool,
}

impl Answer {
    const MISSING: Self =
        Self { outcome: Outcome::Missing, location: None, id: None, is_free: true };

    fn of(link: &StoredLink, outcome: Outcome, location: Option<Vec<u8>>) -> Self {
        Self { outcome, location, id: link.field(Field::Id).map(Vec::from), is_free: false }
    }
}

fn spellings<'a>(call: &Call<'a>) -> Spellings<'a> {
    Spellings {
        typed: call.options.get(Typed).unwrap_or(&call.positionals[0]),
        path: call.options.get(Path).unwrap_or_default(),
        tries_lowercase: call.options.has(Lowercase),
        tries_base32: call.options.has(Base32),
    }
}

/// Most missing codes have a capital, and the Bloom filter saves them a second command. In a cluster
/// it knows only this node's links.
fn next_spelling(call: &Call, scope: Scope) -> Option<String> {
    let may_exist = |code: &str| {
        server::in_cluster()
            || bloom::check(call.context(), &scope.name(code.as_bytes(), b"")).may_exist()
    };
    let mut rest = spellings(call).after(&call.positionals[0]);
    rest.find(|(code, reading)| !reading.needs_nocase || may_exist(code)).map(|(code, _)| code)
}

/// Whether the code's short URL has become another namespace's since the link was made.
fn is_hidden(call: &Call) -> bool {
    let namespace = call.keyspace.scope.namespace();
    call.settings.urls.bases.other_over(namespace, &call.positionals[0]).is_some()
}

/// `password` is judged at most once, so that a wrong one counts once.
fn answer(
    call: &mut Call,
    confirmation: Keyword,
    may_count: bool,
    password: &OnceCell<PasswordTry>,
) -> Result<Answer> {
    let options = &{ call.options };
    let reading = spellings(call).reading_of(&call.positionals[0]);
    let mut forwarded = Forwarded {
        path: options.get(Path).unwrap_or_default(),
        query: options.get(Query).unwrap_or_default(),
        overrides: options.has(Override),
    };
    if !forwarded.is_allowed() || is_hidden(call) {
        return Ok(Answer::MISSING);
    }
    if reading.includes_path {
        forwarded.path = b"";
    }
    let now_ms = redis::now_ms();
    let (is_bot, is_confirmed) = (options.has(Bot), options.has(confirmation));
    let token = options.get(confirmation).and_then(|text| link::Token::new(text, now_ms));
    let visitor = Visitor::of(options);
    let id = may_count.then(|| visitor.id()).flatten();
    let visit = may_count.then(|| visitor.visit(id.as_ref().map(|id| &id[..]), now_ms));
    let audience_at =
        |code: &[u8]| with_lot(visitor.audience(), code, visitor.id().as_ref().map(|id| &id[..]));
    let judge_password = |stored: &[u8]| match options.get(Password) {
        None | Some([]) => PasswordTry::Nothing,
        Some(given) => guesses::judge(stored, given, visitor.network()),
    };

    let found = follow(call, visit, token, audience_at, |link, availability, audience| {
        if reading.needs_nocase && !link.has(Rule::NoCase) {
            // An erased code no longer says whether it had the rule.
            return (Answer { is_free: !link.is_erased(), ..Answer::MISSING }, None);
        }
        let password = link.password_hash().map(|it| *password.get_or_init(|| judge_password(it)));
        let password = password.unwrap_or(PasswordTry::Nothing);
        let is_repeat =
            token.is_some_and(|it| it.is_among(link.field(Field::Tokens).unwrap_or_default()));
        let click = Click { may_count, is_bot, is_confirmed, password };
        let (outcome, counts_as) =
            click.decide(availability, link.has(Rule::Fallback), is_repeat, now_ms);
        let Some(destination) = outcome.destination() else {
            return (Answer::of(link, outcome, None), counts_as);
        };
        let forwarded = if link.has(Rule::Exact) { Forwarded::default() } else { forwarded };
        match link.url_for(destination, audience).and_then(|url| click::location(url, forwarded)) {
            Some(location) => (Answer::of(link, outcome, Some(location)), counts_as),
            None => (Answer::of(link, Outcome::Unsafe, None), None),
        }
    })?;
    Ok(found.unwrap_or(Answer::MISSING))
}

/// Its location is the link's short URL.
fn qr_code(call: &mut Call) -> Result<Answer> {
    if is_hidden(call) {
        return Ok(Answer::MISSING);
    }
    let base_url = call.settings.urls.bases.of(call.keyspace.scope.namespace()).ok();
    let short_url = base_url.map(|base| [base.as_bytes(), &call.positionals[0]].concat());
    let nobody = |_: &[u8]| Audience::default();
    let found = follow(call, None, None, nobody, |link, availability, _| {
        let status = availability.status(redis::now_ms);
        let outcome = Outcome::for_qr_code(status, link.has(Rule::Fallback));
        (Answer::of(link, outcome, short_url.clone().filter(|_| outcome == Outcome::Qr)), None)
    })?;
    Ok(found.unwrap_or(Answer::MISSING))
}

/// `obstacle` is what keeps the server from counting visits now.
fn reply(call: &Call, answer: &Answer, obstacle: Option<&str>) {
    let options = &call.options;
    let is_missing = answer.outcome == Outcome::Missing;
    // The key of a text that is no code does not tell whether its site is known.
    let scope = if is_missing {
        routing::scope_of_click(options, call.settings)
    } else {
        Some(call.keyspace.scope)
    };
    let next = scope.filter(|_| answer.is_free).and_then(|scope| next_spelling(call, scope));
    let is_confirmed = options.has(Confirm) || options.has(Token);
    let reply = ClickReply {
        status: answer.outcome.http_status(is_confirmed),
        location: answer.location.as_deref(),
        outcome: answer.outcome.name().as_bytes(),
        id: answer.id.as_deref(),
        next_code: next.as_deref().map(str::as_bytes),
        namespace: scope.as_ref().map(Scope::namespace),
        obstacle: obstacle.map(str::as_bytes),
    };

    let context = call.context();
    if options.has(Packed) {
        return context.reply_bytes(&reply.pack());
    }
    let length = if options.has(Verbose) { 7 } else { 5 };
    context.reply_array(length);
    context.reply_number(reply.status.into());
    reply.texts()[..length - 1].iter().for_each(|&text| context.reply_bytes_or_null(text));
}
