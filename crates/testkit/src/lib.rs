//! Real servers on free loopback ports, killed on drop.
//!
//! `SHORTEN_SERVER` names the server binary (default `redis-server`) and `SHORTEN_MODULE` the
//! module (default: the release build, made on first use).

mod client;
mod cluster;
mod paths;
mod server;

use std::time::{Duration, Instant};

pub use client::{Client, IntoCommand};
pub use cluster::Cluster;
pub use paths::{faulty_module, module, python, repository, server_binary};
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

/// Builds a command from words of mixed types: `cmd!("SHORTEN", url, "LENGTH", 5)`.
#[macro_export]
macro_rules! cmd {
    ($($word:expr),+ $(,)?) => {{
        let mut command = ::redis::Cmd::new();
        $(command.arg(&$word);)+
        command
    }};
}
