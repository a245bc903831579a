//! Makes `-@write` and `-@read` hold on Redis 7.0, where a module's commands have no ACL category.
//!
//! There `+@all -@write` allows every module command, and the API cannot show a user's rules. But
//! it shows what they allow: such a user may run a module command that no rule names, and may not
//! run the server's own commands of that category. The same tells an administrator on any server.

use shorten_core::arguments::Grammar;
use shorten_core::key::Scope;
use shorten_core::{Result, refuse};

use crate::redis::{
    self, Context, Declaration, Handler, KEY_KEYWORD, KeyAccess, ServerCell, ServerString, Syntax,
    User,
};

/// The command that no rule names.
pub const PROBE: &str = "shorten.acl-probe";

/// Each is for another type, and half are in `@fast`, so that no narrower rule denies most of them.
const READS: [&str; 6] = ["lpos", "zscore", "geopos", "smismember", "xrange", "hmget"];
const WRITES: [&str; 6] = ["lpushx", "geoadd", "sadd", "xtrim", "hsetnx", "zremrangebyrank"];
const ADMIN: [&str; 6] = ["lastsave", "pfselftest", "pfdebug", "failover", "bgrewriteaof", "sync"];

pub fn register(context: &Context) -> Result<()> {
    const SYNTAX: Syntax = Syntax {
        name: PROBE,
        summary: c"Does nothing. The module uses it to understand ACL rules.",
        complexity: c"O(1)",
        since: c"0.2.0",
        access: KeyAccess::Read,
        is_fast: true,
        positionals: &[],
        options: &Grammar::of(&[]),
    };
    redis::register_command::<Probe>(context, &SYNTAX, Declaration::Probe)
}

struct Probe;

impl Handler for Probe {
    fn handle(_: &mut Context, _: &[ServerString]) -> Result<()> {
        refuse!(ERR, "this command is only for the module's own use")
    }
}

/// The namespace in which a client was found free to read, or to write. A check is costly next to
/// an EXPAND, so it is made once for a run of that client's commands.
#[derive(Default)]
struct AllowedClient {
    client: u64,
    namespace: Vec<u8>,
}

static ALLOWED: ServerCell<[AllowedClient; 2]> =
    ServerCell::new([const { AllowedClient { client: 0, namespace: Vec::new() } }; 2]);

/// Any command that is not the module's may change a user or its rules. A visit itself calls PFADD.
#[inline]
pub fn on_other_command(name: &[u8]) {
    if name != b"PFADD" {
        ALLOWED.borrow_mut().iter_mut().for_each(|allowed| allowed.client = 0);
    }
}

/// Refuses if the caller's rules would forbid the command on a server with categories. `key` is
/// one of `scope`.
#[inline]
pub fn check(context: &Context, syntax: &Syntax, scope: Scope, key: &ServerString) -> Result<()> {
    let is_allowed = || {
        let allowed = &ALLOWED.borrow()[usize::from(syntax.access == KeyAccess::Read)];
        allowed.client == context.client_id() && allowed.namespace == scope.namespace()
    };
    if redis::has_acl_categories() || is_allowed() {
        Ok(())
    } else {
        check_uncached(context, syntax, scope, key)
    }
}

#[inline(never)]
fn check_uncached(
    context: &Context,
    syntax: &Syntax,
    scope: Scope,
    key: &ServerString,
) -> Result<()> {
    let is_read = syntax.access == KeyAccess::Read;
    let (category, samples) = if is_read { ("read", READS) } else { ("write", WRITES) };
    let user = User::calling(context);
    let has_category = |key| has_category(&user, &samples, key);

    // No link has the empty code, so a pattern that covers it covers the namespace.
    let any_key = ServerString::new(&scope.name(b"", b""));
    if has_category(&any_key) || !user.may_run(&[PROBE], key) {
        let allowed = &mut ALLOWED.borrow_mut()[usize::from(is_read)];
        allowed.client = context.client_id();
        scope.namespace().clone_into(&mut allowed.namespace);
    } else if user.may_run(&[PROBE, KEY_KEYWORD], key) && !has_category(key) {
        refuse!(
            NOPERM,
            "this user has no permissions to run '{}', because it has -@{category}; on Redis 7.0, grant it by name to a user that starts from -@all",
            syntax.name
        );
    }
    Ok(())
}

/// Refuses a user whom only `+@all` allows a command for administrators, unless that user has
/// `@admin`, access to `key`, and for a change `@write`.
pub fn check_is_admin(context: &Context, syntax: &Syntax, key: &ServerString) -> Result<()> {
    let user = User::calling(context);
    if !user.may_run(&[PROBE], key) {
        return Ok(());
    }
    let lack = if !redis::has_acl_categories() && !has_category(&user, &ADMIN, key) {
        "it lacks @admin"
    } else if !user.may_run(&[PROBE, KEY_KEYWORD], key) {
        "its key patterns do not cover all that starts with shorten.prefix"
    } else if syntax.access != KeyAccess::Read && !has_category(&user, &WRITES, key) {
        "it lacks @write"
    } else {
        return Ok(());
    };
    refuse!(NOPERM, "this user has no permissions to run '{}', because {lack}", syntax.name)
}

/// One of the samples may have been given back by name, or with its type's category.
fn has_category(user: &User, samples: &[&'static str], key: &ServerString) -> bool {
    samples.iter().filter(|&&command| user.may_run(&[command], key)).nth(1).is_some()
}
