//! The state that answering a request needs.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::args::Args;
use super::metrics::Metrics;
use super::upstream::Upstream;
use super::visitor::Visitors;
use crate::connection::{RedisFailure, Server};
use crate::text::terminal::report;

const COMPLAINT_INTERVAL: Duration = Duration::from_secs(10);

/// What all threads share.
pub struct Shared {
    pub args: Args,
    pub server: Server,
    pub metrics: Metrics,
}

/// One thread's view of the gateway.
pub struct Gateway {
    pub shared: Arc<Shared>,
    pub upstream: Upstream,
    pub visitors: Visitors,
    last_complaint: Cell<Option<Instant>>,
}

impl Gateway {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self {
            upstream: Upstream::new(&shared.server, shared.args.redis_timeout),
            visitors: Visitors::new(),
            last_complaint: Cell::default(),
            shared,
        }
    }

    /// Records a failure, without letting an outage flood the log.
    pub fn complain(&self, effect: &str, failure: &RedisFailure) {
        self.shared.metrics.redis_errors.inc();
        let last = self.last_complaint.get();
        if last.is_none_or(|last| last.elapsed() > COMPLAINT_INTERVAL) {
            self.last_complaint.set(Some(Instant::now()));
            report(format_args!("{effect}: Redis at {}: {failure}", self.shared.server));
        }
    }
}
