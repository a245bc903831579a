//! Puts a command's real key where the server looks for it.
//!
//! Clients send a code or a URL, but ACLs, client tracking and cluster redirects all work on the
//! declared key, argument 1. So before the server looks, `EXPAND abc` becomes `EXPAND link:{abc}`
//! and `SHORTEN url` becomes `SHORTEN link:{first candidate} url`. The key is always in the slot
//! of what the client typed, or a cluster client would chase redirects.
//!
//! A paused command passes through twice, and a client may send the rewritten form itself. So a
//! rewritten command is left alone, and no handler takes its key on trust.

use arrayvec::ArrayVec;
use shorten_core::arguments::options::{Keyword, MAX_WORDS, Options};
use shorten_core::host::settings::Settings;
use shorten_core::key::{self, Scope, code, slot};
use shorten_core::mint::plan::{Plan, Routed};

use crate::bloom;
use crate::commands::{self, Entry, Route};
use crate::host::{server, settings};
use crate::redis::{PendingCommand, Rewriter, ServerCell, ServerString};

/// The address of the key that the latest of our commands was given, and what went into it.
///
/// An address is only reused after that command is gone, and a command that then arrives with a
/// key of its own at that address clears this on its way through.
static LATEST: ServerCell<Option<(usize, Routed)>> = ServerCell::new(None);

/// How `key` was derived, if it was done here and no other command has come between.
#[inline]
pub fn recall(key: &ServerString) -> Option<Routed> {
    LATEST.take().filter(|(address, _)| *address == key.address()).map(|(_, routed)| routed)
}

pub struct Router;

impl Rewriter for Router {
    /// Every command of the server comes through here.
    #[inline]
    fn rewrite(command: &mut PendingCommand) {
        if let Some(entry) = command.word(0).and_then(commands::named) {
            declare_key(command, entry);
        }
    }
}

#[inline(never)]
fn declare_key(command: &mut PendingCommand, entry: &Entry) {
    LATEST.take();
    let Some(key) = real_key(command, entry) else { return };
    bloom::expect_question(&key);
    match entry.route {
        Route::Url => command.insert(1, key),
        _ => command.replace(1, key),
    }
}

/// `None` leaves the command as it is.
#[inline]
fn real_key(command: &PendingCommand, entry: &Entry) -> Option<ServerString> {
    let mut words = ArrayVec::<&[u8], MAX_WORDS>::new();
    words.extend((1..=MAX_WORDS).map_while(|position| command.word(position)));
    let (&typed, option_words) = (words.first()?, words.get(entry.syntax.positionals.len()..)?);

    let settings = settings::current();
    let options = Options::skim(entry.syntax.options, option_words);
    let scope = Scope::new(&settings.prefix, options.get(Keyword::Ns))
        .unwrap_or(Scope::default_of(&settings.prefix));
    let key_of = |code: &[u8]| ServerString::new(&scope.name(code, b""));

    match entry.route {
        Route::Keyless => None,
        Route::Url if words.len() > 1 && key::is_link(&settings.prefix, typed) => None,
        Route::Url => {
            let Some(routed) = route_url(typed, &options, &settings) else {
                // The refusal has to come from the node that the client chose.
                return Some(key_of(&slot::tag(if server::in_cluster() {
                    slot::of(typed)
                } else {
                    0
                })));
            };
            let key = key_of(&routed.code);
            LATEST.replace(Some((key.address(), routed)));
            Some(key)
        }
        _ if scope.code_of(typed).is_some() => None,
        // With a brace in it, or empty, a code would change its slot by being wrapped.
        _ if server::in_cluster() => {
            let keeps_slot = (1..=code::MAX_BYTES).contains(&typed.len())
                && !typed.iter().any(|byte| b"{}".contains(byte));
            keeps_slot.then(|| key_of(typed))
        }
        route => {
            let may_be_url = route == Route::CodeOrShortUrl
                && typed.len() <= settings.urls.max_bytes
                && typed.contains(&b'/');
            let from_url = if may_be_url { code::from_short_url(typed) } else { None };
            let code = from_url.as_deref().unwrap_or(typed);
            // Even nonsense gets a key of its namespace, so that a tenant is told what is wrong.
            Some(key_of(if code.len() <= code::MAX_BYTES { code } else { b"" }))
        }
    }
}

/// `None` if the command is going to be refused.
#[inline]
fn route_url(typed: &[u8], options: &Options, settings: &Settings) -> Option<Routed> {
    let in_cluster = server::in_cluster();
    let url = settings.urls.trim(typed).filter(|url| !in_cluster || url.len() == typed.len())?;
    Plan::new(url, options, settings, in_cluster, None).ok().map(|plan| plan.route())
}
