//! Puts a command's real key where the server looks for it.
//!
//! Clients send a code or a URL, but ACLs, client tracking and cluster redirects all work on the
//! declared key, argument 1. So before the server looks, `EXPAND abc` becomes `EXPAND link:{abc}`
//! and `SHORTEN url` becomes `SHORTEN link:{first candidate} url`. The key is always in the slot
//! of what the client typed, or a cluster client would chase redirects.
//!
//! A command that CLIENT PAUSE has held comes through here twice, and a client may send the
//! rewritten form itself. So a command that has its key already is left alone, and every handler
//! checks the key that it is given.

use arrayvec::ArrayVec;
use shorten_core::arguments::{Keyword, MAX_WORDS, Options};
use shorten_core::host::settings::Settings;
use shorten_core::key::{self, Scope, code, id, slot};
use shorten_core::mint::plan::{Plan, UrlRoute};

use crate::bloom;
use crate::host::{server, settings};
use crate::redis::{PendingCommand, ServerCell, ServerString, Syntax};

/// What a command's first argument is, and so how its key is found.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Url,
    Id,
    Code,
    CodeOrShortUrl,
    /// What a visitor sent in place of a code, which is never taken for a key or a URL.
    Click,
    Keyless,
}

impl Route {
    /// Whether the key goes before the first argument, rather than in its place.
    #[inline]
    pub const fn inserts_key(self) -> bool {
        matches!(self, Self::Url | Self::Id | Self::Click)
    }
}

/// The slot and hash of the latest URL, so that the handler need not work them out again, and the
/// memory address of the key that was made from them. Without it, a pipelined SHORTEN of a 95-byte
/// URL takes 5 to 8% more server CPU.
///
/// A later command's key may get the same address. That is safe, because every one of our commands
/// clears this on its way through.
static LAST_ROUTE: ServerCell<Option<(usize, UrlRoute)>> = ServerCell::new(None);

/// How `key` was derived, if it was done here and no other command has come between.
#[inline]
pub fn cached_route(key: &ServerString) -> Option<UrlRoute> {
    LAST_ROUTE.take().filter(|(address, _)| *address == key.address()).map(|(_, routed)| routed)
}

#[inline(never)]
pub fn declare_key(command: &mut PendingCommand, syntax: &Syntax, route: Route) {
    LAST_ROUTE.take();
    let mut namespace = None;
    match real_key(command, syntax, route, &mut namespace) {
        Some(key) if route.inserts_key() => command.insert(1, key),
        Some(key) => command.replace(1, key),
        None => {}
    }
    if let Some(namespace) = namespace {
        command.insert(2, ServerString::new(Keyword::Ns.token().as_bytes()));
        command.insert(3, namespace);
    }
}

/// `None` leaves the command as it is. A whole short URL may also choose the `namespace`.
#[inline]
fn real_key(
    command: &PendingCommand,
    syntax: &Syntax,
    route: Route,
    namespace: &mut Option<ServerString>,
) -> Option<ServerString> {
    let mut words = ArrayVec::<&[u8], MAX_WORDS>::new();
    words.extend(command.arguments());
    let (&typed, option_words) = (words.first()?, words.get(syntax.positionals.len()..)?);

    let settings = settings::current();
    // Only a URL's key depends on options that choose no namespace.
    let matters =
        |word: &&[u8]| route == Route::Url || Keyword::Ns.is(word) || Keyword::Site.is(word);
    let end =
        option_words.iter().rposition(matters).map_or(0, |last| option_words.len().min(last + 2));
    let options = Options::parse_lenient(syntax.options, &option_words[..end]);
    let scope = scope_of(&options, &settings);

    match route {
        Route::Keyless => None,
        Route::Url if words.len() > 1 && key::is_link(&settings.prefix, typed) => None,
        Route::Url => Some(key_for_url(typed, &options, scope, &settings)),
        Route::Id => key_unless_present(&words, &options, syntax, &settings, key_for_id),
        Route::Click => key_unless_present(&words, &options, syntax, &settings, key_for_click),
        _ if scope.code_of(typed).is_some() => {
            bloom::prefetch(typed);
            None
        }
        // Braces around an empty code, or one that has a brace, would put it in another slot.
        _ if server::in_cluster() => {
            let keeps_slot = (1..=code::MAX_BYTES).contains(&typed.len())
                && !typed.iter().any(|byte| b"{}".contains(byte));
            keeps_slot.then(|| link_key(scope, typed))
        }
        Route::CodeOrShortUrl
            if typed.len() <= settings.urls.max_bytes
                && typed.contains(&b'/')
                && !code::is_valid(typed) =>
        {
            let chosen = options.get(Keyword::Ns);
            let Some((name, code)) = settings.urls.bases.resolve(typed, chosen) else {
                return Some(key_for_code(scope, b""));
            };
            if chosen.is_some() || name.is_empty() {
                return Some(key_for_code(scope, &code));
            }
            *namespace = Some(ServerString::new(name));
            Some(key_for_code(Scope::new(&settings.prefix, Some(name)).unwrap_or(scope), &code))
        }
        Route::Code | Route::CodeOrShortUrl => Some(key_for_code(scope, typed)),
    }
}

#[inline]
fn scope_of<'a>(options: &Options<'a>, settings: &'a Settings) -> Scope<'a> {
    Scope::new(&settings.prefix, options.get(Keyword::Ns))
        .unwrap_or(Scope::default_of(&settings.prefix))
}

/// `None` for a site that belongs to no namespace.
#[inline]
pub fn scope_of_click<'a>(options: &Options<'a>, settings: &'a Settings) -> Option<Scope<'a>> {
    let Some(site) = options.get(Keyword::Site).filter(|_| !options.has(Keyword::Ns)) else {
        return Some(scope_of(options, settings));
    };
    let namespace = settings.urls.bases.namespace_at(site)?;
    Scope::new(&settings.prefix, Some(namespace).filter(|name| !name.is_empty())).ok()
}

/// The first argument may itself look like a key, so only the very key of the next word counts.
#[inline]
fn key_unless_present(
    words: &[&[u8]],
    options: &Options,
    syntax: &Syntax,
    settings: &Settings,
    key_for: impl Fn(&[u8], &Options, &Settings) -> ServerString,
) -> Option<ServerString> {
    if let ([key, typed, ..], Some(rest)) = (words, words.get(1 + syntax.positionals.len()..))
        && key.starts_with(settings.prefix.as_bytes())
        && Options::parse(syntax.options, rest)
            .is_ok_and(|it| **key == *key_for(typed, &it, settings))
    {
        return None;
    }
    Some(key_for(words.first()?, options, settings))
}

#[inline]
fn key_for_click(typed: &[u8], options: &Options, settings: &Settings) -> ServerString {
    match scope_of_click(options, settings) {
        Some(scope) if code::is_valid(typed) => link_key(scope, typed),
        scope => {
            let scope = scope.unwrap_or(Scope::default_of(&settings.prefix));
            ServerString::new(&scope.name(&slot::tag(slot_of_typed(typed)), key::NO_LINK))
        }
    }
}

/// A bad code gets a key of its namespace too, or a tenant would see NOPERM, not the cause.
#[inline]
fn key_for_code(scope: Scope, code: &[u8]) -> ServerString {
    link_key(scope, if code.len() <= code::MAX_BYTES { code } else { b"" })
}

fn key_for_id(typed: &[u8], options: &Options, settings: &Settings) -> ServerString {
    let scope = scope_of(options, settings);
    match id::check(typed) {
        Ok(()) => ServerString::new(&id::key_name(scope, typed)),
        Err(_) => placeholder_key(scope, slot_of_typed(typed)),
    }
}

/// Even a refusal has to come from the node that the client chose.
fn slot_of_typed(typed: &[u8]) -> u16 {
    if server::in_cluster() { slot::of(typed) } else { 0 }
}

#[inline]
fn key_for_url(typed: &[u8], options: &Options, scope: Scope, settings: &Settings) -> ServerString {
    let Some(routed) = route_url(typed, options, settings) else {
        return placeholder_key(scope, slot_of_typed(typed));
    };
    let key = match &routed.first_candidate {
        Some(code) => link_key(scope, code),
        None => placeholder_key(scope, routed.slot),
    };
    LAST_ROUTE.replace(Some((key.address(), routed)));
    key
}

/// A key that the command will ask the Bloom filter about.
#[inline]
fn link_key(scope: Scope, code: &[u8]) -> ServerString {
    let name = scope.name(code, b"");
    bloom::prefetch(&name);
    ServerString::new(&name)
}

/// A key that only names a namespace and a slot, for a command whose code is not known yet.
fn placeholder_key(scope: Scope, slot: u16) -> ServerString {
    ServerString::new(&scope.name(&slot::tag(slot), b""))
}

/// `None` if the command is going to be refused.
#[inline]
fn route_url(typed: &[u8], options: &Options, settings: &Settings) -> Option<UrlRoute> {
    let in_cluster = server::in_cluster();
    let url = settings.urls.trim(typed).filter(|url| !in_cluster || url.len() == typed.len())?;
    Plan::new(url, options, &settings.mint, in_cluster, None).ok().map(|plan| plan.route())
}
