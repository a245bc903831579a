//! Reaching a server, a cluster, or the primary that Sentinels name.

mod address;
mod args;
mod cluster;
mod direct;
mod failure;
mod fleet;
mod hello;
mod lazy;
mod patience;
mod redis;
mod sentinel;
mod server;
mod throttle;
mod upstream;

pub use self::redis::Redis;
pub use address::Address;
pub use args::RedisArgs;
pub use direct::{Direct, next_reply};
pub use failure::{RedisFailure, Reply, decode};
pub use fleet::{Member, Reached};
pub use hello::LoadedModule;
pub use server::Server;
pub use throttle::Throttle;
pub use upstream::Upstream;
