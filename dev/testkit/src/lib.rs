//! Real servers on free loopback ports, killed on drop.
//!
//! `SHORTEN_SERVER` names the server binary (default `redis-server`) and `SHORTEN_MODULE` the
//! module (default: the release build, made on first use). `SHORTEN_SETTINGS` holds lines of
//! redis.conf for every server.

mod client;
mod cluster;
mod paths;
mod sentinel;
mod server;

use std::io::Write;
use std::time::{Duration, Instant};

pub use client::{Client, IntoCommand};
pub use cluster::Cluster;
pub use paths::{
    faulty_module, floor, module, neighbour, python, releases, repository, server_binary,
};
pub use sentinel::SentinelGroup;
pub use server::{Server, free_port};

/// Polls until `condition` holds. The deadline only turns a hang into a failure.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Says that the running test checks nothing on this server. The harness would hide `println!`.
pub fn skip(reason: &str) {
    let thread = std::thread::current();
    let line = format!("SKIPPED {}: {reason}\n", thread.name().unwrap_or("a test"));
    std::io::stderr().write_all(line.as_bytes()).expect("stderr is open");
}

/// Builds a command from words of mixed types: `cmd!("SHORTEN", url, "LENGTH", 5)`.
#[macro_export]
macro_rules! cmd {
    ($($word:expr),+ $(,)?) => {{
        let mut command = ::redis::Cmd::new();
        $(command.arg(&$word);)+
        command
    }};
}
