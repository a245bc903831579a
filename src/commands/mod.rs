//! The commands. Each file has its syntax, then a handler that checks everything before it writes.

mod alias;
mod create;
mod del;
mod edit;
mod expand;
#[cfg(feature = "faults")]
mod fault;
mod find;
mod info;
mod lease;
mod list;
mod lookup;
mod namespaces;
mod policy;
mod redirect;
mod restore;
mod scan;
mod shared;
mod shorten;
mod stats;
mod sum_stats;
mod tags;
mod totals;
mod visit;

use shorten_core::{Result, quote, refuse};

use crate::host::{self, categories};
use crate::links::inventory;
use crate::redis::{
    self, CommandFilter, Context, Declaration, KeyAccess, PendingCommand, ServerString, Syntax,
};
use shared::{Command, Route, Runner, routing};

static TABLE: &[TableEntry] = &[
    entry::<expand::Expand>(),
    entry::<shorten::Shorten>(),
    entry::<redirect::Redirect>(),
    entry::<redirect::RedirectReadOnly>(),
    entry::<visit::Visit>(),
    entry::<create::Create>(),
    entry::<lookup::Lookup>(),
    entry::<alias::Alias>(),
    entry::<edit::Edit>(),
    entry::<find::Find>(),
    entry::<restore::Restore>(),
    entry::<del::Del>(),
    entry::<info::Info>(),
    entry::<stats::Stats>(),
    entry::<scan::Scan>(),
    entry::<list::List>(),
    entry::<totals::Totals>(),
    entry::<sum_stats::SumStats>(),
    entry::<tags::Tags>(),
    entry::<namespaces::Namespaces>(),
    entry::<lease::Lease>(),
    #[cfg(feature = "faults")]
    entry::<fault::Fault>(),
];

struct TableEntry {
    syntax: Syntax,
    route: Route,
    register: fn(&Context, &Syntax, Declaration) -> Result<()>,
}

const fn entry<C: Command>() -> TableEntry {
    TableEntry {
        syntax: C::SYNTAX,
        route: C::ROUTE,
        register: redis::register_command::<Runner<C>>,
    }
}

pub fn register(context: &Context) -> Result<()> {
    for entry in TABLE {
        let is_keyless = entry.route == Route::Keyless;
        let declaration = if is_keyless { Declaration::Keyless } else { Declaration::Keyed };
        (entry.register)(context, &entry.syntax, declaration)?;
    }
    policy::register(context)
}

pub struct Router;

impl CommandFilter for Router {
    /// Every command of the server comes through here.
    #[inline]
    fn rewrite(command: &mut PendingCommand) {
        inventory::on_command();
        let name = command.word(0).unwrap_or_default();
        match named(name) {
            Some(entry) => {
                let is_redirect =
                    entry.route == Route::Click && entry.syntax.access != KeyAccess::Read;
                if is_redirect && redis::writes_are_paused() {
                    redirect::make_read_only(command);
                }
                routing::declare_key(command, &entry.syntax, entry.route);
            }
            None => {
                categories::on_other_command(name);
                host::policy::on_other_command(command.word(1).unwrap_or_default());
            }
        }
    }
}

/// A subcommand is written like `shorten.policy|get`.
pub fn exists(name: &[u8]) -> bool {
    let name = name.split(|&byte| byte == b'|').next().unwrap_or_default();
    let others = [categories::PROBE, policy::NAME];
    named(name).is_some() || others.iter().any(|other| name.eq_ignore_ascii_case(other.as_bytes()))
}

pub fn check_all_exist(names: &[ServerString]) -> Result<()> {
    match names.iter().find(|name| !exists(name)) {
        Some(name) => refuse!(ERR, "this release has no command {}", quote(name)),
        None => Ok(()),
    }
}

#[inline]
fn named(name: &[u8]) -> Option<&'static TableEntry> {
    // GET, SET and most other commands leave at this test.
    if name.len() < "expand".len() {
        return None;
    }
    TABLE.iter().find(|entry| name.eq_ignore_ascii_case(entry.syntax.name.as_bytes()))
}
