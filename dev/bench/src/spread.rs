//! Five-character codes on a real cluster: how evenly they spread and how often they collide.

use std::net::TcpStream;

use shorten_core::key::slot;
use shorten_testkit::{Cluster, cmd};

use crate::urls::Urls;
use crate::wire::{self, EncodedPipeline};

const NODES: usize = 3;

/// In a new [`Cluster`].
pub fn owner(slot: usize, nodes: usize) -> usize {
    (1..nodes).filter(|node| slot >= node * slot::COUNT / nodes).count()
}

pub fn run(urls: &Urls, links: usize) {
    let cluster = Cluster::start(NODES);
    let mut batches: [EncodedPipeline; NODES] = Default::default();
    for url in (0..links).map(|n| urls.nth(n)) {
        batches[owner(slot::of(url.as_bytes()).into(), NODES)]
            .push(&["SHORTEN", &url, "LENGTH", "5"]);
    }

    let mut collisions = 0;
    let mut per_node = Vec::new();
    let mut per_slot = Vec::<f64>::new();
    for (index, (node, batch)) in cluster.nodes.iter().zip(&batches).enumerate() {
        let stream = TcpStream::connect(("127.0.0.1", node.port)).expect("the node listens");
        assert_eq!(wire::strings(&batch.send(&stream)).len(), batch.commands());
        let mut client = node.client();
        collisions += client.stat("collisions");
        per_node.push(client.number("DBSIZE"));
        let own_slots = (0..slot::COUNT).filter(|&slot| owner(slot, NODES) == index);
        per_slot.extend(
            client.batch::<f64>(own_slots.map(|slot| cmd!("CLUSTER", "COUNTKEYSINSLOT", slot))),
        );
    }

    let mean = links as f64 / slot::COUNT as f64;
    let deviation = (per_slot.iter().map(|count| (count - mean).powi(2)).sum::<f64>()
        / slot::COUNT as f64)
        .sqrt();
    // The nth uniform code meets n / (codes - n) taken ones before it finds a free one.
    let uniform: f64 = (0..links).map(|n| n as f64 / (62_f64.powi(5) - n as f64)).sum();
    println!("\n{links} links of LENGTH 5 on {NODES} nodes: {per_node:?}");
    println!("  links per slot: {mean:.1} ± {deviation:.1}; uniform would be ± {:.1}", mean.sqrt());
    let ratio = collisions as f64 / uniform;
    println!(
        "  collisions: {collisions}; uniform would be {uniform:.0}; ratio {ratio:.3} ± {:.3}",
        uniform.sqrt().recip()
    );
}
