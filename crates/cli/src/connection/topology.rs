//! Finds every primary and replica from one address.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use redis::{InfoDict, Value, cmd, from_redis_value_ref};

use super::address::Address;
use super::connector::Connector;
use super::direct::NodeConnection;
use super::failure::RedisFailure;
use super::hello::Hello;
use super::retry_policy::RetryPolicy;

pub struct DiscoveredNode {
    pub address: Address,
    pub connected: Result<ConnectedNode>,
}

pub struct ConnectedNode {
    pub redis: NodeConnection,
    pub hello: Hello,
    /// The default sections of INFO.
    pub info: InfoDict,
}

impl Connector {
    /// In the order of their addresses. It fails only if none can be reached.
    pub async fn topology(&self) -> Result<Vec<DiscoveredNode>> {
        self.explore().await.with_context(|| self.cannot_use())
    }

    /// Those of a primary, and their own replicas. A replica's are not returned.
    pub async fn replicas_below(&self, redis: &mut NodeConnection) -> Result<Vec<DiscoveredNode>> {
        let info: InfoDict = redis.query(cmd("INFO").arg("replication")).await?;
        let is_primary = info.get::<String>("role").is_some_and(|role| role == "master");
        let mut next = if is_primary { replicas(&info) } else { Vec::new() };
        let mut found = Vec::<DiscoveredNode>::new();
        while let Some(address) = next.pop() {
            if found.iter().all(|known| known.address != address) {
                let node = self.reach(address).await;
                next.extend(node.connected.iter().flat_map(|it| replicas(&it.info)));
                found.push(node);
            }
        }
        Ok(found)
    }

    async fn explore(&self) -> Result<Vec<DiscoveredNode>> {
        let mut next = BTreeSet::from([self.entry(RetryPolicy::BRIEF).await?]);
        if let Some(sentinels) = &self.sentinels {
            next.extend(sentinels.replicas(RetryPolicy::BRIEF).await?);
        }
        let mut members = Vec::new();
        let mut tried = BTreeSet::new();
        let mut run_ids = BTreeSet::new();
        let mut least_members = 0;
        while !next.is_empty() {
            tried.extend(next.iter().cloned());
            let round = std::mem::take(&mut next).into_iter().map(|address| self.reach(address));
            for mut member in join_all(round).await {
                if let Ok(connected) = &mut member.connected {
                    // One server can have several names.
                    if !run_ids.insert(connected.info.get::<String>("run_id")) {
                        continue;
                    }
                    let neighbours =
                        self.neighbours(&member.address, connected, members.is_empty()).await?;
                    if connected.hello.is_cluster {
                        least_members = least_members.max(neighbours.len());
                    }
                    next.extend(neighbours.into_iter().filter(|address| !tried.contains(address)));
                }
                members.push(member);
            }
        }
        if members.iter().all(|member| member.connected.is_err()) {
            return members.swap_remove(0).connected.map(|_| Vec::new());
        }
        ensure!(members.len() >= least_members, RedisFailure::SharedAddress);
        members.sort_by(|one, other| one.address.cmp(&other.address));
        Ok(members)
    }

    async fn reach(&self, address: Address) -> DiscoveredNode {
        let connected = async {
            let mut redis = NodeConnection(self.open(&address, RetryPolicy::BRIEF).await?);
            let info = redis.query(&cmd("INFO")).await?;
            let hello = Hello::ask(&mut redis.0).await?;
            Ok(ConnectedNode { redis, hello, info })
        };
        DiscoveredNode { connected: connected.await, address }
    }

    /// Any one node of a cluster knows all the others. Elsewhere a server knows its primary and
    /// replicas.
    async fn neighbours(
        &self,
        own: &Address,
        node: &mut ConnectedNode,
        is_first: bool,
    ) -> Result<Vec<Address>> {
        if !node.hello.is_cluster {
            Ok(replication_partners(&node.info))
        } else if is_first {
            self.cluster_nodes(own, &mut node.redis).await
        } else {
            Ok(Vec::new())
        }
    }

    /// Unlike CLUSTER SLOTS, this lists failed nodes and those without slots too.
    async fn cluster_nodes(
        &self,
        own: &Address,
        redis: &mut NodeConnection,
    ) -> Result<Vec<Address>> {
        type Fields = HashMap<String, Value>;
        let shards: Vec<Fields> = redis.query(cmd("CLUSTER").arg("SHARDS")).await?;
        let nodes = shards
            .iter()
            .filter_map(|shard| from_redis_value_ref::<Vec<Fields>>(shard.get("nodes")?).ok());
        let address = |node: Fields| {
            let port = node.get("tls-port").filter(|_| self.uses_tls()).or(node.get("port"))?;
            let host: String = from_redis_value_ref(node.get("endpoint")?).unwrap_or_default();
            Some(own.neighbour(&host, from_redis_value_ref(port).ok()?))
        };
        Ok(nodes.flatten().filter_map(address).collect())
    }
}

fn replication_partners(info: &InfoDict) -> Vec<Address> {
    let primary = info.get("master_host").zip(info.get("master_port"));
    primary.map(|(host, port)| Address::Tcp(host, port)).into_iter().chain(replicas(info)).collect()
}

fn replicas(info: &InfoDict) -> Vec<Address> {
    let replica = |line: String| {
        let field = |name| line.split(',').find_map(|field| field.strip_prefix(name));
        Some((field("ip=")?.to_owned(), field("port=")?.parse().ok()?))
    };
    let replicas =
        (0..).map_while(|number| info.get(&format!("slave{number}"))).filter_map(replica);
    // A backup tool that only pretends to be a replica has no port.
    replicas.filter(|(_, port)| *port != 0).map(|(host, port)| Address::Tcp(host, port)).collect()
}
