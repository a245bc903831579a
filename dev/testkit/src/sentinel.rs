//! A primary and a replica behind a Sentinel.

use std::collections::HashMap;

use crate::{Server, cmd, wait_until};

pub struct SentinelGroup {
    /// The first starts as the primary.
    pub nodes: [Server; 2],
    pub sentinel: Server,
}

impl SentinelGroup {
    /// The name that the Sentinel knows them by.
    pub const NAME: &str = "links";

    pub fn start(settings: &[&str]) -> Self {
        let nodes = [(); 2].map(|()| Server::with(settings));
        nodes[1].follow(&nodes[0]);
        let sentinel = Server::without_module(&[
            &format!("sentinel monitor {} 127.0.0.1 {} 1", Self::NAME, nodes[0].port),
            &format!("sentinel down-after-milliseconds {} 3000", Self::NAME),
            &format!("sentinel failover-timeout {} 5000", Self::NAME),
        ]);
        let mut client = sentinel.client();
        wait_until("the Sentinel knows the replica", || {
            let replicas: Vec<HashMap<String, String>> =
                client.get(cmd!("SENTINEL", "REPLICAS", Self::NAME));
            replicas.iter().any(|replica| replica["master-link-status"] == "ok")
        });
        Self { nodes, sentinel }
    }

    /// The index of the node that the Sentinel names.
    pub fn primary(&self) -> usize {
        let question = cmd!("SENTINEL", "GET-MASTER-ADDR-BY-NAME", Self::NAME);
        let (_, port): (String, u16) = self.sentinel.client().get(question);
        self.nodes.iter().position(|node| node.port == port).expect("a node of ours")
    }

    /// Returns once the Sentinel names the other node. The old primary may not know yet.
    pub fn fail_over(&self) {
        let old = self.primary();
        let mut client = self.sentinel.client();
        self.nodes[1 - old].catch_up(&self.nodes[old]);
        wait_until("the Sentinel finds the replica fit", || {
            client.try_query::<()>(cmd!("SENTINEL", "FAILOVER", Self::NAME)).is_ok()
        });
        wait_until("the Sentinel has failed over", || self.primary() != old);
    }

    /// The flags with which shorten-cli finds the primary.
    pub fn flags(&self) -> [String; 4] {
        ["--sentinel".into(), self.sentinel.url(), "--sentinel-name".into(), Self::NAME.into()]
    }
}
