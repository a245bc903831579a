//! Breaks the upkeep for `SHORTEN.FAULT`. It is only in builds with the `faults` feature.

use crate::redis::ServerCell;

#[derive(Clone, Copy)]
pub enum UpkeepFault {
    PanicsOnce,
    HearsNothing,
}

pub static FAULT: ServerCell<Option<UpkeepFault>> = ServerCell::new(None);

pub(super) fn swallows_event() -> bool {
    let fault = *FAULT.borrow();
    if let Some(UpkeepFault::PanicsOnce) = fault {
        FAULT.take();
        panic!("SHORTEN.FAULT asked for it");
    }
    fault.is_some()
}
