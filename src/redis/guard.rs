//! Keeps panics from reaching the server, which they would abort.

use std::panic::{self, AssertUnwindSafe};

use super::log_warning;

/// Runs `body`, or returns `None` if it panics. Every callback goes through here.
#[inline]
pub fn guarded<T>(body: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(body)).ok()
}

/// The default hook would also set up thread-local state, which keeps an unloaded module mapped.
pub fn log_panics() {
    panic::set_hook(Box::new(|panic| {
        log_warning(&format!("internal error, please report it: {panic}"))
    }));
}
