//! What the gateway and the admin server share: listeners, threads that serve connections, random
//! tokens and the log.

mod limits;
mod listener;
pub mod log;
mod permit;
mod proxy;
mod random;
#[cfg(test)]
mod tests;
mod worker;

pub use limits::ConnectionLimits;
pub use listener::Listener;
pub use proxy::Proxies;
pub use random::random_hex;
pub use worker::{HttpHandler, ListenerKind, Worker};
