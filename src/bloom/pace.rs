//! How much of the server's time background work may take.

use std::time::{Duration, Instant};

use crate::redis::{Listener, Waker};

/// The longest that clients wait for it, give or take one step.
const SLICE: Duration = Duration::from_micros(250);

/// Between two ticks it gets a quarter of the time, like the server's own expiry cycle.
const TICK_SHARE: u32 = 4;
const LONGEST_TICK: Duration = Duration::from_secs(1);

pub struct Pace {
    waker: Option<Waker>,
    last_tick: Instant,
    allowance: Duration,
    pub longest_slice: Duration,
}

impl Pace {
    pub fn new() -> Self {
        Self {
            waker: None,
            last_tick: Instant::now(),
            allowance: Duration::ZERO,
            longest_slice: Duration::ZERO,
        }
    }

    /// Renews the time allowance. If there is work, every turn of the event loop then runs a slice.
    pub fn tick<L: Listener>(&mut self, has_work: bool) {
        let now = Instant::now();
        self.allowance =
            (now - std::mem::replace(&mut self.last_tick, now)).min(LONGEST_TICK) / TICK_SHARE;
        self.resume::<L>(has_work);
    }

    pub fn resume<L: Listener>(&mut self, has_work: bool) {
        let wants_turns = has_work && !self.allowance.is_zero();
        self.waker = if wants_turns { self.waker.take().or_else(Waker::start::<L>) } else { None };
    }

    pub fn pause(&mut self) {
        self.waker = None;
    }

    pub fn start_slice(&self) -> Slice {
        Slice(Instant::now())
    }

    pub fn end_slice(&mut self, slice: Slice, has_work: bool) {
        let spent = slice.0.elapsed();
        self.longest_slice = self.longest_slice.max(spent);
        self.allowance = self.allowance.saturating_sub(spent);
        if !has_work || self.allowance.is_zero() {
            self.pause();
        }
    }
}

pub struct Slice(Instant);

impl Slice {
    pub fn is_over(&self) -> bool {
        self.0.elapsed() >= SLICE
    }
}
