//! The Bloom filter over the link keys of all databases.
//!
//! It never gives a false negative, by four rules:
//! - Keys are only added, and the server announces every arrival except those of a load.
//! - A load throws the Bloom filter away. Until there is a new one, every question gets "unknown".
//! - A new Bloom filter is used only after a complete scan, during which it too hears of every
//!   arrival.
//! - In a cluster it answers only for the slots that this scan is proven to have read whole.

mod answer;
mod build;
mod census;
#[cfg(feature = "faults")]
pub mod fault;
mod need;
mod upkeep;
mod view;

use crate::host::background::Job;
use crate::redis::{self, Context, InfoSection, KeyEvent, Listener, ServerCell, ServerEvent};
use answer::Answer;
use upkeep::Upkeep;

static UPKEEP: ServerCell<Option<Upkeep>> = ServerCell::new(None);

pub const JOB: Job = Job {
    has_work: || UPKEEP.borrow().as_ref().is_some_and(Upkeep::has_work),
    work: |context, slice| with(|upkeep| upkeep.work(context, slice)),
};

#[inline]
pub fn ask(context: &Context, link_key: &[u8]) -> Answer {
    let upkeep = UPKEEP.borrow();
    let view = upkeep.as_ref().and_then(Upkeep::view);
    view.map_or(Answer::Unknown, |view| view.ask(context, link_key)).counted()
}

/// Prefetches the memory that [`ask`] will read, while the server makes its own checks.
#[inline]
pub fn expect_question(link_key: &[u8]) {
    if let Some(view) = UPKEEP.borrow().as_ref().and_then(Upkeep::view) {
        view.filter.foresee(link_key, redis::prefetch);
    }
}

pub fn load(context: &Context) {
    UPKEEP.replace(Some(Upkeep::new(context)));
}

pub fn on_server_event<L: Listener>(context: &Context, event: ServerEvent) {
    with(|upkeep| upkeep.on_server_event::<L>(context, event));
}

#[inline]
pub fn on_key_event(context: &Context, name: &[u8], event: KeyEvent) {
    #[cfg(feature = "faults")]
    if fault::swallows_event() {
        return;
    }
    with(|upkeep| upkeep.on_key_event(context, name, event));
}

/// Throws the Bloom filter away, so that a new one is built.
pub fn distrust() {
    with(Upkeep::discard);
}

pub fn report(section: &InfoSection) {
    answer::report(section);
    if let Some(upkeep) = &*UPKEEP.borrow() {
        upkeep.report(section);
    }
}

#[inline]
fn with(action: impl FnOnce(&mut Upkeep)) {
    UPKEEP.borrow_mut().as_mut().map(action);
}
