//! What the gateway and the admin server share: listeners, threads that serve connections, and
//! the log.

mod limits;
mod listener;
pub mod log;
mod permit;
mod proxy;
#[cfg(test)]
mod tests;
mod worker;

pub use limits::ConnectionLimits;
pub use listener::Listener;
pub use proxy::Proxies;
pub use worker::{HttpHandler, ListenerKind, Worker};
