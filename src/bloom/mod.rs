//! The Bloom filter over the link keys of all databases.
//!
//! It never gives a false negative, by four rules:
//! - Keys are only added, and the server announces every arrival.
//! - A Bloom filter is filled from a complete key list or by a full scan, and gets every key that
//!   arrives meanwhile.
//! - The key list is complete if the module has seen every new key since the keyspace was empty, or
//!   since the start of a full scan.
//! - In a cluster it answers only for the slots that such a scan is proven to have read whole.

mod active;
mod build;
#[cfg(feature = "faults")]
pub mod fault;
mod key_list;
mod lazy_free;
mod manager;
mod membership;

use crate::host::background::Job;
use crate::redis::{Context, EventListener, InfoSection, ServerCell, ServerEvent};
use manager::FilterManager;
use membership::Membership;

static MANAGER: ServerCell<Option<FilterManager>> = ServerCell::new(None);

pub const JOB: Job = Job {
    has_work: || MANAGER.borrow().as_ref().is_some_and(FilterManager::has_work),
    work: |context, slice| with(|manager| manager.work(context, slice)),
};

#[inline]
pub fn check(context: &Context, link_key: &[u8]) -> Membership {
    MANAGER
        .borrow()
        .as_ref()
        .map_or(Membership::Unknown, |manager| manager.check(context, link_key))
        .counted()
}

/// Prefetches the memory that [`check`] will read, while the server makes its own checks.
#[inline]
pub fn prefetch(link_key: &[u8]) {
    MANAGER.borrow().iter().for_each(|manager| manager.prefetch(link_key));
}

pub fn load(context: &Context) {
    MANAGER.replace(Some(FilterManager::new(context)));
}

pub fn on_server_event<L: EventListener>(context: &Context, event: ServerEvent) {
    with(|manager| manager.on_server_event::<L>(context, event));
}

#[inline]
pub fn on_new_key(name: &[u8]) {
    #[cfg(feature = "faults")]
    if fault::swallows_event() {
        return;
    }
    with(|manager| manager.on_new_key(name));
}

/// Throws the Bloom filter away, so that a new one is built.
pub fn invalidate() {
    with(FilterManager::discard);
}

pub fn report(context: &Context, section: &InfoSection) {
    membership::report(section);
    if let Some(manager) = &*MANAGER.borrow() {
        manager.report(section, context.total_keys());
    }
}

#[inline]
fn with(action: impl FnOnce(&mut FilterManager)) {
    MANAGER.borrow_mut().as_mut().map(action);
}
