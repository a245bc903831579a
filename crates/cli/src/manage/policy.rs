//! Changing the policy on every primary, and seeing the replicas follow.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use redis::{Cmd, InfoDict, cmd};
use shorten_core::host::cluster::OwnSlots;
use shorten_core::host::policy::Policy;

use super::outcomes::{Lines, Outcomes};
use crate::connection::{Address, ConnectedNode, Connector, DiscoveredNode};
use crate::links::policy::{dump, restore_command};
use crate::text::terminal::report;

const REPLICA_WAIT: Duration = Duration::from_secs(3);

pub struct Server {
    pub address: Address,
    pub node: ConnectedNode,
    pub policy: Policy,
}

/// The servers that could be read. `outcomes` has the others.
pub struct Servers {
    pub primaries: Vec<Server>,
    replicas: Vec<Server>,
    pub outcomes: Outcomes,
}

impl Servers {
    pub async fn read(connector: &Connector) -> Result<Self> {
        let read = async |DiscoveredNode { address, connected }| {
            let server = async {
                let mut node = connected?;
                node.hello.check_module()?;
                let policy = dump(&mut node.redis).await?;
                Ok(Server { address: address.clone(), node, policy })
            };
            (server.await, address)
        };
        let mut servers =
            Self { primaries: Vec::new(), replicas: Vec::new(), outcomes: Outcomes::default() };
        for (server, address) in join_all(connector.topology().await?.into_iter().map(read)).await {
            match server {
                Ok(server) if server.node.hello.is_primary => servers.primaries.push(server),
                Ok(server) => servers.replicas.push(server),
                Err(error) => drop(servers.outcomes.0.insert(address, Err(error))),
            }
        }
        Ok(servers)
    }

    pub fn primaries_agree(&self) -> bool {
        self.primaries.windows(2).all(|pair| pair[0].policy.has_same_entries(&pair[1].policy))
    }

    /// A replica that has a later policy than every primary, which must have lost its key.
    pub fn replica_ahead(&self) -> Option<&Server> {
        let version = |server: &&Server| server.policy.version;
        let latest = self.primaries.iter().map(|server| version(&server)).max()?;
        self.replicas.iter().max_by_key(version).filter(|replica| version(replica) > latest)
    }

    /// Says so if a change would make such a replica drop its policy.
    pub fn must_sync_first(&self) -> bool {
        let warn = |replica: &&Server| {
            report(format_args!(
                "Nothing was changed: only the replica {} has the latest policy. Run shorten-cli \
                 config sync first.",
                replica.address
            ));
        };
        self.replica_ahead().inspect(warn).is_some()
    }

    /// Gives every primary this very policy.
    pub async fn restore(self, policy: &Policy) -> Result<Outcomes> {
        let describe = |old: &Policy, new: &Policy| {
            let changes = old.differences(new).map(|list| {
                let signed = |sign, entries: &[&str]| {
                    String::from_iter(entries.iter().map(|entry| format!(" {sign}{entry}")))
                };
                let name = list.name.as_str();
                format!("; {name}{}{}", signed('+', &list.added), signed('-', &list.removed))
            });
            changes.collect()
        };
        Ok(self.change("policy", &restore_command(policy)?, describe).await)
    }

    /// Runs `command` on every primary. `remarks` adds to a primary's line, given its old and new
    /// policy.
    pub async fn change(
        mut self,
        subject: &str,
        command: &Cmd,
        remarks: impl Fn(&Policy, &Policy) -> String,
    ) -> Outcomes {
        let line = |result: String| Lines::from([vec![subject.into(), result]]);
        let change = async |server: &mut Server| {
            let result = server.change(command, &remarks).await;
            (server.address.clone(), result.map(line))
        };
        self.outcomes.0.extend(join_all(self.primaries.iter_mut().map(change)).await);
        self.primaries.retain(|server| self.outcomes.0[&server.address].is_ok());
        if !self.primaries_agree() {
            report("The primaries' policies differ in other entries; run shorten-cli config sync.");
        }

        let policies = Vec::from_iter(self.primaries.iter().map(|server| &server.policy));
        let follow = async |server: &mut Server| {
            let result = server.wait_for_one_of(&policies).await;
            (server.address.clone(), result.map(|()| line("follows its primary".into())))
        };
        self.outcomes.0.extend(join_all(self.replicas.iter_mut().map(follow)).await);
        self.outcomes
    }
}

impl Server {
    async fn change(
        &mut self,
        command: &Cmd,
        remarks: impl Fn(&Policy, &Policy) -> String,
    ) -> Result<String> {
        let redis = &mut self.node.redis;
        redis.query::<()>(command).await?;
        let old = std::mem::replace(&mut self.policy, dump(redis).await?);
        let info: InfoDict = redis.query(cmd("INFO").arg("shorten")).await?;
        let verb = if old.has_same_entries(&self.policy) { "unchanged" } else { "changed" };
        let saved = match info.get::<String>("shorten_policy_state").as_deref() {
            Some("saved") => " and stored",
            Some("unsaved") => ", but only in memory until the node has a slot that is not moving",
            _ => "",
        };
        Ok(format!("{verb}{saved}{}", remarks(&old, &self.policy)))
    }

    async fn wait_for_one_of(&mut self, policies: &[&Policy]) -> Result<()> {
        ensure!(!policies.is_empty(), "it is a replica, and no primary was changed");
        let deadline = Instant::now() + REPLICA_WAIT;
        while !policies.iter().any(|policy| policy.has_same_entries(&self.policy)) {
            ensure!(Instant::now() < deadline, "it is a replica, and has not followed its primary");
            tokio::time::sleep(Duration::from_millis(20)).await;
            self.policy = dump(&mut self.node.redis).await?;
        }
        Ok(())
    }
}

/// False for a primary of a cluster that has no slots, and so no links.
pub async fn can_hold_keys(node: &mut ConnectedNode) -> Result<bool> {
    if !node.hello.is_cluster {
        return Ok(true);
    }
    let nodes: String = node.redis.query(cmd("CLUSTER").arg("NODES")).await?;
    Ok(OwnSlots::parse(&nodes).is_none_or(|slots| !slots.served.is_empty()))
}
