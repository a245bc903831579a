//! A cluster of real servers.

use redis::Value;
use redis::cluster::{ClusterClient, ClusterConnection};

use crate::{Client, Server, cmd, wait_until};

const SLOTS: usize = 16_384;
const SETTINGS: &[&str] =
    &["cluster-enabled yes", "cluster-node-timeout 5000", "cluster-allow-replica-migration no"];

pub struct Cluster {
    pub nodes: Vec<Server>,
    settings: Vec<&'static str>,
}

impl Cluster {
    /// `primaries` nodes with the module, sharing the slots in equal ranges.
    pub fn start(primaries: usize) -> Self {
        Self::with(primaries, &[])
    }

    /// The same, with lines of redis.conf.
    pub fn with(primaries: usize, settings: &[&'static str]) -> Self {
        let mut cluster = Self { nodes: Vec::new(), settings: [SETTINGS, settings].concat() };
        for index in 0..primaries {
            let node = Server::with(&cluster.settings);
            let first = index * SLOTS / primaries;
            let end = (index + 1) * SLOTS / primaries;
            node.client().run(cmd!("CLUSTER", "SET-CONFIG-EPOCH", index + 1));
            node.client().run(cmd!("CLUSTER", "ADDSLOTSRANGE", first, end - 1));
            cluster.join(node);
        }
        cluster.wait_until_agreed();
        cluster
    }

    /// Adds a primary without slots and returns its index.
    pub fn add_node(&mut self) -> usize {
        self.join(Server::with(&self.settings));
        self.wait_until_agreed();
        self.nodes.len() - 1
    }

    pub fn add_replica(&mut self, primary: usize) -> usize {
        let index = self.add_node();
        self.nodes[index].client().run(cmd!("CLUSTER", "REPLICATE", self.id(primary)));
        self.nodes[index].catch_up(&self.nodes[primary]);
        self.wait_until_agreed();
        let role = format!("slave {}", self.id(primary));
        wait_until("all nodes know of the replica", || {
            self.nodes.iter().all(|node| node.client().text("CLUSTER NODES").contains(&role))
        });
        index
    }

    pub fn id(&self, index: usize) -> String {
        self.nodes[index].client().text("CLUSTER MYID")
    }

    /// A stock cluster client.
    pub fn connect(&self) -> ClusterConnection {
        let client = ClusterClient::new(self.nodes.iter().map(Server::url));
        client.and_then(|client| client.get_connection()).expect("the cluster accepts a client")
    }

    pub fn slot(&self, key: &str) -> u16 {
        self.nodes[0].client().get(cmd!("CLUSTER", "KEYSLOT", key))
    }

    /// The index of the primary that serves `slot`.
    pub fn owner(&self, slot: u16) -> usize {
        let ranges = slot_ranges(&mut self.nodes[0].client());
        let range = ranges.iter().find(|(first, last, _)| (*first..=*last).contains(&slot));
        let port = range.expect("the slot is served").2;
        self.nodes.iter().position(|node| node.port == port).expect("a node of ours")
    }

    /// Opens a classic migration of `slot`.
    pub fn begin_migration(&self, slot: u16, from: usize, to: usize) {
        self.nodes[to].client().run(cmd!("CLUSTER", "SETSLOT", slot, "IMPORTING", self.id(from)));
        self.nodes[from].client().run(cmd!("CLUSTER", "SETSLOT", slot, "MIGRATING", self.id(to)));
    }

    /// Moves one key. Without REPLACE, a key that exists on both nodes fails the test.
    pub fn move_key(&self, key: &str, from: usize, to: usize) {
        let port = self.nodes[to].port;
        self.nodes[from].client().run(cmd!("MIGRATE", "127.0.0.1", port, key, 0, 60_000));
    }

    /// Moves the keys that are left, one at a time, and hands the slot over.
    pub fn finish_migration(&self, slot: u16, from: usize, to: usize) {
        let mut source = self.nodes[from].client();
        while let Some(key) =
            source.get::<Vec<String>>(cmd!("CLUSTER", "GETKEYSINSLOT", slot, 1)).pop()
        {
            self.move_key(&key, from, to);
        }
        for index in [to, from] {
            self.nodes[index].client().run(cmd!("CLUSTER", "SETSLOT", slot, "NODE", self.id(to)));
        }
    }

    pub fn has_atomic_migration(&self) -> bool {
        ["cluster|migration", "cluster|migrateslots"]
            .iter()
            .any(|command| self.nodes[0].has_command(command))
    }

    /// Valkey starts one on the source, and Redis on the target.
    pub fn begin_atomic_migration(&self, slot: u16, from: usize, to: usize) {
        if self.nodes[from].is_valkey() {
            let command =
                cmd!("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", slot, slot, "NODE", self.id(to));
            self.nodes[from].client().run(command);
        } else {
            self.nodes[to].client().run(cmd!("CLUSTER", "MIGRATION", "IMPORT", slot, slot));
        }
    }

    /// Waits until all nodes know each other, are up and have the same slot map.
    pub fn wait_until_agreed(&self) {
        let mut clients: Vec<Client> = self.nodes.iter().map(Server::client).collect();
        wait_until("the nodes agree", || {
            let expected = slot_ranges(&mut clients[0]);
            clients.iter_mut().all(|client| {
                let known = client.text("CLUSTER NODES");
                known.lines().count() == self.nodes.len()
                    && !known.contains("handshake")
                    && client.text("CLUSTER INFO").contains("cluster_state:ok")
                    && slot_ranges(client) == expected
            })
        });
    }

    fn join(&mut self, node: Server) {
        for other in &self.nodes {
            node.client().run(cmd!("CLUSTER", "MEET", "127.0.0.1", other.port));
        }
        self.nodes.push(node);
    }
}

/// First slot, last slot and the primary's port.
fn slot_ranges(client: &mut Client) -> Vec<(u16, u16, u16)> {
    let number = |value: &Value| redis::from_redis_value_ref(value).expect("a number");
    let ranges: Vec<Vec<Value>> = client.get("CLUSTER SLOTS");
    let summary = |range: &Vec<Value>| {
        let primary = range[2].as_sequence().expect("a node");
        (number(&range[0]), number(&range[1]), number(&primary[1]))
    };
    ranges.iter().map(summary).collect()
}
