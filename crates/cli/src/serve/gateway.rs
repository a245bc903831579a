//! The state that answering a request needs.

use std::sync::Arc;

use super::agent::Agents;
use super::clicks::Clicks;
use super::shared::Shared;
use crate::connection::{RedisFailure, Throttle, Upstream};

/// One thread's view of the gateway.
pub struct Gateway {
    pub shared: Arc<Shared>,
    pub upstream: Upstream,
    pub agents: Agents,
    pub clicks: Option<Clicks>,
    complaints: Throttle,
}

impl Gateway {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self {
            upstream: Upstream::new(&shared.server, shared.args.redis_timeout),
            agents: Agents::new(),
            clicks: Clicks::start(&shared),
            complaints: Throttle::for_log(),
            shared,
        }
    }

    /// Counts a failure, and logs it now and then.
    pub fn complain(&self, effect: &str, failure: &RedisFailure) {
        self.shared.metrics.redis_errors.inc();
        if self.complaints.is_due() {
            tracing::error!("{effect}: Redis at {}: {failure}", self.shared.server);
        }
    }
}
