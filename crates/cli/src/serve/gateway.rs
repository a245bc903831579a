//! The state that answering a request needs.

use std::sync::Arc;

use hyper::http::request::Parts as Request;

use super::agent::UserAgentCache;
use super::clicks::ClickStream;
use super::pages::{Refusal, Response};
use super::shared::SharedState;
use crate::connection::{QueryResult, RedisFailure, Throttle, Upstream};

/// One thread's view of the gateway.
pub struct Gateway {
    pub shared: Arc<SharedState>,
    pub upstream: Upstream,
    pub agents: UserAgentCache,
    pub clicks: Option<ClickStream>,
    log_throttle: Throttle,
    /// Anyone can cause these lines, so they must not crowd out the others.
    site_log_throttle: Throttle,
}

impl Gateway {
    pub fn new(shared: Arc<SharedState>) -> Self {
        Self {
            upstream: Upstream::new(&shared.connector, shared.args.redis_timeout),
            agents: UserAgentCache::new(),
            clicks: ClickStream::start(&shared),
            log_throttle: Throttle::for_log(),
            site_log_throttle: Throttle::for_log(),
            shared,
        }
    }

    pub fn refuse(&self, request: &Request, refusal: Refusal) -> Response {
        self.shared.html.refusal(refusal, request)
    }

    pub fn or_unavailable(&self, request: &Request, answer: QueryResult<Response>) -> Response {
        answer.unwrap_or_else(|failure| {
            self.log_failure("Answering 503", &failure);
            self.refuse(request, Refusal::Unavailable)
        })
    }

    /// Counts a failure, and logs it now and then.
    pub fn log_failure(&self, effect: &str, failure: &RedisFailure) {
        self.shared.metrics.redis_errors.inc();
        if self.log_throttle.is_due() {
            tracing::error!("{effect}: Redis at {}: {failure}", self.shared.connector);
        }
    }

    /// `obstacle` is the module's word for the cause.
    pub fn log_obstacle(&self, obstacle: &[u8]) {
        if self.log_throttle.is_due() {
            let obstacle = obstacle.escape_ascii();
            tracing::warn!("Cannot count visits: Redis at {}: {obstacle}", self.shared.connector);
        }
    }

    pub fn log_unknown_site(&self, host: &str) {
        if self.site_log_throttle.is_due() {
            tracing::warn!(
                "Answering 404: no base-url is at {host:.300}{}/. If links are served there, make \
                 your proxy pass on the Host header, or add a base-url, --domain or --ns.",
                self.shared.args.path_prefix
            );
        }
    }
}
