//! One shared, pipelined connection to a server or to a cluster.

mod direct;
mod failure;
mod server;

use std::collections::BTreeSet;

use futures_util::future::join_all;
use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::cluster_async::ClusterConnection;
use redis::cluster_routing::{Route, RoutingInfo, SingleNodeRoutingInfo, SlotAddr};
use redis::{Arg, Cmd, FromRedisValue, RedisResult, Value, cmd, from_redis_value_ref};

pub use direct::{Direct, next_reply};
pub use failure::{RedisFailure, Reply};
pub use server::{Patience, RedisArgs, Server};

#[derive(Clone)]
pub enum Redis {
    Standalone(MultiplexedConnection),
    Cluster(ClusterConnection, SlotAddr),
}

/// Where a command without a key goes. A standalone server is the only node there is.
pub type Node = SingleNodeRoutingInfo;

impl Redis {
    /// Runs a command whose first argument, a code, a URL or a key, decides its slot.
    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Reply<T> {
        let node = match (self, command.args_iter().nth(1)) {
            (Self::Cluster(_, role), Some(Arg::Simple(subject))) => {
                Node::SpecificNode(Route::with_key(subject, *role))
            }
            _ => Node::RandomPrimary,
        };
        self.query_on(node, command).await
    }

    pub async fn query_on<T: FromRedisValue>(&self, node: Node, command: &Cmd) -> Reply<T> {
        decode(match self.clone() {
            Self::Standalone(mut server) => server.send_packed_command(command).await,
            Self::Cluster(mut cluster, _) => {
                // Boxed, so that the rarer and larger future is not copied with every request.
                let routing = RoutingInfo::SingleNode(node);
                Box::pin(cluster.route_command(command.clone(), routing)).await
            }
        })
    }

    /// Pipelines `commands`. Each has a reply of its own, which may be a refusal.
    pub async fn batch<T: FromRedisValue>(&self, commands: Vec<Cmd>) -> Reply<Vec<Reply<T>>> {
        match self.clone() {
            Self::Standalone(mut server) if !commands.is_empty() => {
                let count = commands.len();
                let mut pipeline = redis::Pipeline::with_capacity(count);
                for command in commands {
                    pipeline.add_command(command);
                }
                let replies = server.req_packed_commands(&pipeline, 0, count).await?;
                Ok(replies.into_iter().map(Ok).map(decode).collect())
            }
            // The cluster client pipelines these per node, and retries each one on its own.
            _ => Ok(join_all(commands.iter().map(|command| self.query(command))).await),
        }
    }

    /// The host and port of each primary of a cluster, as any one node knows them.
    pub async fn primaries(&self) -> Reply<BTreeSet<(String, u16)>> {
        let ranges: Vec<Vec<Value>> =
            self.query_on(Node::Random, cmd("CLUSTER").arg("SLOTS")).await?;
        let primary = |range: &Vec<Value>| match range.get(2)?.as_sequence()? {
            [host, port, ..] => {
                from_redis_value_ref(host).ok().zip(from_redis_value_ref(port).ok())
            }
            _ => None,
        };
        ranges.iter().map(primary).collect::<Option<_>>().ok_or(RedisFailure::SlotsMoving)
    }

    /// A setting of the module, if this user may read it.
    pub async fn setting(&self, name: &str) -> Reply<Option<String>> {
        let mut command = cmd("CONFIG");
        command.arg("GET").arg(format!("shorten.{name}"));
        let reply: Reply<Vec<(String, String)>> =
            self.query_on(Node::RandomPrimary, &command).await;
        match reply {
            Ok(mut found) => Ok(found.pop().map(|(_, value)| value)),
            Err(failure) if failure.is_one_of(&["ERR", "NOPERM"]) => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    /// What every key of the module starts with.
    pub async fn prefix(&self) -> Reply<String> {
        let info: String = self.query_on(Node::RandomPrimary, cmd("INFO").arg("shorten")).await?;
        let prefix = info.lines().find_map(|line| line.strip_prefix("shorten_prefix:"));
        prefix.map(str::to_owned).ok_or(RedisFailure::NoModule)
    }
}

fn decode<T: FromRedisValue>(reply: RedisResult<Value>) -> Reply<T> {
    let value = reply.and_then(Value::extract_error)?;
    Ok(T::from_redis_value(value).map_err(redis::RedisError::from)?)
}
