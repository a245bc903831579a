//! Safe wrappers over the module API. This is the only unsafe code.
//!
//! They use `redis-module`'s bindings and allocator. docs/design.md says why not its higher layer.
//!
//! Every SAFETY comment here rests on three facts.
//! - The server calls the module only while holding its global lock, and the module starts no
//!   thread.
//! - A pointer that the server passes to a callback is valid until that callback returns.
//! - Other modules' code runs inside whatever fires a keyspace event: opening a key (`expired`),
//!   writing one (`new`), calling a command, announcing. It can free any value. So all of those
//!   take `&mut Context`, and an open key keeps that borrow: while a key is open, or bytes are
//!   borrowed from it, none of them compiles for another key.

#![allow(unsafe_code)]

/// The API function of that name. Loading checks the server's version, so it is there.
macro_rules! api {
    ($name:ident) => {
        ({ redis_module::raw::$name }.expect(concat!("the server has ", stringify!($name))))
    };
}

mod acl;
mod call;
mod cell;
mod command;
mod command_filter;
mod config;
mod context;
mod docs;
mod entry;
mod events;
mod guard;
mod info;
mod key;
mod prefetch;
mod reply;
mod scan;
mod string;
mod syntax;
mod waker;
mod write;

pub use acl::{User, has_acl_categories};
pub use cell::{Counter, ServerCell};
pub use command::{Declaration, Handler, KEY_KEYWORD, register_admin_command, register_command};
pub use command_filter::{CommandFilter, PendingCommand, register_command_filter};
pub use config::{Setting, SettingKind, load_settings, setting_digests};
pub use context::{
    Context, is_memory_short, log_notice, log_warning, memory_in_use, now_ms, now_us, random_bytes,
    writes_are_paused,
};
pub use entry::{Module, load, unload};
pub use events::{EventListener, ServerEvent, listen_to_keys, listen_to_server};
pub use info::{InfoProvider, InfoSection, register_info_provider};
pub use key::{Key, KeyType};
pub use prefetch::prefetch;
pub use reply::Reply;
pub use scan::{KeyScan, ScanPosition};
pub use string::ServerString;
pub use syntax::{KeyAccess, Syntax};
pub use waker::Waker;
pub use write::{WriteKey, WriteOp};

const OK: std::ffi::c_int = 0;
const FAILED: std::ffi::c_int = 1;

/// The module's memory counts toward `used_memory`, like the server's own.
#[global_allocator]
static ALLOCATOR: redis_module::alloc::RedisAlloc = redis_module::alloc::RedisAlloc;
