//! Accepts connections up to a cap, and closes those whose clients keep it waiting.

use std::cell::RefCell;
use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::net::sockopt::{set_socket_recv_buffer_size, set_socket_send_buffer_size};
use tokio::net::TcpListener;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};

use super::permit::ConnectionPermit;
use super::worker::{AcceptedConnection, ListenerKind};
use crate::connection::Throttle;

/// At the cap, a client has this long to send its request before a newcomer may take its permit.
const GRACE_AT_CAP: Duration = Duration::from_millis(250);
const RETRY_AT_CAP: Duration = Duration::from_millis(10);

/// The kernel would otherwise keep megabytes for each client that does not read.
const SOCKET_BUFFER_BYTES: usize = 64 * 1024;

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    port: ListenerKind,
    cap: usize,
    semaphore: Arc<Semaphore>,
    permits: RefCell<Vec<Weak<ConnectionPermit>>>,
    is_crowded: Arc<AtomicBool>,
    log_throttle: Throttle,
}

impl Listener {
    pub async fn bind(address: &str, port: ListenerKind, cap: usize) -> Result<Self> {
        let socket = TcpListener::bind(address).await;
        let socket = socket.with_context(|| format!("cannot listen on {address} (HOST:PORT)"))?;
        set_socket_recv_buffer_size(&socket, SOCKET_BUFFER_BYTES)?;
        set_socket_send_buffer_size(&socket, SOCKET_BUFFER_BYTES)?;
        Ok(Self {
            address: socket.local_addr()?,
            socket,
            port,
            cap,
            semaphore: Arc::new(Semaphore::new(cap)),
            permits: RefCell::default(),
            is_crowded: Arc::default(),
            log_throttle: Throttle::for_log(),
        })
    }

    /// Hands each connection to `take`, until it is dropped.
    pub async fn run(
        self,
        client_timeout: Duration,
        mut take: impl FnMut(AcceptedConnection),
    ) -> Infallible {
        let accepting = async {
            loop {
                match self.accept().await {
                    Ok(accepted) => take(accepted),
                    Err(error) => {
                        // Most likely out of file descriptors, which only time can cure.
                        tracing::error!("Cannot accept a connection: {error}");
                        sleep(Duration::from_millis(100)).await;
                    }
                }
            }
        };
        tokio::select! {
            never = accepting => never,
            never = self.enforce(client_timeout) => never,
        }
    }

    async fn accept(&self) -> io::Result<AcceptedConnection> {
        let (stream, peer) = self.socket.accept().await?;
        let acquired = match self.semaphore.clone().try_acquire_owned() {
            Ok(acquired) => acquired,
            Err(_) => self.make_room().await,
        };
        let permit = Arc::new(ConnectionPermit::new(acquired, self.is_crowded.clone()));
        self.permits.borrow_mut().push(Arc::downgrade(&permit));
        Ok(AcceptedConnection {
            stream: stream.into_std()?,
            peer: peer.ip(),
            port: self.port,
            permit,
        })
    }

    /// Only waiting for a free permit would let idle connections keep every visitor out.
    async fn make_room(&self) -> OwnedSemaphorePermit {
        if self.log_throttle.is_due() {
            let Self { address, cap, .. } = self;
            tracing::warn!("At the cap of {cap} connections on {address}: closing idle ones");
        }
        self.is_crowded.store(true, Relaxed);
        loop {
            let longest_waiting = (self.live_permits().into_iter())
                .filter_map(|permit| Some((permit.waiting_since()?, permit)))
                .min_by_key(|(since, _)| *since);
            if let Some((_, permit)) = longest_waiting {
                permit.close_if_waited(GRACE_AT_CAP);
            }
            let freed = self.semaphore.clone().acquire_owned();
            if let Ok(Ok(acquired)) = timeout(RETRY_AT_CAP, freed).await {
                self.is_crowded.store(false, Relaxed);
                return acquired;
            }
        }
    }

    /// One sweep for all connections costs a request less than a timer of its own would.
    async fn enforce(&self, client_timeout: Duration) -> Infallible {
        let pause = (client_timeout / 20).clamp(Duration::from_millis(10), Duration::from_secs(1));
        loop {
            sleep(pause).await;
            for permit in self.live_permits() {
                permit.close_if_waited(client_timeout);
            }
        }
    }

    fn live_permits(&self) -> Vec<Arc<ConnectionPermit>> {
        let mut permits = self.permits.borrow_mut();
        permits.retain(|permit| permit.strong_count() > 0);
        permits.iter().filter_map(Weak::upgrade).collect()
    }
}
