//! The three ways to run Redis, behind one face.

use redis::FromRedisValue;
use shorten_testkit::{Cluster, IntoCommand, SentinelGroup, Server, wait_until};

use crate::support::{Gateway, Run, run};

/// Each has a replica.
pub enum Deployment {
    Standalone([Server; 2]),
    Sentinel(SentinelGroup),
    Cluster(Cluster),
}

impl Deployment {
    /// Runs `test` on each kind, with these lines of redis.conf.
    pub fn each(settings: &[&'static str], test: impl Fn(&mut Self)) {
        let standalone = [(); 2].map(|()| Server::with(settings));
        standalone[1].follow(&standalone[0]);
        test(&mut Self::Standalone(standalone));
        test(&mut Self::Sentinel(SentinelGroup::start(settings)));
        let mut cluster = Cluster::with(2, settings);
        cluster.add_replica(0);
        test(&mut Self::Cluster(cluster));
    }

    /// The replica is the last, and follows the first.
    pub fn nodes(&mut self) -> &mut [Server] {
        match self {
            Self::Standalone(nodes) | Self::Sentinel(SentinelGroup { nodes, .. }) => nodes,
            Self::Cluster(cluster) => &mut cluster.nodes,
        }
    }

    /// `--redis`, and further flags. Behind Sentinel the address in the first is not used.
    pub fn address(&self) -> (String, Vec<String>) {
        match self {
            Self::Standalone(nodes) => (nodes[0].url(), Vec::new()),
            Self::Sentinel(group) => (group.sentinel.url(), group.flags().into()),
            Self::Cluster(cluster) => (cluster.nodes[1].url(), Vec::new()),
        }
    }

    pub fn run(&self, line: &str) -> Run {
        self.run_as("", line)
    }

    /// `user` was made by [`Self::add_user`].
    pub fn run_as(&self, user: &str, line: &str) -> Run {
        let (url, flags) = self.address();
        let url =
            if user.is_empty() { url } else { url.replace("//", &format!("//{user}:secret@")) };
        run(&url, &Vec::from_iter(line.split(' ').chain(flags.iter().map(String::as_str))))
    }

    pub fn add_user(&mut self, name: &str, rules: &str) {
        self.nodes().iter().for_each(|node| drop(node.user(name, rules)));
    }

    pub fn gateway(&self) -> Gateway {
        self.gateway_with(&[])
    }

    pub fn gateway_with(&self, more: &[&str]) -> Gateway {
        let (url, flags) = self.address();
        Gateway::start(
            &url,
            &Vec::from_iter(flags.iter().map(String::as_str).chain(more.iter().copied())),
        )
    }

    /// Runs each line on the primary that serves its first argument.
    #[track_caller]
    pub fn send<T: FromRedisValue>(&self, lines: impl IntoIterator<Item: IntoCommand>) -> Vec<T> {
        match self {
            Self::Standalone(nodes) => nodes[0].client().batch(lines),
            Self::Sentinel(group) => group.nodes[group.primary()].client().batch(lines),
            Self::Cluster(cluster) => {
                let mut connection = cluster.connect();
                lines
                    .into_iter()
                    .map(|line| line.into_command().query(&mut connection).unwrap())
                    .collect()
            }
        }
    }

    pub fn fill(&self, lines: impl IntoIterator<Item: IntoCommand>) {
        self.send::<redis::Value>(lines);
    }

    /// Of all servers, the replica too.
    pub fn wait_for_keys(&mut self, pattern: &str, count: usize) {
        wait_until("every server has the keys that it should", || {
            let keys = self
                .nodes()
                .iter()
                .flat_map(|node| node.client().get::<Vec<String>>(format!("KEYS {pattern}")));
            std::collections::HashSet::<String>::from_iter(keys).len() == count
        });
    }
}
