//! Loading and unloading.

use std::ffi::{CStr, c_int, c_void};
use std::slice;

use redis_module::raw;
use shorten_core::host::release::Release;
use shorten_core::host::version::Version;
use shorten_core::{Result, refuse};

use super::guard::{self, guarded};
use super::{Context, FAILED, OK, ServerCell, ServerString, acl, cell, log_warning};

pub trait Module {
    const NAME: &CStr;
    const VERSION: Version = Version::CURRENT;

    /// The name under which `MODULE LOAD file CHECK` tries a file beside the loaded module.
    const CHECK_NAME: &CStr;

    /// If this fails, the server keeps any filter or listener it registered. Those come last.
    fn load(context: &mut Context) -> Result<()>;

    /// Fails if `load` would, or if one of `commands` would be missing. It registers no command.
    fn check(context: &Context, commands: &[ServerString]) -> Result<()>;

    /// The last chance to use the server. An error keeps the module loaded.
    fn before_unload(context: &mut Context) -> Result<()>;
}

/// What this copy of the library is loaded as. Loading one file twice would share its statics.
static LOAD_MODE: ServerCell<Option<LoadMode>> = ServerCell::new(None);

#[derive(PartialEq)]
enum LoadMode {
    Serving,
    Checking,
}

/// Defines the two symbols that the server looks for.
#[macro_export]
macro_rules! export_module {
    ($module:ty) => {
        #[allow(unsafe_code)]
        #[unsafe(export_name = "RedisModule_OnLoad")]
        unsafe extern "C" fn on_load(
            context: *mut std::ffi::c_void,
            arguments: *mut std::ffi::c_void,
            argument_count: std::ffi::c_int,
        ) -> std::ffi::c_int {
            // SAFETY: the server passes the context and the arguments of the load.
            unsafe { $crate::redis::load::<$module>(context, arguments, argument_count) }
        }

        #[allow(unsafe_code)]
        #[unsafe(export_name = "RedisModule_OnUnload")]
        unsafe extern "C" fn on_unload(context: *mut std::ffi::c_void) -> std::ffi::c_int {
            // SAFETY: the server passes the context of the unload.
            unsafe { $crate::redis::unload::<$module>(context) }
        }
    };
}

/// Earlier ones cannot give a module absolute expiry times, or tell it that a call has no user.
const OLDEST_SERVER: c_int = 0x07_00_06;

/// The module signals changes itself, so that opening a key for writing trips no WATCH.
const EXPLICIT_SIGNALS: c_int = 1 << 1;
/// Without these two the server would give up diskless swaps and Valkey's atomic slot migration.
const SURVIVES_ASYNC_LOAD: c_int = 1 << 2;
const SURVIVES_SLOT_MIGRATION: c_int = 1 << 5;

/// # Safety
///
/// The parameters are what the server passed to `RedisModule_OnLoad`.
pub unsafe fn load<M: Module>(context: *mut c_void, arguments: *mut c_void, count: c_int) -> c_int {
    let context = context.cast();
    let api_version = raw::REDISMODULE_APIVER_1 as c_int;
    let (name, mode) =
        if count > 0 { (M::CHECK_NAME, LoadMode::Checking) } else { (M::NAME, LoadMode::Serving) };
    // SAFETY: this fills in the API's function pointers. Nothing may allocate before it.
    if unsafe { raw::Export_RedisModule_Init(context, name.as_ptr(), M::VERSION.0, api_version) }
        != OK
    {
        return FAILED;
    }
    if LOAD_MODE.borrow().is_some() {
        guarded(|| log_warning("cannot load: this very file is loaded already"));
        return FAILED;
    }
    guard::log_panics();
    let mut context = Context(context);
    let arguments: &[ServerString] = match count {
        // SAFETY: there are that many strings, and they are only borrowed.
        1.. => unsafe { slice::from_raw_parts(arguments.cast(), count as usize) },
        _ => &[],
    };
    let outcome = guarded(|| {
        LOAD_MODE.replace(Some(mode));
        prepare(&context)?;
        match arguments {
            [] => M::load(&mut context),
            [word, commands @ ..] if word.eq_ignore_ascii_case(b"CHECK") => {
                M::check(&context, commands)
            }
            _ => refuse!(
                ERR,
                "redis-shorten takes no arguments; use lines like 'shorten.length 8', or MODULE LOADEX with CONFIG"
            ),
        }
    });
    match outcome {
        Some(Ok(())) => return OK,
        Some(Err(error)) => log_warning(&format!("cannot load: {}", error.message)),
        None => {}
    }
    guarded(cell::reset_all);
    FAILED
}

/// # Safety
///
/// `context` is what the server passed to `RedisModule_OnUnload`.
pub unsafe fn unload<M: Module>(context: *mut c_void) -> c_int {
    if *LOAD_MODE.borrow() == Some(LoadMode::Serving)
        && let Some(Err(error)) = guarded(|| M::before_unload(&mut Context(context.cast())))
    {
        log_warning(&format!("cannot unload: {}", error.message));
        return FAILED;
    }
    guarded(cell::reset_all);
    OK
}

fn prepare(context: &Context) -> Result<()> {
    // SAFETY: it takes no arguments. Servers before 6.0.9 lack it.
    let version = unsafe { { raw::RedisModule_GetServerVersion }.map_or(0, |get| get()) };
    if version < OLDEST_SERVER {
        let [_, major, minor, patch] = version.to_be_bytes();
        refuse!(
            ERR,
            "redis-shorten needs Redis 7.0.6 or later, or Valkey; this server is {major}.{minor}.{patch}"
        );
    }
    acl::load();
    // Redis gives the bit no meaning yet, and may give it another.
    let is_valkey = matches!(context.release(), Release::Valkey(_));
    let migration = if is_valkey { SURVIVES_SLOT_MIGRATION } else { 0 };
    // SAFETY: the context is live.
    unsafe {
        api!(RedisModule_SetModuleOptions)(
            context.0,
            EXPLICIT_SIGNALS | SURVIVES_ASYNC_LOAD | migration,
        )
    };
    Ok(())
}
