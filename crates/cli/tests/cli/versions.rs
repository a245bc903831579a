//! A module of another release. The build with faults stands for the next one.

use shorten_testkit::{Cluster, Server, faulty_module, module, wait_until};

use crate::support::{Gateway, import, run};

const MISMATCH: &str = "must be of one release";

#[test]
fn only_upgrade_unload_and_check_take_another_version_and_the_gateway_keeps_trying() {
    let server = Server::custom(Some(faulty_module()), &[]);
    server.client().run("SHORTEN.ALIAS docs https://example.com/");
    let url = server.url();
    for args in [&["export"][..], &["list"], &["stats", "docs"], &["namespaces"]] {
        run(&url, args).ends(3, &[MISMATCH, env!("CARGO_PKG_VERSION")]);
    }
    import(&url, "https://example.com/new\n", &[]).ends(3, &[MISMATCH]);
    run(&url, &["config", "set", "audit", "yes"]).ends(1, &[MISMATCH]);
    assert!(run(&url, &["check"]).ends(1, &["1 key: 1 finding"]).out.contains(MISMATCH));
    run(&url, &["unload", "--dry-run"]).ends(0, &[]);
    let gateway = Gateway::start(&url, &[]);
    gateway.refuses("/docs", 503);

    run(&url, &["upgrade", module().to_str().unwrap()]).ends(0, &[]);
    wait_until("it serves", || gateway.get("/docs").status == 302);
    run(&url, &["check"]).ends(0, &["1 server"]);
}

#[test]
fn one_node_of_another_version_stops_an_import_before_it_writes() {
    let cluster = Cluster::start(2);
    run(&cluster.nodes[1].url(), &["upgrade", faulty_module().to_str().unwrap()]).ends(0, &[]);
    let rows: String = (0..20).map(|n| format!("https://example.com/{n}\n")).collect();
    import(&cluster.nodes[0].url(), rows, &[]).ends(3, &[MISMATCH]);
    assert_eq!(cluster.nodes[0].client().number("DBSIZE"), 0);
}
