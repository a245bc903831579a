//! The gateway while Redis is down, full, read-only, stalled or resharding.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use shorten_testkit::{Cluster, Server, cmd, wait_until};

use crate::gateway::start_held;
use crate::support::{Answer, BROWSER, Gateway, ask};

const URL: &str = "https://example.com/p";

fn signal(name: &str, process: u32) {
    let line = format!("kill -{name} {process}");
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

fn with_links(settings: &[&str]) -> Server {
    let server = Server::with(settings);
    server.client().run(format!("SHORTEN.ALIAS docs {URL}"));
    server.client().run(format!("SHORTEN.ALIAS once {URL} MAXVISITS 1"));
    server
}

#[test]
fn it_answers_503_while_redis_is_down_and_recovers() {
    let mut server = with_links(&[]);
    server.client().run("SAVE");
    let running = Gateway::start(&server.url(), &[]);
    assert_eq!(running.location("/docs"), URL);
    server.kill();
    let gateways = [running, Gateway::start(&server.url(), &[])];
    for gateway in &gateways {
        for target in ["/docs", "/unknown", "/healthz", "/docs/qr.svg"] {
            gateway.refuses(target, 503);
        }
    }
    server.restart();
    for gateway in &gateways {
        wait_until("the gateway recovers", || gateway.get("/healthz").status == 200);
        assert_eq!(gateway.location("/docs"), URL);
    }
}

#[test]
fn redirects_go_on_uncounted_when_redis_refuses_writes() {
    let primary = with_links(&[]);
    let replica = Server::start();
    replica.follow(&primary);
    let goes_on = |server: &Server| {
        let gateway = Gateway::start(&server.url(), &[]);
        assert_eq!(gateway.location("/docs"), URL);
        gateway.refuses("/once", 200);
        gateway.submit("/once", "t").is_refusal(503);
        gateway.refuses("/unknown", 404);
        assert_eq!(gateway.metric("uncounted_total"), 1);
        assert!(gateway.get("/healthz").body.contains("count"));
    };
    goes_on(&replica);
    for [start, end] in [
        ["CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0"],
        ["CONFIG SET min-replicas-to-write 9", "CONFIG SET min-replicas-to-write 0"],
        ["CLIENT PAUSE 600000 WRITE", "CLIENT UNPAUSE"],
    ] {
        primary.client().run(start);
        goes_on(&primary);
        primary.client().run(end);
    }
    assert_eq!(primary.client().entry::<u64>("SHORTEN.INFO docs", "visits"), 0);

    replica.client().run("CONFIG RESETSTAT");
    assert_eq!(Gateway::start(&replica.url(), &["--no-count"]).location("/docs"), URL);
    assert!(!replica.client().text("INFO commandstats").to_lowercase().contains("redirect:"));
}

#[test]
fn a_stalled_redis_and_a_stalled_client_time_out() {
    let server = with_links(&[]);
    let gateway =
        Gateway::start(&server.url(), &["--redis-timeout", "0.3", "--client-timeout", "1"]);
    let mut stalled = TcpStream::connect(&gateway.address).unwrap();
    stalled.write_all(b"GET /docs HT").unwrap();
    server.set_frozen(true);
    gateway.refuses("/docs", 503);
    server.set_frozen(false);
    wait_until("the gateway recovers", || gateway.get("/docs").status == 302);
    stalled.set_nonblocking(true).unwrap();
    wait_until("the client is dropped", || matches!(stalled.read(&mut [0; 512]), Ok(0)));
}

#[test]
fn shutdown_answers_the_requests_under_way() {
    let (_server, relay, mut gateway) = start_held(&["--redis-timeout", "60"]);
    let request = ask(&gateway.address, "GET", "/docs", &[BROWSER]);
    relay.wait_until_holding();
    signal("TERM", gateway.process.id());
    wait_until("the port closes", || TcpStream::connect(&gateway.address).is_err());
    relay.release();
    assert_eq!(Answer::read(request).status, 302);
    assert!(gateway.process.wait().unwrap().success());
}

#[test]
fn a_cluster_is_served_through_a_migration_and_a_restart() {
    let mut cluster = Cluster::start(3);
    let mut redis = cluster.connect();
    let gateway = Gateway::start(&cluster.nodes[0].url(), &[]);
    for number in 0..20 {
        let url = format!("{URL}{number}");
        let code: String = cmd!("SHORTEN", url).query(&mut redis).unwrap();
        assert_eq!(gateway.location(&format!("/{code}")), url);
    }

    cmd!("SHORTEN.ALIAS", "docs", URL).exec(&mut redis).unwrap();
    gateway.location("/docs");
    let slot = cluster.slot("docs");
    let from = cluster.owner(slot);
    let to = (from + 1) % 3;
    cluster.begin_migration(slot, from, to);
    assert_eq!(gateway.location("/docs"), URL);
    cluster.move_key("link:{docs}", from, to);
    assert_eq!(gateway.location("/docs"), URL);
    cluster.finish_migration(slot, from, to);
    let mut owner = cluster.nodes[to].client();
    let before: u64 = owner.entry("SHORTEN.INFO docs", "visits");
    assert_eq!(gateway.location("/docs"), URL);
    assert_eq!(owner.entry::<u64>("SHORTEN.INFO docs", "visits"), before + 1);

    owner.run("SAVE");
    cluster.nodes[to].kill();
    gateway.refuses("/docs", 503);
    cluster.nodes[to].restart();
    wait_until("the gateway recovers", || gateway.get("/docs").status == 302);
}

#[test]
fn a_clusters_replica_takes_the_reads_and_later_the_place_of_a_silent_primary() {
    let mut cluster = Cluster::start(1);
    cluster.nodes[0].client().run(format!("SHORTEN.ALIAS docs {URL}"));
    let replica = cluster.add_replica(0);
    let mut primary = cluster.nodes[0].client();
    // A replica is listed only once it has taken a write.
    primary.run(format!("SHORTEN {URL}"));
    let replica_port = format!("({})", cluster.nodes[replica].port);
    wait_until("the replica is listed", || {
        format!("{:?}", primary.get::<redis::Value>("CLUSTER SLOTS")).contains(&replica_port)
    });
    let gateway = Gateway::start(&cluster.nodes[0].url(), &["--no-count", "--read-replicas"]);
    assert_eq!(gateway.location("/docs"), URL);
    assert!(!primary.text("INFO commandstats").to_lowercase().contains("cmdstat_shorten.redirect"));

    let counting = Gateway::start(&cluster.nodes[0].url(), &["--redis-timeout", "0.3"]);
    wait_until("the gateway has connected", || counting.get("/docs").status == 302);
    cluster.nodes[0].set_frozen(true);
    counting.refuses("/docs", 503);
    cluster.nodes[replica].client().run("CLUSTER FAILOVER TAKEOVER");
    wait_until("the gateway finds the new primary", || counting.get("/docs").status == 302);
}
