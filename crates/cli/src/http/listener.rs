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

use super::seat::Seat;
use super::worker::{Accepted, Port};
use crate::connection::Throttle;

/// At the cap, a client has this long to send its request before a newcomer may take its seat.
const GRACE_AT_CAP: Duration = Duration::from_millis(250);
const RETRY_AT_CAP: Duration = Duration::from_millis(10);

/// The kernel would otherwise keep megabytes for each client that does not read.
const SOCKET_BUFFER_BYTES: usize = 64 * 1024;

pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
    port: Port,
    cap: usize,
    free_seats: Arc<Semaphore>,
    seats: RefCell<Vec<Weak<Seat>>>,
    is_crowded: Arc<AtomicBool>,
    complaints: Throttle,
}

impl Listener {
    pub async fn bind(address: &str, port: Port, cap: usize) -> Result<Self> {
        let socket = TcpListener::bind(address).await;
        let socket = socket.with_context(|| format!("cannot listen on {address} (HOST:PORT)"))?;
        set_socket_recv_buffer_size(&socket, SOCKET_BUFFER_BYTES)?;
        set_socket_send_buffer_size(&socket, SOCKET_BUFFER_BYTES)?;
        Ok(Self {
            address: socket.local_addr()?,
            socket,
            port,
            cap,
            free_seats: Arc::new(Semaphore::new(cap)),
            seats: RefCell::default(),
            is_crowded: Arc::default(),
            complaints: Throttle::for_log(),
        })
    }

    /// Hands each connection to `take`, until it is dropped.
    pub async fn run(self, client_timeout: Duration, mut take: impl FnMut(Accepted)) -> Infallible {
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

    async fn accept(&self) -> io::Result<Accepted> {
        let (stream, peer) = self.socket.accept().await?;
        let permit = match self.free_seats.clone().try_acquire_owned() {
            Ok(permit) => permit,
            Err(_) => self.make_room().await,
        };
        let seat = Arc::new(Seat::new(permit, self.is_crowded.clone()));
        self.seats.borrow_mut().push(Arc::downgrade(&seat));
        Ok(Accepted { stream: stream.into_std()?, peer: peer.ip(), port: self.port, seat })
    }

    /// Only waiting for a free seat would let idle connections keep every visitor out.
    async fn make_room(&self) -> OwnedSemaphorePermit {
        if self.complaints.is_due() {
            let Self { address, cap, .. } = self;
            tracing::warn!("At the cap of {cap} connections on {address}: closing idle ones");
        }
        self.is_crowded.store(true, Relaxed);
        loop {
            let longest_waiting = (self.taken_seats().into_iter())
                .filter_map(|seat| Some((seat.waiting_since()?, seat)))
                .min_by_key(|(since, _)| *since);
            if let Some((_, seat)) = longest_waiting {
                seat.close_if_waited(GRACE_AT_CAP);
            }
            let freed = self.free_seats.clone().acquire_owned();
            if let Ok(Ok(permit)) = timeout(RETRY_AT_CAP, freed).await {
                self.is_crowded.store(false, Relaxed);
                return permit;
            }
        }
    }

    /// One sweep for all connections costs a request less than a timer of its own would.
    async fn enforce(&self, client_timeout: Duration) -> Infallible {
        let pause = (client_timeout / 20).clamp(Duration::from_millis(10), Duration::from_secs(1));
        loop {
            sleep(pause).await;
            for seat in self.taken_seats() {
                seat.close_if_waited(client_timeout);
            }
        }
    }

    fn taken_seats(&self) -> Vec<Arc<Seat>> {
        let mut seats = self.seats.borrow_mut();
        seats.retain(|seat| seat.strong_count() > 0);
        seats.iter().filter_map(Weak::upgrade).collect()
    }
}
