//! When a survey runs.

use std::time::{Duration, Instant};

use shorten_core::index::ScanState;

use super::survey::Survey;
use crate::host::clock;
use crate::redis::{Context, Counter};

/// After a refused create, the next survey waits this long for each key that the last one read.
const REST_PER_KEY: Duration = Duration::from_micros(10);
const LEAST_REST: Duration = Duration::from_millis(100);
/// While nothing is refused, the rest is this many times as long.
const QUIET_FACTOR: u32 = 10;
/// For this long, a survey starts again for each new index, so that one serves them all.
const TIME_TO_JOIN: Duration = Duration::from_millis(500);

/// Those that have ended.
pub static SCANS: Counter = Counter::new();

#[derive(Default)]
pub struct Schedule {
    pub survey: Option<Survey>,
    /// The number of the latest one to end.
    pub finished: u64,
    /// The number of the latest one that someone waits for.
    awaited: u64,
    /// When that wait began, and with which survey.
    wait_start: Option<(Instant, u64)>,
    /// When the last one ended, and how long to wait after it.
    rest: Option<(Instant, Duration)>,
    pub has_refused: bool,
    pub longest_slice: Duration,
}

impl Schedule {
    pub fn start_if_due(&mut self, context: &Context, scan: &mut ScanState) {
        let factor = if self.has_refused { 1 } else { QUIET_FACTOR };
        let has_rested =
            || self.rest.is_none_or(|(since, rest)| clock::now() - since >= rest * factor);
        if self.survey.is_none() && (!scan.is_counted || self.awaited > scan.number || has_rested())
        {
            self.start(context, scan);
        }
    }

    /// Returns the number of a survey that will read every key from now on.
    pub fn request(&mut self, context: &Context, scan: &mut ScanState) -> u64 {
        let now = clock::now();
        let wait_start =
            self.wait_start.filter(|_| self.survey.is_some() && self.awaited >= scan.number);
        match wait_start {
            Some((since, _)) if now - since > TIME_TO_JOIN => self.awaited = scan.number + 1,
            _ => {
                self.start(context, scan);
                self.awaited = scan.number;
                self.wait_start = Some((wait_start.map_or(now, |it| it.0), scan.number));
            }
        }
        self.awaited
    }

    /// How much of the wait for the survey `number` is over, in percent.
    pub fn percent_done(&self, number: u64, scan: ScanState) -> u8 {
        let first = self.wait_start.map_or(scan.number, |(_, first)| first);
        let done =
            (scan.number - first) as f64 + self.survey.as_ref().map_or(0.0, Survey::progress);
        (100.0 * done / (number.max(scan.number) - first + 1) as f64) as u8
    }

    pub fn on_survey_end(&mut self, context: &Context, scan: &mut ScanState) {
        SCANS.add_one();
        self.assume_surveyed_up_to(scan.number);
        self.start_if_due(context, scan);
    }

    /// For a keyspace that is known to be empty.
    pub fn assume_surveyed(&mut self, scan: &mut ScanState) {
        scan.number = scan.number.max(self.awaited);
        self.assume_surveyed_up_to(scan.number);
    }

    fn assume_surveyed_up_to(&mut self, number: u64) {
        let keys = self.survey.take().map_or(0, |survey| survey.keys_read);
        self.finished = number;
        self.rest = Some((clock::now(), REST_PER_KEY.mul_f64(keys as f64).max(LEAST_REST)));
    }

    fn start(&mut self, context: &Context, scan: &mut ScanState) {
        scan.number += 1;
        self.survey = Some(Survey::new(context));
        self.has_refused = false;
    }
}
