//! Runs background jobs in short slices between the server's turns, within a share of its time.

use std::time::{Duration, Instant};

use super::clock;
use crate::redis::{Context, EventListener, ServerCell, ServerEvent, Waker};

/// The longest that clients wait for it, give or take one step.
const SLICE: Duration = Duration::from_micros(250);

/// Between two ticks all jobs together get a quarter of the time, like the server's own expiry
/// cycle.
const TICK_SHARE: u32 = 4;
const LONGEST_TICK: Duration = Duration::from_secs(1);

static SCHEDULER: ServerCell<Option<Scheduler>> = ServerCell::new(None);

pub struct Job {
    pub has_work: fn() -> bool,
    /// Takes short steps until the slice is over or nothing is left.
    pub work: fn(&Context, &TimeSlice),
}

pub struct TimeSlice(Instant);

impl TimeSlice {
    pub fn start() -> Self {
        Self(clock::now())
    }

    pub fn is_over(&self) -> bool {
        self.length() >= SLICE
    }

    pub fn length(&self) -> Duration {
        clock::now() - self.0
    }
}

struct Scheduler {
    /// While there is one, every turn of the event loop runs a slice.
    waker: Option<Waker>,
    last_tick: Instant,
    budget: Duration,
    /// A replica runs its event loop in the middle of a flush, when a scan would read freed keys.
    is_flushing: bool,
}

/// Call this after the jobs themselves have been notified of the event.
pub fn on_server_event<L: EventListener>(context: &Context, event: ServerEvent, jobs: &[Job]) {
    with_scheduler(|scheduler| {
        match event {
            ServerEvent::Tick => {
                let now = clock::now();
                scheduler.budget = (now - scheduler.last_tick).min(LONGEST_TICK) / TICK_SHARE;
                scheduler.last_tick = now;
                scheduler.is_flushing = false;
            }
            ServerEvent::FlushStarted => scheduler.is_flushing = true,
            ServerEvent::Flushed(_) => scheduler.is_flushing = false,
            _ => {}
        }
        let waker = scheduler.waker.take();
        scheduler.waker =
            scheduler.wants_turns(jobs).then(|| waker.or_else(Waker::start::<L>)).flatten();
    });
    // Without a free file descriptor there is no waker, and only these slices run.
    if event == ServerEvent::Tick {
        run_slice(context, jobs);
    }
}

/// The server also turns its event loop inside a script or a module's command that takes very long.
/// A cluster node would then look for every key in that command's slot.
pub fn on_event_loop_turn(context: &Context, jobs: &[Job]) {
    let has_stopped_ticking = with_scheduler(|it| clock::now() - it.last_tick > 2 * LONGEST_TICK);
    if context.in_transaction_or_script() || has_stopped_ticking {
        with_scheduler(|scheduler| scheduler.waker = None);
    } else {
        run_slice(context, jobs);
    }
}

/// Gives one slice to the first of `jobs` that has work.
pub fn run_slice(context: &Context, jobs: &[Job]) {
    let slice = TimeSlice::start();
    if let Some(job) = jobs.iter().find(|job| (job.has_work)())
        && with_scheduler(|scheduler| !scheduler.is_flushing)
    {
        (job.work)(context, &slice);
    }
    with_scheduler(|scheduler| {
        scheduler.budget = scheduler.budget.saturating_sub(slice.length());
        if !scheduler.wants_turns(jobs) {
            scheduler.waker = None;
        }
    });
}

impl Scheduler {
    fn wants_turns(&self, jobs: &[Job]) -> bool {
        !self.is_flushing && !self.budget.is_zero() && jobs.iter().any(|job| (job.has_work)())
    }
}

fn with_scheduler<T>(action: impl FnOnce(&mut Scheduler) -> T) -> T {
    let new = || Scheduler {
        waker: None,
        last_tick: clock::now(),
        budget: Duration::ZERO,
        is_flushing: false,
    };
    action(SCHEDULER.borrow_mut().get_or_insert_with(new))
}
