//! Reaching a server, a cluster, or the primary that Sentinels name.

mod address;
mod args;
mod cluster;
mod connector;
mod direct;
mod failure;
mod hello;
mod reconnecting;
mod redis;
mod retry_policy;
mod sentinel;
mod throttle;
mod topology;
mod upstream;

pub use self::redis::Redis;
pub use address::Address;
pub use args::RedisArgs;
pub use connector::Connector;
pub use direct::{NodeConnection, next_reply};
pub use failure::{QueryResult, RedisFailure, decode};
pub use hello::LoadedModule;
pub use throttle::Throttle;
pub use topology::{ConnectedNode, DiscoveredNode};
pub use upstream::Upstream;
