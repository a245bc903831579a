//! `shorten-cli serve`: the redirect gateway.

mod address;
mod args;
mod gateway;
mod health;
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
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};

use crate::connection::Server;
use crate::text::output::Output;
use crate::text::terminal::report;
pub use args::Args;
use gateway::Shared;
use metrics::Metrics;
use routes::Port;
use upstream::Upstream;
use worker::{Accepted, Worker};

pub async fn run(args: Args, mut server: Server) -> Result<()> {
    server.reads_from_replicas = args.read_replicas;
    match health::check(&Upstream::new(&server, args.redis_timeout), &args).await {
        Err(failure) if failure.is_misconfiguration() => {
            return Err(failure).with_context(|| server.cannot_use());
        }
        Err(failure) => report(format_args!("Waiting for Redis at {server}: {failure}")),
        Ok(_) => {}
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
