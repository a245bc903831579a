//! A proxy before Redis that mistreats one chosen command, or leads to another server later.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use shorten_testkit::{Server, wait_until};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The connection breaks before the command runs.
    LoseRequest,
    LoseReply,
    /// Until [`Relay::release`].
    HoldReply,
}

#[derive(Default)]
struct Plan {
    server_port: AtomicU16,
    next: Mutex<Option<(String, Fault)>>,
    is_holding: AtomicBool,
    /// Those that the client has not closed yet.
    open_connections: AtomicUsize,
}

pub struct Relay {
    port: u16,
    plan: Arc<Plan>,
}

impl Relay {
    pub fn to(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), plan: Arc::default() };
        relay.move_to(server);
        let plan = relay.plan.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let port = plan.server_port.load(SeqCst);
                let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { continue };
                connect(client, server, plan.clone());
            }
        });
        relay
    }

    /// The same, and a cluster's node then announces the relay's port.
    pub fn before(server: &Server) -> Self {
        let relay = Self::to(server);
        server.client().run(format!("CONFIG SET cluster-announce-port {}", relay.port));
        relay
    }

    /// For new connections, as with a DNS name or a load balancer.
    pub fn move_to(&self, server: &Server) {
        self.plan.server_port.store(server.port, SeqCst);
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn on_next(&self, command: &str, fault: Fault) {
        *self.plan.next.lock().unwrap() = Some((format!("\n{command}\r"), fault));
    }

    pub fn wait_until_holding(&self) {
        wait_until("a reply is held", || self.plan.is_holding.load(SeqCst));
    }

    pub fn open_connections(&self) -> usize {
        self.plan.open_connections.load(SeqCst)
    }

    pub fn release(&self) {
        self.plan.is_holding.store(false, SeqCst);
    }
}

fn connect(client: TcpStream, server: TcpStream, plan: Arc<Plan>) {
    let [from, to] = [&client, &server].map(|it| it.try_clone().unwrap());
    let (faults, for_reply) = mpsc::channel();
    let for_request = plan.clone();
    plan.open_connections.fetch_add(1, SeqCst);
    thread::spawn(move || {
        copy(from, to, |text| {
            match for_request.next.lock().unwrap().take_if(|(word, _)| text.contains(&*word)) {
                Some((_, fault)) => fault != Fault::LoseRequest && faults.send(fault).is_ok(),
                None => true,
            }
        });
        for_request.open_connections.fetch_sub(1, SeqCst);
    });
    thread::spawn(move || {
        copy(server, client, |_| {
            let fault = for_reply.try_recv();
            if fault == Ok(Fault::HoldReply) {
                plan.is_holding.store(true, SeqCst);
                wait_until("the reply is released", || !plan.is_holding.load(SeqCst));
            }
            fault != Ok(Fault::LoseReply)
        })
    });
}

fn copy(mut from: TcpStream, mut to: TcpStream, goes_on: impl Fn(&str) -> bool) {
    let mut bytes = [0; 65_536];
    while let Ok(length @ 1..) = from.read(&mut bytes)
        && goes_on(&String::from_utf8_lossy(&bytes[..length]))
        && to.write_all(&bytes[..length]).is_ok()
    {}
    to.shutdown(Shutdown::Write).ok();
}
