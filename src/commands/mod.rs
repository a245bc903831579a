//! The commands. Each file has its syntax, then a handler that checks everything before it writes.

mod alias;
mod del;
mod edit;
mod expand;
#[cfg(feature = "faults")]
pub mod fault;
mod info;
mod lease;
mod lookup;
mod scan;
pub mod shared;
mod shorten;
mod stats;
mod visit;

use shorten_core::Result;

use crate::redis::{self, Context, Syntax};
use shared::call::{self, Call};

static TABLE: &[Entry] = &[
    entry::<expand::Expand>(),
    entry::<shorten::Shorten>(),
    entry::<visit::Visit>(),
    entry::<lookup::Lookup>(),
    entry::<alias::Alias>(),
    entry::<edit::Edit>(),
    entry::<del::Del>(),
    entry::<info::Info>(),
    entry::<stats::Stats>(),
    entry::<scan::Scan>(),
    entry::<lease::Lease>(),
    #[cfg(feature = "faults")]
    entry::<fault::Fault>(),
];

/// What a command's first argument is, and so how [`crate::commands::shared::routing`] finds its key.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Url,
    Code,
    CodeOrShortUrl,
    Keyless,
}

pub trait Command {
    const SYNTAX: Syntax;
    const ROUTE: Route;

    fn run(call: &mut Call) -> Result<()>;
}

pub struct Entry {
    pub syntax: Syntax,
    pub route: Route,
    register: fn(&Context, &Syntax, bool) -> Result<()>,
}

const fn entry<C: Command>() -> Entry {
    Entry {
        syntax: C::SYNTAX,
        route: C::ROUTE,
        register: redis::register_command::<call::Runner<C>>,
    }
}

pub fn register(context: &Context) -> Result<()> {
    TABLE.iter().try_for_each(|entry| {
        (entry.register)(context, &entry.syntax, entry.route != Route::Keyless)
    })
}

#[inline]
pub fn named(name: &[u8]) -> Option<&'static Entry> {
    // GET, SET and most other commands leave at this test.
    if name.len() < "expand".len() {
        return None;
    }
    TABLE.iter().find(|entry| name.eq_ignore_ascii_case(entry.syntax.name.as_bytes()))
}
