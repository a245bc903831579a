//! A connection's place under its listener's cap, which knows whether the client or the server
//! has the next move. Only a connection that waits for its client may be closed.

use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;
use tokio::task::AbortHandle;

pub struct ConnectionPermit {
    activity: Mutex<Activity>,
    is_crowded: Arc<AtomicBool>,
    _acquired: OwnedSemaphorePermit,
}

struct Activity {
    /// `None` before a thread serves the connection, and once it has been closed.
    task: Option<AbortHandle>,
    /// Bytes that trickle in or out do not move it: only an answer does, or a part of a long one.
    last_answer: Instant,
    is_answering: bool,
    cannot_read: bool,
    cannot_write: bool,
}

impl Activity {
    fn waiting_since(&self) -> Option<Instant> {
        let waits = !self.is_answering || self.cannot_read || self.cannot_write;
        (waits && self.task.is_some()).then_some(self.last_answer)
    }
}

impl ConnectionPermit {
    pub(super) fn new(acquired: OwnedSemaphorePermit, is_crowded: Arc<AtomicBool>) -> Self {
        let activity = Activity {
            task: None,
            last_answer: Instant::now(),
            is_answering: false,
            cannot_read: false,
            cannot_write: false,
        };
        Self { activity: Mutex::new(activity), is_crowded, _acquired: acquired }
    }

    pub(super) fn served_by(&self, task: AbortHandle) {
        let mut activity = self.activity();
        activity.task = Some(task);
        activity.last_answer = Instant::now();
    }

    /// Whether a newcomer is waiting for a permit.
    pub(super) fn is_wanted(&self) -> bool {
        self.is_crowded.load(Relaxed)
    }

    /// False if the connection is being closed. An answer could then spend a visit and be lost.
    pub(super) fn begin_answer(&self) -> bool {
        let mut activity = self.activity();
        activity.is_answering = true;
        activity.task.is_some()
    }

    pub(super) fn end_answer(&self) {
        let mut activity = self.activity();
        activity.is_answering = false;
        activity.last_answer = Instant::now();
    }

    pub(super) fn waiting_since(&self) -> Option<Instant> {
        self.activity().waiting_since()
    }

    pub(super) fn close_if_waited(&self, retry_policy: Duration) {
        let mut activity = self.activity();
        if activity.waiting_since().is_some_and(|since| since.elapsed() >= retry_policy)
            && let Some(task) = activity.task.take()
        {
            task.abort();
        }
    }

    fn activity(&self) -> MutexGuard<'_, Activity> {
        self.activity.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A stream that tells its permit when the client holds it up. During an answer, hyper reads only
/// for the request's body, provided that `half_close` is on.
pub(super) struct TrackedStream {
    pub stream: TcpStream,
    pub permit: Arc<ConnectionPermit>,
}

impl AsyncRead for TrackedStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let poll = Pin::new(&mut self.stream).poll_read(context, buffer);
        self.permit.activity().cannot_read = poll.is_pending();
        poll
    }
}

impl AsyncWrite for TrackedStream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.stream).poll_write(context, bytes);
        self.permit.activity().cannot_write = poll.is_pending();
        poll
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
