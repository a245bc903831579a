//! A thread that serves its share of the connections over a Redis connection of its own.

use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, TcpStream};
use std::rc::Rc;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{LocalSet, spawn_local};

use super::gateway::{Gateway, Shared};
use super::routes::Port;

const MAX_REQUEST_HEAD_BYTES: usize = 64 * 1024;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

pub struct Accepted {
    pub stream: TcpStream,
    pub peer: IpAddr,
    pub port: Port,
}

pub struct Worker {
    inbox: UnboundedSender<Accepted>,
    thread: JoinHandle<()>,
}

impl Worker {
    pub fn spawn(shared: Arc<Shared>) -> io::Result<Self> {
        let (inbox, connections) = unbounded_channel();
        let runtime = crate::runtime()?;
        let work = move || LocalSet::new().block_on(&runtime, serve(shared, connections));
        let thread = thread::Builder::new().name("gateway".into()).spawn(work)?;
        Ok(Self { inbox, thread })
    }

    pub fn take(&self, connection: Accepted) {
        // The thread listens for as long as this sender lives.
        let _ = self.inbox.send(connection);
    }

    /// Returns once the requests under way have been answered.
    pub fn stop_all(workers: Vec<Self>) {
        let threads: Vec<_> = workers.into_iter().map(|worker| worker.thread).collect();
        for thread in threads {
            let _ = thread.join();
        }
    }
}

async fn serve(shared: Arc<Shared>, mut connections: UnboundedReceiver<Accepted>) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(shared.args.client_timeout)
        .max_header_size(MAX_REQUEST_HEAD_BYTES)
        .title_case_headers(true)
        .half_close(true)
        .writev(false);
    let gateway = Rc::new(Gateway::new(shared));
    let shutdown = GracefulShutdown::new();

    while let Some(Accepted { stream, peer, port }) = connections.recv().await {
        let _ = stream.set_nodelay(true);
        let Ok(stream) = tokio::net::TcpStream::from_std(stream) else {
            continue;
        };
        let gateway = gateway.clone();
        let service = service_fn(move |request| {
            let gateway = gateway.clone();
            let (request, _body) = request.into_parts();
            async move { Ok::<_, Infallible>(gateway.answer(&request, peer, port).await) }
        });
        spawn_local(shutdown.watch(http.serve_connection(TokioIo::new(stream), service)));
    }
    let _ = tokio::time::timeout(SHUTDOWN_GRACE, shutdown.shutdown()).await;
}
