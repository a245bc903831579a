//! What the server tells the module.

use std::ffi::{c_char, c_int, c_void};

use redis_module::raw;

use super::guard::guarded;
use super::{Context, OK, string};

#[derive(Clone, Copy, PartialEq)]
pub enum ServerEvent {
    /// `hz` times a second.
    Tick,
    LoadStarted,
    LoadEnded {
        has_failed: bool,
    },
    /// A replica has swapped all its databases for those that it is loading.
    LoadReplacedAll,
    FlushStarted,
    /// One database, or all of them.
    Flushed(Option<u32>),
    DatabasesSwapped(u32, u32),
    RoleChanged,
    ConfigChanged,
}

pub trait EventListener {
    fn on_server_event(context: &mut Context, event: ServerEvent);
    /// By whatever route, a load too.
    fn on_new_key(key: &[u8]);
    /// See [`super::Waker`].
    fn on_event_loop_turn(context: &Context);
    /// One of the others panicked, so an event may have gone unheard.
    fn on_panic();
}

pub fn listen_to_server<L: EventListener>(context: &Context) {
    for id in [
        raw::REDISMODULE_EVENT_CRON_LOOP,
        raw::REDISMODULE_EVENT_LOADING,
        raw::REDISMODULE_EVENT_REPL_ASYNC_LOAD,
        raw::REDISMODULE_EVENT_FLUSHDB,
        raw::REDISMODULE_EVENT_SWAPDB,
        raw::REDISMODULE_EVENT_REPLICATION_ROLE_CHANGED,
        raw::REDISMODULE_EVENT_CONFIG,
    ] {
        let event = raw::RedisModuleEvent { id, dataver: 1 };
        // SAFETY: the server drops the subscription when it unloads the module.
        unsafe {
            api!(RedisModule_SubscribeToServerEvent)(context.0, event, Some(on_server_event::<L>))
        };
    }
}

/// Lasts until the module is unloaded: there is no way to stop listening.
pub fn listen_to_keys<L: EventListener>(context: &Context) {
    let classes = raw::REDISMODULE_NOTIFY_NEW | raw::REDISMODULE_NOTIFY_LOADED;
    // SAFETY: the server drops the subscription when it unloads the module.
    unsafe {
        api!(RedisModule_SubscribeToKeyspaceEvents)(context.0, classes, Some(on_new_key::<L>))
    };
}

#[inline]
pub(super) fn deliver<L: EventListener>(callback: impl FnOnce()) {
    if guarded(callback).is_none() {
        guarded(L::on_panic);
    }
}

unsafe extern "C" fn on_server_event<L: EventListener>(
    context: *mut raw::RedisModuleCtx,
    event: raw::RedisModuleEvent,
    step: u64,
    data: *mut c_void,
) {
    let event = match (event.id, step) {
        (raw::REDISMODULE_EVENT_CRON_LOOP, _) => ServerEvent::Tick,
        (
            raw::REDISMODULE_EVENT_LOADING,
            raw::REDISMODULE_SUBEVENT_LOADING_ENDED | raw::REDISMODULE_SUBEVENT_LOADING_FAILED,
        ) => {
            ServerEvent::LoadEnded { has_failed: step == raw::REDISMODULE_SUBEVENT_LOADING_FAILED }
        }
        (raw::REDISMODULE_EVENT_LOADING, _) => ServerEvent::LoadStarted,
        (
            raw::REDISMODULE_EVENT_REPL_ASYNC_LOAD,
            raw::REDISMODULE_SUBEVENT_REPL_ASYNC_LOAD_COMPLETED,
        ) => ServerEvent::LoadReplacedAll,
        (raw::REDISMODULE_EVENT_FLUSHDB, raw::REDISMODULE_SUBEVENT_FLUSHDB_END) => {
            // SAFETY: this event comes with that struct. Its -1 stands for all databases.
            let flush = unsafe { &*data.cast::<raw::RedisModuleFlushInfo>() };
            ServerEvent::Flushed(flush.dbnum.try_into().ok())
        }
        (raw::REDISMODULE_EVENT_FLUSHDB, _) => ServerEvent::FlushStarted,
        (raw::REDISMODULE_EVENT_SWAPDB, _) => {
            // SAFETY: this event comes with that struct.
            let swap = unsafe { &*data.cast::<raw::RedisModuleSwapDbInfo>() };
            ServerEvent::DatabasesSwapped(swap.dbnum_first as u32, swap.dbnum_second as u32)
        }
        (raw::REDISMODULE_EVENT_REPLICATION_ROLE_CHANGED, _) => ServerEvent::RoleChanged,
        (raw::REDISMODULE_EVENT_CONFIG, _) => ServerEvent::ConfigChanged,
        _ => return,
    };
    deliver::<L>(|| L::on_server_event(&mut Context(context), event));
}

unsafe extern "C" fn on_new_key<L: EventListener>(
    _context: *mut raw::RedisModuleCtx,
    _class: c_int,
    _event: *const c_char,
    key: *mut raw::RedisModuleString,
) -> c_int {
    // SAFETY: the key lives until this returns.
    deliver::<L>(|| L::on_new_key(unsafe { string::bytes(key) }));
    OK
}
