//! A command that cannot see all links fails, instead of reporting on the part that it saw.

use shorten_testkit::{Cluster, SentinelGroup, Server, free_port, wait_until};

use crate::deployment::Deployment;
use crate::support::{Answer, Gateway, ask, run};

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
    wait_until("the first node knows it", || {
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
    let group = SentinelGroup::start(&[]);
    // With this, it cannot put things right by a failover.
    group.sentinel.client().run(format!("SENTINEL SET {} quorum 2", SentinelGroup::NAME));
    let mut named = group.nodes[0].client();
    let site = Deployment::Sentinel(group);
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
fn a_replica_is_read_in_full_only_while_it_is_in_sync() {
    let (primary, replica) = (Server::start(), Server::start());
    primary.client().run(format!("SHORTEN.ALIAS docs {E}"));
    replica.client().run(format!("REPLICAOF 127.0.0.1 {}", free_port()));
    run(&replica.url(), &["export"]).ends(3, &["not in sync"]);
    let gateway = Gateway::start(&replica.url(), &["--no-count"]);
    gateway.refuses("/docs", 503);
    replica.follow(&primary);
    wait_until("the gateway serves", || gateway.get("/docs").status == 302);
    run(&replica.url(), &["export"]).ends(0, &["Exported 1 link"]);

    // Links that it has still work when the primary is gone, but a list could miss some.
    replica.client().run(format!("REPLICAOF 127.0.0.1 {}", free_port()));
    Gateway::start(&replica.url(), &["--no-count"]).location("/docs");
    let mut admin =
        Gateway::start(&replica.url(), &["--admin-listen", "127.0.0.1:0", "--admin-open"]);
    let list =
        Answer::read(ask(&admin.next_address(), "GET", "/api/v1/links", &["Host: localhost"]));
    assert!(list.status == 503 && list.body.contains("not in sync"), "{list:?}");
}

#[test]
fn an_erasure_says_when_its_user_cannot_reach_all_namespaces() {
    const NOTE: &str = "only some namespaces";
    let server = Server::with(&["user acme on >secret ~link:acme:* +@all"]);
    let tenant = server.url().replace("//", "//acme:secret@");
    run(&tenant, &["erase", E, "--yes"]).ends(0, &[NOTE]);
    assert!(!run(&server.url(), &["erase", E, "--yes"]).ends(0, &[]).err.contains(NOTE));
}
