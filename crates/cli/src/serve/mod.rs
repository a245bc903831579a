//! `shorten-cli serve`: the redirect gateway.

mod agent;
mod args;
mod bots;
mod clicks;
mod form;
mod gateway;
mod health;
mod html;
mod link;
mod metrics;
mod pages;
mod question;
mod resolve;
mod routes;
mod shared;
mod visitor;

use std::convert::Infallible;
use std::future::pending;
use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread::available_parallelism;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};

use crate::admin::Admin;
use crate::connection::{Connector, Upstream};
use crate::http::{ConnectionLimits, Listener, ListenerKind, Worker, log};
use crate::text::output::Output;
use gateway::Gateway;
use html::HtmlPages;
use metrics::Metrics;
use shared::SharedState;

/// Boxed, because it is far larger than the flags of any other command.
pub type Args = Box<args::Args>;

pub async fn run(args: Args, mut connector: Connector) -> Result<()> {
    log::init(args.access_log);
    let html = HtmlPages::load(args.pages.as_deref())?;
    connector.reads_from_replicas = args.read_replicas;
    match health::check(&Upstream::new(&connector, args.redis_timeout), &args).await {
        Err(failure) if failure.is_misconfiguration() => {
            return Err(failure).with_context(|| connector.cannot_use());
        }
        Err(failure) => tracing::warn!("Waiting for Redis at {connector}: {failure}"),
        Ok(_) => {}
    }

    // Few busy connections make longer pipelines than many, which spares Redis's one thread.
    let cores = available_parallelism().map_or(1, NonZeroUsize::get);
    let threads = args.threads.map_or((cores / 2).clamp(1, 8), usize::from);
    let limits = ConnectionLimits::new(
        args.max_connections.map(|cap| cap as usize),
        threads,
        args.metrics_listen.is_some(),
        args.admin.listen.is_some(),
    )?;

    let links = Listener::bind(&args.listen, ListenerKind::Links, limits.links).await?;
    let mut banner = format!("Listening on http://{}\n", links.address);
    let mut monitoring = None;
    if let Some(address) = &args.metrics_listen {
        let listener = Listener::bind(address, ListenerKind::Monitoring, limits.monitoring).await?;
        banner += &format!("Metrics on http://{}/metrics\n", listener.address);
        monitoring = Some(listener);
    }

    let mut admin_listener = None;
    let mut admin_worker = None;
    if let Some(address) = &args.admin.listen {
        let listener = Listener::bind(address, ListenerKind::Admin, limits.admin).await?;
        banner += &format!("Console on http://{}/\n", listener.address);
        let setup = args.admin_setup(&connector, listener.address, links.address)?;
        admin_worker = Some(Worker::spawn("admin", || Admin::new(setup))?);
        admin_listener = Some(listener);
    }

    let client_timeout = args.client_timeout;
    let shared = Arc::new(SharedState { args: *args, connector, metrics: Metrics::new()?, html });
    let workers = (0..threads).map(|_| {
        let shared = shared.clone();
        Worker::spawn("gateway", || Gateway::new(shared))
    });
    let workers: Vec<Worker> = workers.collect::<io::Result<_>>()?;

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut output = Output::open(None)?;
    output.write(banner.as_bytes())?;
    output.finish()?;

    tokio::select! {
        _ = distribute(Some(links), &workers, client_timeout) => {}
        _ = distribute(monitoring, &workers, client_timeout) => {}
        _ = distribute(admin_listener, admin_worker.as_slice(), client_timeout) => {}
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    Worker::stop_all(workers.into_iter().chain(admin_worker).collect());
    Ok(())
}

/// Gives the listener's connections to the workers in turn.
async fn distribute(
    listener: Option<Listener>,
    workers: &[Worker],
    timeout: Duration,
) -> Infallible {
    let Some(listener) = listener else { return pending().await };
    let mut workers = workers.iter().cycle();
    let take = |accepted| {
        if let Some(worker) = workers.next() {
            worker.take(accepted);
        }
    };
    listener.run(timeout, take).await
}
