//! Walking the keys of a database, a few keys at a time.

use std::ffi::c_void;

use redis_module::raw;

use super::guard::guarded;
use super::{Context, string};

pub(super) struct ScanCursor(pub *mut raw::RedisModuleScanCursor);

impl ScanCursor {
    pub fn new() -> Self {
        // SAFETY: it takes no arguments. The cursor is destroyed on drop.
        Self(unsafe { api!(RedisModule_ScanCursorCreate)() })
    }
}

impl Drop for ScanCursor {
    fn drop(&mut self) {
        // SAFETY: the cursor is ours.
        unsafe { api!(RedisModule_ScanCursorDestroy)(self.0) }
    }
}

/// A step reads this many buckets, and then up to the next one that has a key.
const LEAST_BUCKETS: usize = 32;
const MOST_BUCKETS: usize = 512;

/// Visits every key that is in the database from the first step to the last, unless the server
/// hides the key's slot.
pub struct KeyScan(ScanCursor);

/// Where a step has left the scan.
#[derive(Clone, Copy, PartialEq)]
pub enum ScanPosition {
    AtKey,
    AmongEmptyBuckets,
    End,
}

struct ScanCallback<'a> {
    visit: &'a mut dyn FnMut(&[u8]),
    saw_key: bool,
    panicked: bool,
}

impl KeyScan {
    pub fn new() -> Self {
        Self(ScanCursor::new())
    }

    /// `database` is the number that the scanned keys have now; SWAPDB can change it.
    pub fn step(
        &mut self,
        context: &Context,
        database: u32,
        visit: &mut dyn FnMut(&[u8]),
    ) -> ScanPosition {
        let mut visitor = ScanCallback { visit, saw_key: false, panicked: false };
        let position = context.in_database(database, || {
            for buckets in 1..=MOST_BUCKETS {
                visitor.saw_key = false;
                // SAFETY: the cursor is ours, and the visitor outlives the call. A scan fires no
                // event, and the visitor cannot open a key while the context is borrowed here.
                let has_more = unsafe {
                    api!(RedisModule_Scan)(
                        context.0,
                        self.0.0,
                        Some(on_key),
                        (&raw mut visitor).cast(),
                    )
                };
                if has_more == 0 {
                    return ScanPosition::End;
                } else if buckets >= LEAST_BUCKETS && visitor.saw_key {
                    return ScanPosition::AtKey;
                }
            }
            ScanPosition::AmongEmptyBuckets
        });
        assert!(!visitor.panicked, "the scan skipped a key");
        position.expect("the database exists")
    }
}

unsafe extern "C" fn on_key(
    _context: *mut raw::RedisModuleCtx,
    name: *mut raw::RedisModuleString,
    _key: *mut raw::RedisModuleKey,
    visitor: *mut c_void,
) {
    // SAFETY: `visitor` is the one in `step`, and the name lives until this returns.
    let (visitor, name) = unsafe { (&mut *visitor.cast::<ScanCallback>(), string::bytes(name)) };
    visitor.saw_key = true;
    visitor.panicked |= guarded(|| (visitor.visit)(name)).is_none();
}
