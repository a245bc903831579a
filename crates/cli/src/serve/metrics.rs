//! What `/metrics` reports.

use std::sync::OnceLock;
use std::time::Duration;

use hyper::StatusCode;
use prometheus::{
    Histogram, HistogramOpts, IntCounter, IntCounterVec, Opts, Registry, Result, TextEncoder,
};

const LATENCY_BUCKETS: [f64; 9] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1.0, 5.0];

pub struct Metrics {
    registry: Registry,
    responses: IntCounterVec,
    /// Those of `responses`, by status. Looking a label up takes a lock.
    by_status: Vec<OnceLock<IntCounter>>,
    latency: Histogram,
    pub uncounted: IntCounter,
    pub redis_errors: IntCounter,
    pub clicks_written: IntCounter,
    pub clicks_lost: IntCounter,
}

impl Metrics {
    pub fn new() -> Result<Self> {
        let registry = Registry::new_custom(Some("shorten_gateway".into()), None)?;
        let responses = Opts::new("responses_total", "Answers to requests for links.");
        let responses = IntCounterVec::new(responses, &["status"])?;
        let latency = HistogramOpts::new("response_seconds", "Time taken by those answers.");
        let latency = Histogram::with_opts(latency.buckets(LATENCY_BUCKETS.into()))?;
        registry.register(Box::new(responses.clone()))?;
        registry.register(Box::new(latency.clone()))?;
        let counter = |name, help| {
            let counter = IntCounter::new(name, help)?;
            registry.register(Box::new(counter.clone())).map(|()| counter)
        };
        Ok(Self {
            uncounted: counter(
                "uncounted_total",
                "Visits that were redirected although Redis refused to count them.",
            )?,
            redis_errors: counter("redis_errors_total", "Requests that met an error from Redis.")?,
            clicks_written: counter("clicks_written_total", "Entries added to the click stream.")?,
            clicks_lost: counter(
                "clicks_lost_total",
                "Counted visits that the click stream did not confirm.",
            )?,
            registry,
            responses,
            by_status: vec![OnceLock::new(); 1000],
            latency,
        })
    }

    pub fn record(&self, status: StatusCode, took: Duration) {
        let counter = || self.responses.with_label_values(&[status.as_str()]);
        self.by_status[usize::from(status.as_u16())].get_or_init(counter).inc();
        self.latency.observe(took.as_secs_f64());
    }

    pub fn render(&self) -> Result<String> {
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}
