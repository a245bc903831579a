//! What the gateway and the admin server share: listeners, and threads that serve connections.

mod caps;
mod listener;
mod proxy;
mod seat;
#[cfg(test)]
mod tests;
mod worker;

pub use caps::Caps;
pub use listener::Listener;
pub use proxy::{Proxies, entry_from_end};
pub use worker::{Port, Site, Worker};
