//! Runs background jobs in short slices between the server's turns, within a share of its time.

use std::time::{Duration, Instant};

use super::clock;
use crate::redis::{Context, Listener, ServerCell, ServerEvent, Waker};

/// The longest that clients wait for it, give or take one step.
const SLICE: Duration = Duration::from_micros(250);

/// Between two ticks all jobs together get a quarter of the time, like the server's own expiry
/// cycle.
const TICK_SHARE: u32 = 4;
const LONGEST_TICK: Duration = Duration::from_secs(1);

static PACE: ServerCell<Option<Pace>> = ServerCell::new(None);

pub struct Job {
    pub has_work: fn() -> bool,
    /// Takes short steps until the slice is over or nothing is left.
    pub work: fn(&Context, &Slice),
}

pub struct Slice(Instant);

impl Slice {
    pub fn is_over(&self) -> bool {
        self.length() >= SLICE
    }

    pub fn length(&self) -> Duration {
        clock::now() - self.0
    }
}

struct Pace {
    /// While there is one, every turn of the event loop runs a slice.
    waker: Option<Waker>,
    last_tick: Instant,
    allowance: Duration,
    /// A replica runs its event loop in the middle of a flush, when a scan would read freed keys.
    is_flushing: bool,
}

/// Call this after the jobs themselves have heard of the event.
pub fn on_server_event<L: Listener>(context: &Context, event: ServerEvent, jobs: &[Job]) {
    with_pace(|pace| {
        match event {
            ServerEvent::Tick => {
                let now = clock::now();
                pace.allowance = (now - pace.last_tick).min(LONGEST_TICK) / TICK_SHARE;
                pace.last_tick = now;
                pace.is_flushing = false;
            }
            ServerEvent::FlushStarted => pace.is_flushing = true,
            ServerEvent::Flushed(_) => pace.is_flushing = false,
            _ => {}
        }
        let waker = pace.waker.take();
        pace.waker = pace.wants_turns(jobs).then(|| waker.or_else(Waker::start::<L>)).flatten();
    });
    // Without a free file descriptor there is no waker, and only these slices run.
    if event == ServerEvent::Tick {
        run_slice(context, jobs);
    }
}

/// Gives one slice to the first of `jobs` that has work.
pub fn run_slice(context: &Context, jobs: &[Job]) {
    let slice = Slice(clock::now());
    if let Some(job) = jobs.iter().find(|job| (job.has_work)())
        && with_pace(|pace| !pace.is_flushing)
    {
        (job.work)(context, &slice);
    }
    with_pace(|pace| {
        pace.allowance = pace.allowance.saturating_sub(slice.length());
        if !pace.wants_turns(jobs) {
            pace.waker = None;
        }
    });
}

impl Pace {
    fn wants_turns(&self, jobs: &[Job]) -> bool {
        !self.is_flushing && !self.allowance.is_zero() && jobs.iter().any(|job| (job.has_work)())
    }
}

fn with_pace<T>(action: impl FnOnce(&mut Pace) -> T) -> T {
    let new = || Pace {
        waker: None,
        last_tick: clock::now(),
        allowance: Duration::ZERO,
        is_flushing: false,
    };
    action(PACE.borrow_mut().get_or_insert_with(new))
}
