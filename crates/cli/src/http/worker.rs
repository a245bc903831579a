//! A thread that serves its share of the connections with an [`HttpHandler`] of its own.

use std::io;
use std::net::{IpAddr, TcpStream};
use std::rc::Rc;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper::header::{CONNECTION, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{LocalSet, spawn_local};

use super::permit::{ConnectionPermit, TrackedStream};

const MAX_REQUEST_HEAD_BYTES: usize = 64 * 1024;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

/// Which listener a request came to.
#[derive(Clone, Copy, PartialEq)]
pub enum ListenerKind {
    Links,
    Monitoring,
    Admin,
}

/// What answers one thread's requests.
pub trait HttpHandler: 'static {
    type Body: Body<Error: std::error::Error + Send + Sync>;

    async fn answer(
        &self,
        request: Request<Incoming>,
        peer: IpAddr,
        port: ListenerKind,
    ) -> Response<Self::Body>;

    /// Finishes the work that its answers have left.
    async fn close(self)
    where
        Self: Sized,
    {
    }
}

pub struct AcceptedConnection {
    pub(super) stream: TcpStream,
    pub(super) peer: IpAddr,
    pub(super) port: ListenerKind,
    pub(super) permit: Arc<ConnectionPermit>,
}

pub struct Worker {
    inbox: UnboundedSender<AcceptedConnection>,
    thread: JoinHandle<()>,
}

impl Worker {
    /// `handler` runs in the new thread.
    pub fn spawn<S: HttpHandler>(
        name: &str,
        handler: impl FnOnce() -> S + Send + 'static,
    ) -> io::Result<Self> {
        let (inbox, connections) = unbounded_channel();
        let runtime = crate::runtime()?;
        let work = move || {
            LocalSet::new().block_on(&runtime, async { serve(handler(), connections).await })
        };
        let thread = thread::Builder::new().name(name.into()).spawn(work)?;
        Ok(Self { inbox, thread })
    }

    pub fn take(&self, connection: AcceptedConnection) {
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

async fn serve(handler: impl HttpHandler, mut connections: UnboundedReceiver<AcceptedConnection>) {
    let mut http = http1::Builder::new();
    // The listener enforces the timeout.
    http.header_read_timeout(None)
        .max_buf_size(MAX_REQUEST_HEAD_BYTES)
        .max_header_size(MAX_REQUEST_HEAD_BYTES)
        .title_case_headers(true)
        .half_close(true)
        .writev(false);
    let handler = Rc::new(handler);
    let shutdown = GracefulShutdown::new();

    while let Some(AcceptedConnection { stream, peer, port, permit }) = connections.recv().await {
        let _ = stream.set_nodelay(true);
        let Ok(stream) = tokio::net::TcpStream::from_std(stream) else {
            continue;
        };
        let stream = TokioIo::new(TrackedStream { stream, permit: permit.clone() });
        let served = Rc::new((handler.clone(), permit.clone()));
        let service = service_fn(move |request| {
            let served = served.clone();
            async move {
                let (handler, permit) = &*served;
                if !permit.begin_answer() {
                    return Err(io::Error::from(io::ErrorKind::TimedOut));
                }
                let mut response = handler.answer(request, peer, port).await;
                permit.end_answer();
                // Clients that are never idle take turns with the newcomers.
                if permit.is_wanted() {
                    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                // A download may take long, as long as the client keeps taking its parts.
                let permit = permit.clone();
                Ok(response.map(|body| body.inspect_frame(move |_| permit.end_answer())))
            }
        });
        let task = spawn_local(shutdown.watch(http.serve_connection(stream, service)));
        permit.served_by(task.abort_handle());
    }
    let _ = tokio::time::timeout(SHUTDOWN_GRACE, shutdown.shutdown()).await;
    if let Some(handler) = Rc::into_inner(handler) {
        let _ = tokio::time::timeout(SHUTDOWN_GRACE, handler.close()).await;
    }
}
