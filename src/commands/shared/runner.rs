//! What a command must provide, and the steps that run before its own.

use std::marker::PhantomData;

use arrayvec::ArrayVec;
use shorten_core::arguments::{Keyword, MAX_WORDS, Options};
use shorten_core::key::Scope;
use shorten_core::{Result, refuse};

use super::call::Call;
use super::routing::Route;
use crate::host::{policy, server, settings};
use crate::links::keyspace::Keyspace;
use crate::redis::{Context, Handler, KeyAccess, ServerString, Syntax};

pub trait Command {
    const SYNTAX: Syntax;
    const ROUTE: Route;

    fn run(call: &mut Call) -> Result<()>;
}

pub struct Runner<C>(PhantomData<C>);

impl<C: Command> Handler for Runner<C> {
    #[inline]
    fn handle(context: &mut Context, arguments: &[ServerString]) -> Result<()> {
        let mut words = ArrayVec::<&[u8], MAX_WORDS>::new();
        words.extend(arguments.iter().skip(Self::OPTION_START).take(MAX_WORDS).map(|word| &**word));
        let result = Self::run(context, arguments, &words);
        // Last, because it allocates: that could make a server at `maxmemory` look full.
        if result.is_err() || Keyword::SECRET.iter().any(|&keyword| C::SYNTAX.options.has(keyword))
        {
            // Not by the parsed options, so that a command with a mistake hides them too.
            let is_secret = |word: &[u8]| Keyword::SECRET.iter().any(|keyword| keyword.is(word));
            let places = (2..).zip(arguments).filter(|(_, word)| is_secret(word));
            places.take(MAX_WORDS).for_each(|(place, _)| context.redact_argument(place));
        }
        result
    }
}

impl<C: Command> Runner<C> {
    /// The key has either replaced the first argument, or been put before it.
    const OPTION_START: usize = C::SYNTAX.positionals.len() + C::ROUTE.inserts_key() as usize;

    #[inline]
    fn run(context: &mut Context, arguments: &[ServerString], words: &[&[u8]]) -> Result<()> {
        if C::SYNTAX.access != KeyAccess::Read {
            server::check_can_write()?;
            policy::before_write(context, arguments.first().filter(|_| C::ROUTE != Route::Keyless));
        }
        if arguments.len() > MAX_WORDS {
            refuse!(ERR, "too many arguments; a command takes at most {MAX_WORDS}");
        }
        let Some(positionals) = arguments.get(..Self::OPTION_START) else {
            refuse!(ERR, "wrong number of arguments for '{}' command", C::SYNTAX.name);
        };
        let options = Options::parse(C::SYNTAX.options, words)?;

        let settings = &*settings::current();
        let mut scope = Scope::new(&settings.prefix, options.get(Keyword::Ns))?;
        let key = match positionals.first() {
            Some(key) => key,
            None => &ServerString::new(b""),
        };
        if C::ROUTE == Route::Click {
            // Routing has chosen the namespace, perhaps by the site.
            scope = Scope::of_link(&settings.prefix, key).unwrap_or(scope);
        }
        let is_keyed = C::ROUTE != Route::Keyless;
        let keyspace = Keyspace::new(context, scope, &C::SYNTAX, is_keyed.then_some(key))?;
        C::run(&mut Call {
            settings,
            keyspace,
            key,
            positionals: &positionals[usize::from(is_keyed)..],
            options,
        })
    }
}
