//! Registering a command, with what `COMMAND INFO` and `COMMAND DOCS` say of it.

use std::ffi::{CStr, c_int};
use std::{mem, ptr, slice};

use redis_module::raw;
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

/// With `is_keyed`, the first argument is declared as the command's key.
pub fn register_command<H: Handler>(
    context: &Context,
    syntax: &Syntax,
    is_keyed: bool,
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
        KeyAccess::Delete => ("write", "write", RW | ACCESS | raw::REDISMODULE_CMD_KEY_DELETE),
    };
    let (flags, categories) = if syntax.is_fast {
        (format!("{flags} fast"), format!("{category} fast"))
    } else {
        (flags.to_owned(), format!("{category} slow"))
    };
    let [name, flags, categories, keyword] =
        [syntax.name, &flags, &categories, KEY_KEYWORD].map(c_line);

    let mut arena = Arena::default();
    let key_spec = if is_keyed { key_in_first_place() } else { key_after(&keyword) };
    let mut key_specs =
        [raw::RedisModuleCommandKeySpec { flags: key_flags.into(), ..key_spec }, end_of_list()];
    let info = raw::RedisModuleCommandInfo {
        version: &INFO_VERSION,
        summary: syntax.summary.as_ptr(),
        complexity: syntax.complexity.as_ptr(),
        since: c"0.1.0".as_ptr(),
        history: ptr::null_mut(),
        tips: ptr::null(),
        arity: -(1 + syntax.positionals.len() as c_int),
        key_specs: key_specs.as_mut_ptr(),
        args: arena.arguments(syntax),
    };

    let key = c_int::from(is_keyed);
    // SAFETY: the server copies the texts and tables, which all outlive these calls. Redis 7.0
    // has no ACL categories for modules.
    let is_registered = unsafe {
        api!(RedisModule_CreateCommand)(
            context.0,
            name.as_ptr(),
            Some(dispatch::<H>),
            flags.as_ptr(),
            key,
            key,
            key,
        ) == OK
            && {
                let command = api!(RedisModule_GetCommand)(context.0, name.as_ptr());
                api!(RedisModule_SetCommandInfo)(command, &info) == OK && {
                    raw::RedisModule_SetCommandACLCategories
                }
                .is_none_or(|set| set(command, categories.as_ptr()) == OK)
            }
    };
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
