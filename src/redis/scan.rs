//! Walking the whole keyspace, a few keys at a time.

use std::ffi::c_void;

use redis_module::raw;

use super::guard::guarded;
use super::{Context, string};

pub(super) struct Cursor(pub *mut raw::RedisModuleScanCursor);

impl Cursor {
    pub fn new() -> Self {
        // SAFETY: it takes no arguments. The cursor is destroyed on drop.
        Self(unsafe { api!(RedisModule_ScanCursorCreate)() })
    }
}

impl Drop for Cursor {
    fn drop(&mut self) {
        // SAFETY: the cursor is ours.
        unsafe { api!(RedisModule_ScanCursorDestroy)(self.0) }
    }
}

/// Visits every key that stays in its database from the first step to the last.
pub struct KeyScan {
    database: u32,
    cursor: Cursor,
}

struct Visitor<'a> {
    visit: &'a mut dyn FnMut(&[u8]),
    panicked: bool,
}

impl KeyScan {
    pub fn new() -> Self {
        Self { database: 0, cursor: Cursor::new() }
    }

    /// Visits the names in up to `buckets` hash buckets. Returns false once there are no more.
    pub fn step(
        &mut self,
        context: &Context,
        buckets: usize,
        visit: &mut dyn FnMut(&[u8]),
    ) -> bool {
        let mut visitor = Visitor { visit, panicked: false };
        let visitor_pointer = (&raw mut visitor).cast();
        // SAFETY: the cursor is ours, and the visitor outlives the call.
        let scan_bucket = || unsafe {
            api!(RedisModule_Scan)(context.0, self.cursor.0, Some(on_key), visitor_pointer) != 0
        };
        let has_more = context.in_database(self.database, || (0..buckets).all(|_| scan_bucket()));
        assert!(!visitor.panicked, "the scan skipped a key");

        if has_more == Some(false) {
            *self = Self { database: self.database + 1, cursor: Cursor::new() };
        }
        has_more.is_some()
    }
}

unsafe extern "C" fn on_key(
    _context: *mut raw::RedisModuleCtx,
    name: *mut raw::RedisModuleString,
    _key: *mut raw::RedisModuleKey,
    visitor: *mut c_void,
) {
    // SAFETY: `visitor` is the one in `step`, and the name lives until this returns.
    let (visitor, name) = unsafe { (&mut *visitor.cast::<Visitor>(), string::bytes(name)) };
    visitor.panicked |= guarded(|| (visitor.visit)(name)).is_none();
}
