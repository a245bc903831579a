//! Registering a command, with what `COMMAND INFO` and `COMMAND DOCS` say of it.

use std::ffi::{CStr, c_int};
use std::{mem, ptr, slice};

use redis_module::raw::{self, RedisModuleCommandInfo as CommandInfo};
use shorten_core::{Error, Result, refuse};

use super::context::c_line;
use super::docs::Arena;
use super::guard::guarded;
use super::syntax::{KeyAccess, Syntax};
use super::{Context, OK, ServerString};

pub trait Handler {
    /// `arguments` starts after the command's name. An error must come before any reply.
    fn handle(context: &mut Context, arguments: &[ServerString]) -> Result<()>;
}

/// A command without a key declares one after this word, which only an ACL check puts there.
pub const KEY_KEYWORD: &str = "__ACL_KEY__";

#[derive(Clone, Copy, PartialEq)]
pub enum Declaration {
    /// The first argument is its key.
    Keyed,
    Keyless,
    /// Keyless, and in no ACL category, so that only `+@all` grants it.
    Probe,
}

pub fn register_command<H: Handler>(
    context: &Context,
    syntax: &Syntax,
    declaration: Declaration,
) -> Result<()> {
    use raw::{REDISMODULE_CMD_KEY_ACCESS as ACCESS, REDISMODULE_CMD_KEY_RW as RW};
    let (flags, category, key_flags) = match syntax.access {
        KeyAccess::Read => ("readonly", "read", raw::REDISMODULE_CMD_KEY_RO | ACCESS),
        KeyAccess::Insert => {
            ("write deny-oom", "write", RW | ACCESS | raw::REDISMODULE_CMD_KEY_INSERT)
        }
        KeyAccess::Update => {
            ("write deny-oom", "write", RW | ACCESS | raw::REDISMODULE_CMD_KEY_UPDATE)
        }
        KeyAccess::UpdateIfRoom => {
            ("write", "write", RW | ACCESS | raw::REDISMODULE_CMD_KEY_UPDATE)
        }
        KeyAccess::Delete => ("write", "write", RW | ACCESS | raw::REDISMODULE_CMD_KEY_DELETE),
    };
    let (flags, categories) = if syntax.is_fast {
        (format!("{flags} fast"), format!("{category} fast"))
    } else {
        (flags.to_owned(), format!("{category} slow"))
    };
    let categories = if declaration == Declaration::Probe { "" } else { &categories };
    let is_keyed = declaration == Declaration::Keyed;
    let [name, flags, keyword] = [syntax.name, &flags, KEY_KEYWORD].map(c_line);

    let mut arena = Arena::default();
    let key_spec = if is_keyed { key_in_first_place() } else { key_after(&keyword) };
    let mut key_specs =
        [raw::RedisModuleCommandKeySpec { flags: key_flags.into(), ..key_spec }, end_of_list()];
    let info = CommandInfo { key_specs: key_specs.as_mut_ptr(), ..info_of(syntax, &mut arena) };
    let is_created = create(context, &name, Some(dispatch::<H>), &flags, is_keyed.into());
    check_registered(syntax, is_created && describe(context, syntax, &info, categories))
}

/// A command for administrators, whose subcommands have no key and are named like `parent|child`.
/// Those that write are for every primary, and run at `maxmemory` too.
pub fn register_admin_command<H: Handler>(
    context: &Context,
    parent: &Syntax,
    subcommands: &[Syntax],
) -> Result<()> {
    // With `slow`, a tenant's `+@slow` would grant it.
    const CATEGORIES: &str = "admin dangerous";
    let mut arena = Arena::default();
    let name = c_line(parent.name);
    let is_created = create(context, &name, None, c"", 0);
    let info = info_of(parent, &mut arena);
    check_registered(parent, is_created && describe(context, parent, &info, CATEGORIES))?;

    let tips = c"request_policy:all_shards response_policy:all_succeeded";
    for syntax in subcommands {
        let (flags, tips) = match syntax.access {
            KeyAccess::Read => (c"admin allow-stale", ptr::null()),
            _ => (c"write admin deny-script", tips.as_ptr()),
        };
        let child = c_line(syntax.name.rsplit('|').next().unwrap_or_default());
        // SAFETY: the parent exists, and the server copies the texts.
        let is_created = unsafe {
            let parent = api!(RedisModule_GetCommand)(context.0, name.as_ptr());
            let handler: raw::RedisModuleCmdFunc = Some(dispatch::<H>);
            api!(RedisModule_CreateSubcommand)(
                parent,
                child.as_ptr(),
                handler,
                flags.as_ptr(),
                0,
                0,
                0,
            )
        };
        let info = CommandInfo { tips, ..info_of(syntax, &mut arena) };
        let is_described = || describe(context, syntax, &info, CATEGORIES);
        check_registered(syntax, is_created == OK && is_described())?;
    }
    Ok(())
}

fn create(
    context: &Context,
    name: &CStr,
    handler: raw::RedisModuleCmdFunc,
    flags: &CStr,
    key: c_int,
) -> bool {
    let (name, flags) = (name.as_ptr(), flags.as_ptr());
    // SAFETY: the server copies the texts.
    unsafe { api!(RedisModule_CreateCommand)(context.0, name, handler, flags, key, key, key) == OK }
}

fn info_of(syntax: &Syntax, arena: &mut Arena) -> CommandInfo {
    let required = syntax.positionals.iter().filter(|name| !name.starts_with('[')).count();
    CommandInfo {
        version: &INFO_VERSION,
        summary: syntax.summary.as_ptr(),
        complexity: syntax.complexity.as_ptr(),
        since: syntax.since.as_ptr(),
        history: ptr::null_mut(),
        tips: ptr::null(),
        arity: -((syntax.name.split('|').count() + required) as c_int),
        key_specs: ptr::null_mut(),
        args: arena.arguments(syntax),
    }
}

/// For a command that has been created.
fn describe(context: &Context, syntax: &Syntax, info: &CommandInfo, categories: &str) -> bool {
    let [name, categories] = [syntax.name, categories].map(c_line);
    // SAFETY: the server copies the texts and tables, which all outlive these calls. Redis 7.0
    // has no ACL categories for modules.
    unsafe {
        let command = api!(RedisModule_GetCommand)(context.0, name.as_ptr());
        let set_categories = raw::RedisModule_SetCommandACLCategories;
        api!(RedisModule_SetCommandInfo)(command, info) == OK
            && set_categories.is_none_or(|set| set(command, categories.as_ptr()) == OK)
    }
}

fn check_registered(syntax: &Syntax, is_registered: bool) -> Result<()> {
    if !is_registered {
        refuse!(
            ERR,
            "the command {} cannot be registered; does another module have it?",
            syntax.name
        );
    }
    Ok(())
}

unsafe extern "C" fn dispatch<H: Handler>(
    context: *mut raw::RedisModuleCtx,
    argv: *mut *mut raw::RedisModuleString,
    argc: c_int,
) -> c_int {
    let mut context = Context(context);
    // SAFETY: `argv` holds `argc` strings, the first being the name. They are only borrowed.
    let arguments = unsafe { slice::from_raw_parts(argv.cast::<ServerString>(), argc as usize) };
    match guarded(|| H::handle(&mut context, &arguments[1..])) {
        Some(Ok(())) => {}
        Some(Err(error)) => context.reply_error(&error),
        None => context.reply_error(&Error::new(
            "ERR",
            format_args!("internal error in the shorten module; see the server's log"),
        )),
    }
    OK
}

const INFO_VERSION: raw::RedisModuleCommandInfoVersion = raw::RedisModuleCommandInfoVersion {
    version: 1,
    sizeof_historyentry: size_of::<raw::RedisModuleCommandHistoryEntry>(),
    sizeof_keyspec: size_of::<raw::RedisModuleCommandKeySpec>(),
    sizeof_arg: size_of::<raw::RedisModuleCommandArg>(),
};

fn end_of_list() -> raw::RedisModuleCommandKeySpec {
    // SAFETY: the struct is numbers and raw pointers.
    unsafe { mem::zeroed() }
}

fn key_in_first_place() -> raw::RedisModuleCommandKeySpec {
    let mut spec = end_of_list();
    spec.begin_search_type = raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_INDEX;
    spec.bs.index.pos = 1;
    spec
}

fn key_after(keyword: &CStr) -> raw::RedisModuleCommandKeySpec {
    let mut spec = end_of_list();
    spec.begin_search_type = raw::RedisModuleKeySpecBeginSearchType_REDISMODULE_KSPEC_BS_KEYWORD;
    spec.bs.keyword.keyword = keyword.as_ptr();
    spec.bs.keyword.startfrom = 1;
    spec
}
