//! Walking the keys of a database, a few keys at a time.

use std::ffi::c_void;
use std::mem::ManuallyDrop;

use redis_module::raw;

use super::guard::guarded;
use super::{Context, Key, string};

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
    visit: &'a mut dyn FnMut(&[u8], &Key),
    saw_key: bool,
    panicked: bool,
}

impl KeyScan {
    pub fn new() -> Self {
        Self(ScanCursor::new())
    }

    /// Reads `least_buckets`, and then up to the next one that has a key. `database` is the number
    /// that the scanned keys have now; SWAPDB can change it.
    ///
    /// A key is given as it is, even if it has expired. In a cluster, do not read its string inside
    /// a command: the server may store it again, in that command's slot.
    pub fn step(
        &mut self,
        context: &Context,
        database: u32,
        least_buckets: usize,
        visit: &mut dyn FnMut(&[u8], &Key),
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
                } else if buckets >= least_buckets && visitor.saw_key {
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
    context: *mut raw::RedisModuleCtx,
    name: *mut raw::RedisModuleString,
    key: *mut raw::RedisModuleKey,
    visitor: *mut c_void,
) {
    // SAFETY: `visitor` is the one in `step`, and the name lives until this returns.
    let (visitor, name) = unsafe { (&mut *visitor.cast::<ScanCallback>(), string::bytes(name)) };
    visitor.saw_key = true;
    // The server closes it.
    let mut context = Context(context);
    let key = ManuallyDrop::new(Key { raw: key, context: &mut context });
    visitor.panicked |= guarded(|| (visitor.visit)(name, &key)).is_none();
}
