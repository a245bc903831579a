//! The wrong passwords that this server has been sent. They are neither stored nor replicated.

use std::time::Instant;

use shorten_core::click::{GuessLimiter, PasswordTry};

use crate::host::clock;
use crate::redis::{self, ServerCell};

/// With the time of the first try, before which there is none.
static LIMITER: ServerCell<Option<(Instant, GuessLimiter)>> = ServerCell::new(None);

/// `stored` is the link's hash.
pub fn judge(stored: &[u8], given: &[u8], network: Option<u64>) -> PasswordTry {
    let now = clock::now();
    let mut state = LIMITER.borrow_mut();
    let new = || (now, GuessLimiter::new(u64::from_le_bytes(redis::random_bytes())));
    let (start, limiter) = state.get_or_insert_with(new);
    limiter.judge(stored, given, network, (now - *start).as_secs() as u32)
}
