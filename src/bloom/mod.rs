//! The Bloom filter over the link keys of all databases.
//!
//! It never gives a false negative, by four rules:
//! - Keys are only added, and the server announces every arrival.
//! - A Bloom filter is filled from a whole ledger, or by a complete scan, and meanwhile it too hears
//!   of every arrival.
//! - A ledger is whole once it has heard of every arrival since the keyspace was empty, or since the
//!   start of a complete scan.
//! - In a cluster it answers only for the slots that such a scan is proven to have read whole.

mod answer;
mod build;
#[cfg(feature = "faults")]
pub mod fault;
mod ledger;
mod retired;
mod upkeep;
mod view;

use crate::host::background::Job;
use crate::redis::{Context, InfoSection, Listener, ServerCell, ServerEvent};
use answer::Answer;
use upkeep::Upkeep;

static UPKEEP: ServerCell<Option<Upkeep>> = ServerCell::new(None);

pub const JOB: Job = Job {
    has_work: || UPKEEP.borrow().as_ref().is_some_and(Upkeep::has_work),
    work: |context, slice| with(|upkeep| upkeep.work(context, slice)),
};

#[inline]
pub fn ask(context: &Context, link_key: &[u8]) -> Answer {
    UPKEEP
        .borrow()
        .as_ref()
        .map_or(Answer::Unknown, |upkeep| upkeep.ask(context, link_key))
        .counted()
}

/// Prefetches the memory that [`ask`] will read, while the server makes its own checks.
#[inline]
pub fn expect_question(link_key: &[u8]) {
    UPKEEP.borrow().iter().for_each(|upkeep| upkeep.prefetch(link_key));
}

pub fn load(context: &Context) {
    UPKEEP.replace(Some(Upkeep::new(context)));
}

pub fn on_server_event<L: Listener>(context: &Context, event: ServerEvent) {
    with(|upkeep| upkeep.on_server_event::<L>(context, event));
}

#[inline]
pub fn on_new_key(name: &[u8]) {
    #[cfg(feature = "faults")]
    if fault::swallows_event() {
        return;
    }
    with(|upkeep| upkeep.on_new_key(name));
}

/// Throws the Bloom filter away, so that a new one is built.
pub fn distrust() {
    with(Upkeep::discard);
}

pub fn report(context: &Context, section: &InfoSection) {
    answer::report(section);
    if let Some(upkeep) = &*UPKEEP.borrow() {
        upkeep.report(section, context.total_keys());
    }
}

#[inline]
fn with(action: impl FnOnce(&mut Upkeep)) {
    UPKEEP.borrow_mut().as_mut().map(action);
}
