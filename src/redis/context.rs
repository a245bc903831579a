//! The server, as a callback sees it.

use std::ffi::{CStr, CString, c_int};
use std::time::UNIX_EPOCH;
use std::{io, ptr};

use redis_module::raw;
use shorten_core::host::release::Release;

use super::{OK, ServerString};

/// `&mut` is the right to do what can run other modules' code; see [`super`].
pub struct Context(pub(super) *mut raw::RedisModuleCtx);

impl Context {
    /// For a callback to which the server gives none.
    pub(super) fn with_own(body: impl FnOnce(&Self)) {
        struct DetachedContext(Context);
        impl Drop for DetachedContext {
            fn drop(&mut self) {
                // SAFETY: the context is ours.
                unsafe { api!(RedisModule_FreeThreadSafeContext)(self.0.0) };
            }
        }
        // SAFETY: every callback holds the lock that this kind of context needs.
        body(
            &DetachedContext(Self(unsafe {
                api!(RedisModule_GetThreadSafeContext)(ptr::null_mut())
            }))
            .0,
        );
    }

    pub fn in_cluster(&self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_CLUSTER)
    }

    pub fn is_replica(&self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_SLAVE)
    }

    pub fn in_transaction_or_script(&self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_MULTI | raw::REDISMODULE_CTX_FLAGS_LUA)
    }

    pub fn in_script(&self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_LUA)
    }

    /// Whether the server is over `maxmemory`.
    #[inline]
    pub fn is_out_of_memory(&self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_OOM)
    }

    /// Hides an argument from MONITOR and the slow log. The command's name is at 0.
    #[inline]
    pub fn redact_argument(&self, position: usize) {
        // SAFETY: the context is live, and the server checks the position. It changes only its own
        // copy of the arguments.
        unsafe { api!(RedisModule_RedactClientCommandArgument)(self.0, position as c_int) };
    }

    /// Always false on Redis 7.0.
    pub fn server_is_starting(&self) -> bool {
        self.has_flag(raw::REDISMODULE_CTX_FLAGS_SERVER_STARTUP)
    }

    /// Valkey reports a Redis version to modules; only INFO tells them apart.
    pub fn release(&self) -> Release {
        let version = |field| self.info_field(c"server", field);
        match version(c"valkey_version") {
            Some(version) => Release::new(true, &version),
            None => Release::new(false, &version(c"redis_version").unwrap_or_default()),
        }
    }

    pub fn info_field(&self, section: &CStr, field: &CStr) -> Option<String> {
        // SAFETY: the value is copied before the data that holds it is freed.
        unsafe {
            let info = api!(RedisModule_GetServerInfo)(self.0, section.as_ptr());
            let value = api!(RedisModule_ServerInfoGetFieldC)(info, field.as_ptr());
            let value =
                (!value.is_null()).then(|| CStr::from_ptr(value).to_string_lossy().into_owned());
            api!(RedisModule_FreeServerInfo)(self.0, info);
            value
        }
    }

    /// Never 0 in a command.
    #[inline]
    pub fn client_id(&self) -> u64 {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_GetClientId)(self.0) }
    }

    pub fn database(&self) -> u32 {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_GetSelectedDb)(self.0) as u32 }
    }

    /// Runs `body` in another database, or returns `None` if there is no such database.
    pub(super) fn in_database<T>(&self, database: u32, body: impl FnOnce() -> T) -> Option<T> {
        let own = self.database();
        let outcome = self.try_select(database).then(body);
        self.try_select(own);
        outcome
    }

    /// The same for code that opens keys. The database exists.
    pub fn select(&mut self, database: u32) -> SelectedDatabase<'_> {
        let own = self.database();
        assert!(self.try_select(database));
        SelectedDatabase { context: self, own }
    }

    fn try_select(&self, database: u32) -> bool {
        // SAFETY: the context is live, and the server checks the number.
        unsafe { api!(RedisModule_SelectDb)(self.0, database as c_int) == OK }
    }

    pub fn database_count(&self) -> u32 {
        (0..).map_while(|database| self.in_database(database, || 1)).sum()
    }

    /// Keys of any kind, in all databases.
    pub fn total_keys(&self) -> u64 {
        // SAFETY: the context is live.
        let size = || unsafe { api!(RedisModule_DbSize)(self.0) };
        (0..).map_while(|database| self.in_database(database, size)).sum()
    }

    /// False if `rename-command` has taken the name away.
    pub fn has_command(&self, name: &CStr) -> bool {
        let name = ServerString::new(name.to_bytes());
        let mut argv = [name.raw()];
        let mut key_count = 0;
        // SAFETY: `argv` has one element. Without arguments there are no keys, so nothing to free.
        unsafe { api!(RedisModule_GetCommandKeys)(self.0, argv.as_mut_ptr(), 1, &mut key_count) };
        last_errno() != libc::ENOENT
    }

    /// Emits a keyspace event of the module class (`d`).
    pub fn announce(&mut self, event: &CStr, key: &ServerString) {
        self.notify(raw::REDISMODULE_NOTIFY_MODULE, event, key);
    }

    #[inline]
    pub(super) fn notify(&mut self, class: c_int, event: &CStr, key: &ServerString) {
        // SAFETY: all three outlive the call, and no key is open.
        unsafe { api!(RedisModule_NotifyKeyspaceEvent)(self.0, class, event.as_ptr(), key.raw()) };
    }

    fn has_flag(&self, flag: u32) -> bool {
        // SAFETY: the context is live.
        unsafe { api!(RedisModule_GetContextFlags)(self.0) as u32 & flag != 0 }
    }
}

/// Gives the client its own database back when it is dropped.
pub struct SelectedDatabase<'a> {
    pub context: &'a mut Context,
    own: u32,
}

impl Drop for SelectedDatabase<'_> {
    fn drop(&mut self) {
        self.context.try_select(self.own);
    }
}

pub(super) fn last_errno() -> c_int {
    io::Error::last_os_error().raw_os_error().unwrap_or(0)
}

pub fn now_ms() -> u64 {
    // SAFETY: it takes no arguments.
    unsafe { api!(RedisModule_Milliseconds)() }.try_into().unwrap_or(0)
}

/// The API has this only since Redis 7.2.
pub fn now_us() -> u64 {
    UNIX_EPOCH
        .elapsed()
        .map_or(0, |time| time.as_secs() * 1_000_000 + u64::from(time.subsec_micros()))
}

/// By CLIENT PAUSE, or by a failover.
#[inline]
pub fn writes_are_paused() -> bool {
    // SAFETY: it takes no arguments.
    unsafe { api!(RedisModule_AvoidReplicaTraffic)() != 0 }
}

/// As a share of `maxmemory`, or 0 if there is no limit.
pub fn memory_in_use() -> f32 {
    // SAFETY: it takes no arguments.
    unsafe { api!(RedisModule_GetUsedMemoryRatio)() }
}

/// Whether what the module can do without could cause evictions or refused writes.
#[inline]
pub fn is_memory_short() -> bool {
    memory_in_use() > 0.9
}

/// From the server's generator: HMAC-SHA256 in counter mode, seeded by the operating system.
pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    // SAFETY: the buffer has N bytes.
    unsafe { api!(RedisModule_GetRandomBytes)(bytes.as_mut_ptr(), N) };
    bytes
}

pub fn log_notice(message: &str) {
    log(c"notice", message);
}

pub fn log_warning(message: &str) {
    log(c"warning", message);
}

fn log(level: &CStr, message: &str) {
    let message = c_line(message);
    // SAFETY: the format takes one C string. The context may be null.
    unsafe {
        api!(RedisModule_Log)(
            ptr::null_mut(),
            level.as_ptr(),
            c"shorten: %s".as_ptr(),
            message.as_ptr(),
        )
    }
}

/// `text` as one line that C can read whole.
pub(super) fn c_line(text: &str) -> CString {
    CString::new(text.replace(['\0', '\r', '\n'], " ")).unwrap_or_default()
}
