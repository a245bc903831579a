//! A command that cannot see all links fails, instead of reporting on the part that it saw.

use shorten_testkit::{Cluster, Server, Watched, free_port, wait_until};

use crate::deployment::Deployment;
use crate::support::run;

const E: &str = "https://example.com";
const SCANS: [&[&str]; 4] = [&["export"], &["erase", E, "--yes"], &["list"], &["namespaces"]];

#[test]
fn nodes_that_announce_one_address_are_not_taken_for_the_whole_cluster() {
    let cluster = Cluster::start(3);
    let first = &cluster.nodes[0];
    for node in &cluster.nodes {
        node.client().run(format!(
            "CONFIG SET cluster-preferred-endpoint-type hostname cluster-announce-port {}",
            first.port
        ));
    }
    wait_until("the first node has heard of it", || {
        first.client().text("CLUSTER NODES").matches(&format!(":{}@", first.port)).count() == 3
    });
    for args in SCANS {
        run(&first.url(), args).ends(3, &["lack 10923 slots"]);
    }
    for args in [&["check"][..], &["config", "add", "deny-hosts", "bad.example"]] {
        run(&first.url(), args).ends(3, &["announce one address"]);
    }
}

#[test]
fn a_node_whose_cluster_command_is_renamed_is_not_taken_for_a_lone_server() {
    let node = Server::with(&["cluster-enabled yes", "rename-command CLUSTER HIDDEN"]);
    for args in SCANS {
        run(&node.url(), args).ends(3, &["CLUSTER"]);
    }
}

#[test]
fn a_replica_that_a_sentinel_names_is_not_used() {
    let watched = Watched::start(&[]);
    // With this, it cannot put things right by a failover.
    watched.sentinel.client().run(format!("SENTINEL SET {} quorum 2", Watched::NAME));
    let mut named = watched.nodes[0].client();
    let site = Deployment::Sentinel(watched);
    let running = [site.gateway(), site.gateway_with(&["--no-count"])];
    running.iter().for_each(|gateway| gateway.refuses("/docs", 404));

    named.run(format!("REPLICAOF 127.0.0.1 {}", free_port()));
    for args in SCANS {
        site.run(&args.join(" ")).ends(3, &["is a replica"]);
    }
    site.gateway().refuses("/docs", 503);
    for gateway in &running {
        wait_until("it has noticed", || gateway.get("/docs").status == 503);
    }
    named.batch::<()>(["REPLICAOF NO ONE".into(), format!("SHORTEN.ALIAS docs {E}")]);
    wait_until("it serves again", || running[0].get("/docs").status == 302);
}

#[test]
fn a_replica_is_exported_only_while_it_is_in_sync() {
    let (primary, replica) = (Server::start(), Server::start());
    primary.client().run(format!("SHORTEN {E}"));
    replica.client().run(format!("REPLICAOF 127.0.0.1 {}", free_port()));
    run(&replica.url(), &["export"]).ends(3, &["not in sync"]);
    replica.follow(&primary);
    run(&replica.url(), &["export"]).ends(0, &["Exported 1 link"]);
}
