//! Breaks the Bloom filter for `SHORTEN.FAULT`. It is only in builds with the `faults` feature.

use crate::redis::ServerCell;

#[derive(Clone, Copy)]
pub enum BloomFault {
    PanicsOnce,
    IgnoresEvents,
}

pub static FAULT: ServerCell<Option<BloomFault>> = ServerCell::new(None);

pub(super) fn swallows_event() -> bool {
    let fault = *FAULT.borrow();
    if let Some(BloomFault::PanicsOnce) = fault {
        FAULT.take();
        panic!("SHORTEN.FAULT asked for it");
    }
    fault.is_some()
}
