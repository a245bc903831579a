//! The flags of `shorten-cli serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{
    BoolishValueParser, NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser,
};
use hyper::StatusCode;
use hyper::header::{HeaderName, HeaderValue};
use shorten_core::click::{self, Forwarded};

use crate::admin;
use crate::connection::Connector;
use crate::http::Proxies;
use crate::links::namespace::Namespaces;

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub(super) listen: String,

    /// Serve /metrics here, which should be a private address
    #[arg(long, value_name = "ADDR")]
    pub(super) metrics_listen: Option<String>,

    /// Print a line for each request, without its code, query or destination
    #[arg(long)]
    pub(super) access_log: bool,

    /// The status of a redirect
    #[arg(long, default_value = "302", value_parser = redirect_status())]
    pub(super) status: StatusCode,

    /// Show a button for a link with a visit limit, so that no scanner or preview spends a visit
    #[arg(long, value_name = "yes|no", default_value = "yes", default_missing_value = "yes")]
    #[arg(num_args = 0..=1, action = clap::ArgAction::Set, value_parser = BoolishValueParser::new())]
    #[arg(hide_possible_values = true)]
    pub(super) confirm: bool,

    /// Serve the links under this path, such as /s
    #[arg(long, value_name = "PATH", default_value = "/", value_parser = path_prefix)]
    pub(super) path_prefix: String,

    /// Redirect / here
    #[arg(long, value_name = "URL", value_parser = web_address)]
    pub(super) root_url: Option<HeaderValue>,

    /// Redirect here instead of answering 404
    #[arg(long, value_name = "URL", value_parser = web_address)]
    pub(super) not_found_url: Option<HeaderValue>,

    /// A folder with your own pages for browsers: 404.html, 410.html, confirm.html and so on
    #[arg(long, value_name = "DIR")]
    pub(super) pages: Option<PathBuf>,

    /// Count nothing and only read, so that a replica will do
    #[arg(long)]
    pub(super) no_count: bool,

    /// In a cluster, read from the replicas
    #[arg(long, requires = "no_count")]
    pub(super) read_replicas: bool,

    /// Drop the visitor's query instead of adding it to the link's URL
    #[arg(long)]
    pub(super) no_forward_query: bool,

    /// Let a visitor's query parameter replace the link's own of that name, instead of dropping it
    #[arg(long, conflicts_with = "no_forward_query")]
    pub(super) override_query: bool,

    /// Add what follows /CODE/ to the path of the link's URL
    #[arg(long)]
    pub(super) forward_path: bool,

    /// Try an unknown code again in lower case
    #[arg(long)]
    pub(super) lowercase_fallback: bool,

    /// Try an unknown code of 8 or more characters again as base32: O as 0, and I and L as 1
    #[arg(long)]
    pub(super) base32_fallback: bool,

    /// Add an entry to this stream for each counted visit
    #[arg(long, value_name = "KEY", conflicts_with = "no_count", value_parser = NonEmptyStringValueParser::new())]
    pub(super) click_stream: Option<String>,

    /// About how many entries the click stream keeps
    #[arg(long, value_name = "N", default_value_t = 100_000, requires = "click_stream")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) click_stream_length: u32,

    #[command(flatten)]
    pub(super) namespaces: Namespaces,

    /// The header in which your proxy names the visitor's country, such as CF-IPCountry
    #[arg(long, value_name = "NAME")]
    pub(super) country_header: Option<HeaderName>,

    #[command(flatten)]
    pub(super) proxies: Proxies,

    /// How long to wait for Redis before answering 503
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    pub(super) redis_timeout: Duration,

    /// How long a client may stay idle, or take to send a request or to read an answer
    #[arg(long, value_name = "SECONDS", default_value = "75", value_parser = seconds)]
    pub(super) client_timeout: Duration,

    /// The most connections that --listen holds [default: 1024, or what ulimit -n allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub(super) max_connections: Option<u32>,

    /// Threads, each with one connection to Redis [default: half of the cores, at most 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub(super) threads: Option<u8>,

    #[command(flatten)]
    pub(super) admin: admin::AdminArgs,
}

impl Args {
    /// `listener` and `gateway` are the addresses that the two servers have got.
    pub(super) fn admin_setup(
        &self,
        connector: &Connector,
        listener: SocketAddr,
        gateway: SocketAddr,
    ) -> anyhow::Result<admin::AdminConfig> {
        Ok(admin::AdminConfig {
            connector: connector.clone(),
            redis_timeout: self.redis_timeout,
            proxies: self.proxies.clone(),
            is_open: self.admin.is_open_at(listener)?,
            gateway: admin::GatewaySetup {
                address: (!gateway.ip().is_unspecified()).then(|| gateway.to_string()),
                path_prefix: self.path_prefix.clone(),
                namespaces: self.namespaces.clone(),
                forwards_path: self.forward_path,
                tries_lowercase: self.lowercase_fallback,
                tries_base32: self.base32_fallback,
            },
        })
    }
}

fn redirect_status() -> impl TypedValueParser<Value = StatusCode> {
    PossibleValuesParser::new(["301", "302", "307", "308"]).try_map(|status| status.parse())
}

/// Empty, or with a slash at its start and none at its end.
fn path_prefix(text: &str) -> Result<String, &'static str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    let segments = text.split('/').filter(|segment| !segment.is_empty());
    segments
        .map(|segment| {
            if segment.bytes().all(is_plain) && !matches!(segment, "." | "..") {
                Ok(format!("/{segment}"))
            } else {
                Err("give a path such as /s, of ASCII letters, digits, '-', '.', '_' and '~'")
            }
        })
        .collect()
}

fn web_address(text: &str) -> Result<HeaderValue, &'static str> {
    let is_web = url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    let location = click::location(text.as_bytes(), Forwarded::default()).filter(|_| is_web);
    location
        .and_then(|it| it.try_into().ok())
        .ok_or("give a whole URL that starts with http:// or https://")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok();
    let seconds = seconds.filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds from 0.001 to 86400")
}
