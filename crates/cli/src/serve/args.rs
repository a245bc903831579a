//! The flags of `shorten-cli serve`.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hyper::StatusCode;
use hyper::header::HeaderName;

use crate::links::namespace::Namespaces;

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub(super) listen: String,

    /// Serve /metrics here and not on --listen
    #[arg(long, value_name = "ADDR")]
    pub(super) metrics_listen: Option<String>,

    /// The status of a redirect
    #[arg(long, default_value = "302", value_parser = redirect_status())]
    pub(super) status: StatusCode,

    /// Count nothing and only read, so that a replica will do
    #[arg(long)]
    pub(super) no_count: bool,

    /// In a cluster, read from the replicas
    #[arg(long, requires = "no_count")]
    pub(super) read_replicas: bool,

    /// Drop the visitor's query instead of adding it to the link's URL
    #[arg(long)]
    pub(super) no_forward_query: bool,

    /// Add what follows /CODE/ to the path of the link's URL
    #[arg(long)]
    pub(super) forward_path: bool,

    /// Try an unknown code again in lower case
    #[arg(long)]
    pub(super) lowercase_fallback: bool,

    #[command(flatten)]
    pub(super) namespaces: Namespaces,

    /// The header in which your proxy names the visitor's country, such as CF-IPCountry
    #[arg(long, value_name = "NAME")]
    pub(super) country_header: Option<HeaderName>,

    /// The header in which your proxy names the visitor's address, such as X-Forwarded-For
    #[arg(long, value_name = "NAME")]
    pub(super) client_ip_header: Option<HeaderName>,

    /// How long to wait for Redis before answering 503
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    pub(super) redis_timeout: Duration,

    /// How long a client may stay idle or take to send a request
    #[arg(long, value_name = "SECONDS", default_value = "75", value_parser = seconds)]
    pub(super) client_timeout: Duration,

    /// Threads, each with one connection to Redis [default: half of the cores, at most 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub(super) threads: Option<u8>,
}

fn redirect_status() -> impl TypedValueParser<Value = StatusCode> {
    PossibleValuesParser::new(["301", "302", "307", "308"]).try_map(|status| status.parse())
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok();
    let seconds = seconds.filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds from 0.001 to 86400")
}
