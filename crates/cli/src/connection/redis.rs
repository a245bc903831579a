//! One shared, pipelined connection to a server or to a cluster.

use std::collections::BTreeSet;
use std::pin::pin;
use std::rc::Rc;

use anyhow::{Context, Result};
use futures_util::future::join_all;
use redis::aio::{ConnectionLike, MultiplexedConnection};
use redis::{Arg, Cmd, FromRedisValue, InfoDict, cmd};
use shorten_core::key::slot;

use super::address::Address;
use super::cluster::{ClusterClient, SlotMap};
use super::connector::Connector;
use super::failure::{QueryResult, RedisFailure, decode, exchange};
use super::hello::Hello;
use super::retry_policy::{Delivery, RetryPolicy};

#[derive(Clone)]
pub enum Redis {
    Standalone(MultiplexedConnection, Address),
    Cluster(Rc<ClusterClient>),
}

impl Connector {
    /// Connects for a command that runs once.
    pub async fn connect(&self) -> Result<Redis> {
        let connected = async {
            let redis = self.connect_with(RetryPolicy::BULK).await?;
            if let Redis::Cluster(cluster) = &redis {
                cluster.connect_to_primaries().await?;
            }
            QueryResult::Ok(redis)
        };
        connected.await.with_context(|| self.cannot_use())
    }

    pub async fn connect_with(&self, retry_policy: RetryPolicy) -> QueryResult<Redis> {
        let address = self.entry(retry_policy).await?;
        let mut connection = self.open(&address, retry_policy).await?;
        let hello = Hello::ask(&mut connection).await?;
        if hello.is_cluster {
            let map = SlotMap::ask(&mut connection, &address).await?;
            return Ok(Redis::Cluster(ClusterClient::new(self.clone(), retry_policy, map)));
        }
        // A replica may have none of the links yet.
        if self.is_behind_sentinel() && !hello.is_primary {
            return Err(RedisFailure::NotPrimary(address));
        }
        self.check_module(&hello)?;
        let redis = Redis::Standalone(connection, address);
        if !hello.is_primary && awaits_first_sync(&redis).await {
            return Err(RedisFailure::ReplicaOutOfSync);
        }
        Ok(redis)
    }
}

/// Such a replica would call every link missing. One that has only fallen behind is of use.
async fn awaits_first_sync(replica: &Redis) -> bool {
    let info = replica.query::<String>(cmd("INFO").arg("replication").arg("keyspace")).await;
    info.is_ok_and(|info| info.contains("master_link_status:down") && !info.contains(":keys="))
}

impl Redis {
    /// Runs a command whose first argument, a code, a URL or a key, decides its slot.
    pub async fn query<T: FromRedisValue>(&self, command: &Cmd) -> QueryResult<T> {
        self.query_by(1, command, Delivery::AtLeastOnce).await
    }

    pub(super) async fn query_by<T: FromRedisValue>(
        &self,
        position: usize,
        command: &Cmd,
        delivery: Delivery,
    ) -> QueryResult<T> {
        match self {
            Self::Standalone(server, _) => {
                let mut server = server.clone();
                decode(Ok(exchange(pin!(server.send_packed_command(command))).await?))
            }
            Self::Cluster(cluster) => {
                let slot = match command.args_iter().nth(position) {
                    Some(Arg::Simple(subject)) => slot::of(subject),
                    _ => 0,
                };
                // Boxed, so that the rarer and larger future is not copied with every request.
                decode(Ok(Box::pin(cluster.query(slot, command, delivery)).await?))
            }
        }
    }

    /// Runs a command without a key on one of [`Self::primaries`].
    pub async fn query_on<T: FromRedisValue>(
        &self,
        node: &Address,
        command: &Cmd,
    ) -> QueryResult<T> {
        match self {
            Self::Standalone(..) => self.query(command).await,
            Self::Cluster(cluster) => decode(Ok(cluster.query_on(node, command).await?)),
        }
    }

    /// Pipelines `commands`. Each has a reply of its own, which may be a refusal.
    pub async fn batch<T: FromRedisValue>(
        &self,
        commands: Vec<Cmd>,
    ) -> QueryResult<Vec<QueryResult<T>>> {
        self.batch_by(1, commands).await
    }

    /// The same for commands whose key is at `position`.
    pub async fn batch_by<T: FromRedisValue>(
        &self,
        position: usize,
        commands: Vec<Cmd>,
    ) -> QueryResult<Vec<QueryResult<T>>> {
        match self {
            Self::Standalone(server, _) if !commands.is_empty() => {
                let count = commands.len();
                let mut pipeline = redis::Pipeline::with_capacity(count);
                for command in commands {
                    pipeline.add_command(command);
                }
                let replies = server.clone().req_packed_commands(&pipeline, 0, count).await?;
                Ok(replies.into_iter().map(Ok).map(decode).collect())
            }
            // Each node's connection pipelines these, and each is retried on its own.
            _ => {
                let query = |command| self.query_by(position, command, Delivery::AtLeastOnce);
                Ok(join_all(commands.iter().map(query)).await)
            }
        }
    }

    /// As the cluster has them now. A standalone server is its only primary.
    pub async fn primaries(&self) -> QueryResult<BTreeSet<Address>> {
        if let Self::Cluster(cluster) = self {
            cluster.refresh(None).await?;
        }
        Ok(self.known_primaries())
    }

    pub fn known_primaries(&self) -> BTreeSet<Address> {
        match self {
            Self::Standalone(_, address) => [address.clone()].into(),
            Self::Cluster(cluster) => cluster.primaries(),
        }
    }

    /// Fails if this is a replica that may lack some of its primary's links.
    pub async fn check_is_in_sync(&self) -> QueryResult<()> {
        let Self::Standalone(server, _) = self else { return Ok(()) };
        if Hello::ask(&mut server.clone()).await?.is_primary {
            return Ok(());
        }
        let info: InfoDict = self.query(cmd("INFO").arg("replication")).await?;
        let is_in_sync = info.get::<String>("master_link_status").is_some_and(|it| it == "up");
        if is_in_sync { Ok(()) } else { Err(RedisFailure::ReplicaOutOfSync) }
    }

    /// A setting of the module, if this user may read it.
    pub async fn setting(&self, name: &str) -> QueryResult<Option<String>> {
        let request = cmd("CONFIG").arg("GET").arg(format!("shorten.{name}")).take();
        let found = self.query_if_allowed::<Vec<(String, String)>>("", &request).await?;
        Ok(found.and_then(|mut found| found.pop()).map(|(_, value)| value))
    }

    /// What every key of the module starts with.
    pub async fn prefix(&self) -> QueryResult<String> {
        let info: String = self.query(cmd("INFO").arg("shorten")).await?;
        let prefix = info.lines().find_map(|line| line.strip_prefix("shorten_prefix:"));
        prefix.map(str::to_owned).ok_or(RedisFailure::NoModule)
    }

    /// Runs a command without a key. In a cluster, `near` chooses the node: it is a code or a key.
    pub async fn query_if_allowed<T: FromRedisValue>(
        &self,
        near: &str,
        command: &Cmd,
    ) -> QueryResult<Option<T>> {
        let reply = match self {
            Self::Standalone(..) => self.query(command).await,
            Self::Cluster(cluster) => {
                let reply =
                    cluster.query(slot::of(near.as_bytes()), command, Delivery::AtLeastOnce);
                reply.await.and_then(|value| decode(Ok(value)))
            }
        };
        match reply {
            Err(failure) if failure.is_one_of(&["ERR", "NOPERM"]) => Ok(None),
            reply => reply.map(Some),
        }
    }
}
