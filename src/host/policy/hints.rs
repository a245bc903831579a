//! The policy keys that commands have lately named.
//!
//! This is how a replica learns of a new key, and a primary of one that a slot migration brings.
//! Keyspace events would not do: some servers cannot have them, and none tells of an overwrite.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use shorten_core::key::policy;

use crate::host::{server, settings};
use crate::redis::ServerCell;

/// The command has not run yet, and in a transaction it may not for a while.
const LIFETIME: Duration = Duration::from_secs(5);
/// Any client can name such keys.
const MOST_HINTS: usize = 32;

static HINTS: ServerCell<VecDeque<(u16, Instant)>> = ServerCell::new(VecDeque::new());

/// Returns whether `word` is such a key.
#[cold]
pub fn add(word: &[u8]) -> bool {
    let slot = policy::slot_of_key(&settings::current().prefix, word);
    let Some(slot) = slot.filter(|&slot| slot == 0 || server::in_cluster()) else { return false };
    let mut hints = HINTS.borrow_mut();
    hints.retain(|&(known, _)| known != slot);
    hints.push_front((slot, Instant::now()));
    hints.truncate(MOST_HINTS);
    true
}

pub fn slots() -> Vec<u16> {
    let mut hints = HINTS.borrow_mut();
    let slots = hints.iter().map(|&(slot, _)| slot).collect();
    hints.retain(|(_, since)| since.elapsed() < LIFETIME);
    slots
}
