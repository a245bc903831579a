//! The state that answering a request needs.

use std::sync::Arc;

use super::agent::UserAgentCache;
use super::clicks::ClickStream;
use super::shared::SharedState;
use crate::connection::{RedisFailure, Throttle, Upstream};

/// One thread's view of the gateway.
pub struct Gateway {
    pub shared: Arc<SharedState>,
    pub upstream: Upstream,
    pub agents: UserAgentCache,
    pub clicks: Option<ClickStream>,
    log_throttle: Throttle,
}

impl Gateway {
    pub fn new(shared: Arc<SharedState>) -> Self {
        Self {
            upstream: Upstream::new(&shared.connector, shared.args.redis_timeout),
            agents: UserAgentCache::new(),
            clicks: ClickStream::start(&shared),
            log_throttle: Throttle::for_log(),
            shared,
        }
    }

    /// Counts a failure, and logs it now and then.
    pub fn log_failure(&self, effect: &str, failure: &RedisFailure) {
        self.shared.metrics.redis_errors.inc();
        if self.log_throttle.is_due() {
            tracing::error!("{effect}: Redis at {}: {failure}", self.shared.connector);
        }
    }
}
