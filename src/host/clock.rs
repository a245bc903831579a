//! The clock that limits background work and scans. With the `faults` feature, tests can set its
//! pace.

use std::time::Instant;

#[inline]
pub fn now() -> Instant {
    #[cfg(feature = "faults")]
    if let Some((time, step)) = &mut *fake::CLOCK.borrow_mut() {
        *time += *step;
        return *time;
    }
    Instant::now()
}

#[cfg(feature = "faults")]
pub mod fake {
    use std::time::{Duration, Instant};

    use crate::redis::ServerCell;

    pub(super) static CLOCK: ServerCell<Option<(Instant, Duration)>> = ServerCell::new(None);

    /// From now on, each reading is `step` later than the one before. `None` is the real clock.
    pub fn set_step(step: Option<Duration>) {
        let now = super::now();
        CLOCK.replace(step.map(|step| (now, step)));
    }
}
