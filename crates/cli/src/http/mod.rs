//! What the gateway and the admin server share: listeners, threads that serve connections, and
//! the log.

mod caps;
mod listener;
pub mod log;
mod proxy;
mod seat;
#[cfg(test)]
mod tests;
mod worker;

pub use caps::Caps;
pub use listener::Listener;
pub use proxy::{Proxies, entry_from_end};
pub use worker::{Port, Site, Worker};
