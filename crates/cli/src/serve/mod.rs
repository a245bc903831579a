//! `shorten-cli serve`: the redirect gateway.

mod address;
mod location;
mod metrics;
mod pages;
mod resolve;
mod routes;
mod upstream;
mod visitor;
mod worker;

use std::future::pending;
use std::io;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread::available_parallelism;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hyper::StatusCode;
use hyper::header::HeaderName;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};

use crate::connection::Server;
use crate::links::namespace::Namespaces;
use crate::text::output::Output;
use crate::text::terminal::report;
use metrics::Metrics;
use upstream::Upstream;
use worker::{Accepted, Port, Worker};

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,

    /// Serve /metrics here and not on --listen
    #[arg(long, value_name = "ADDR")]
    metrics_listen: Option<String>,

    /// The status of a redirect
    #[arg(long, default_value = "302", value_parser = redirect_status())]
    status: StatusCode,

    /// Count nothing and only read, so that a replica will do
    #[arg(long)]
    no_count: bool,

    /// In a cluster, read from the replicas
    #[arg(long, requires = "no_count")]
    read_replicas: bool,

    /// Drop the visitor's query instead of adding it to the link's URL
    #[arg(long)]
    no_forward_query: bool,

    /// Add what follows /CODE/ to the path of the link's URL
    #[arg(long)]
    forward_path: bool,

    /// Try an unknown code again in lower case
    #[arg(long)]
    lowercase_fallback: bool,

    #[command(flatten)]
    namespaces: Namespaces,

    /// The header in which your proxy names the visitor's country, such as CF-IPCountry
    #[arg(long, value_name = "NAME")]
    country_header: Option<HeaderName>,

    /// The header in which your proxy names the visitor's address, such as X-Forwarded-For
    #[arg(long, value_name = "NAME")]
    client_ip_header: Option<HeaderName>,

    /// How long to wait for Redis before answering 503
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    redis_timeout: Duration,

    /// How long a client may stay idle or take to send a request
    #[arg(long, value_name = "SECONDS", default_value = "75", value_parser = seconds)]
    client_timeout: Duration,

    /// Threads, each with one connection to Redis [default: half of the cores, at most 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    threads: Option<u8>,
}

/// What all threads share.
struct Shared {
    args: Args,
    server: Server,
    metrics: Metrics,
}

pub async fn run(args: Args, mut server: Server) -> Result<()> {
    server.reads_from_replicas = args.read_replicas;
    match Upstream::new(&server, args.redis_timeout).check().await {
        Err(failure) if failure.is_misconfiguration() => {
            return Err(failure).with_context(|| format!("cannot use Redis at {server}"));
        }
        Err(failure) => report(format_args!("Waiting for Redis at {server}: {failure}")),
        Ok(()) => {}
    }

    let links = bind(&args.listen).await?;
    let mut banner = format!("Listening on http://{}\n", links.local_addr()?);
    let mut monitoring = None;
    if let Some(address) = &args.metrics_listen {
        let listener = bind(address).await?;
        banner += &format!("Metrics on http://{}/metrics\n", listener.local_addr()?);
        monitoring = Some(listener);
    }

    // Few busy connections make longer pipelines than many, which spares Redis's one thread.
    let cores = available_parallelism().map_or(1, NonZeroUsize::get);
    let threads = args.threads.map_or((cores / 2).clamp(1, 8), usize::from);
    let metrics = Metrics::new()?;
    let shared = Arc::new(Shared { args, server, metrics });
    let workers = (0..threads).map(|_| Worker::spawn(shared.clone()));
    let workers: Vec<Worker> = workers.collect::<io::Result<_>>()?;

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut output = Output::open(None)?;
    output.write(banner.as_bytes())?;
    output.finish()?;

    for worker in workers.iter().cycle() {
        let (port, accepted) = tokio::select! {
            accepted = links.accept() => (Port::Links, accepted),
            accepted = accept_if_bound(monitoring.as_ref()) => (Port::Monitoring, accepted),
            _ = terminate.recv() => break,
            _ = interrupt.recv() => break,
        };
        match accepted.and_then(|(stream, peer)| Ok((stream.into_std()?, peer.ip()))) {
            Ok((stream, peer)) => worker.take(Accepted { stream, peer, port }),
            Err(error) => {
                // Most likely out of file descriptors, which only time can cure.
                report(format_args!("Cannot accept a connection: {error}"));
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop((links, monitoring));
    Worker::stop_all(workers);
    Ok(())
}

async fn bind(address: &str) -> Result<TcpListener> {
    let listener = TcpListener::bind(address).await;
    listener.with_context(|| format!("cannot listen on {address} (HOST:PORT)"))
}

async fn accept_if_bound(listener: Option<&TcpListener>) -> io::Result<(TcpStream, SocketAddr)> {
    match listener {
        Some(listener) => listener.accept().await,
        None => pending().await,
    }
}

fn redirect_status() -> impl TypedValueParser<Value = StatusCode> {
    PossibleValuesParser::new(["301", "302", "307", "308"]).try_map(|status| status.parse())
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok();
    let seconds = seconds.filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds from 0.001 to 86400")
}
