//! `serve --click-stream`.

use std::process::Command;

use shorten_testkit::{Server, wait_until};

use crate::deployment::Deployment;
use crate::support::{BROWSER, Gateway, IPHONE, PREVIEW_BOT};

const E: &str = "https://example.com";

type Entries = Vec<(String, Vec<String>)>;

#[test]
fn a_consumer_group_gets_each_counted_visit_and_nothing_else() {
    Deployment::each(&[], |site| {
        site.fill([
            format!("SHORTEN.RESTORE once {E} NS acme MAXVISITS 1 FALLBACK {E}/over ID {{once}}1"),
            format!("SHORTEN.ALIAS docs {E} NS acme"),
            "XGROUP CREATE clicks pipeline $ MKSTREAM".into(),
        ]);
        let gateway = site.gateway_with(&[
            "--click-stream",
            "clicks",
            "--ns",
            "acme",
            "--country-header",
            "Geo",
        ]);
        for method in ["GET", "POST", "GET"] {
            gateway.send(
                method,
                "/once",
                &[IPHONE, "Geo: fr", "Referer: https://news.example.org/a"],
            );
        }
        gateway.send("GET", "/docs", &[PREVIEW_BOT]);
        gateway.send("HEAD", "/docs", &[BROWSER]);
        gateway.get("/nothing");
        gateway.send("GET", "/docs.", &["User-Agent: curl/8.5.0"]);
        wait_until("both are written", || gateway.metric("clicks_written_total") >= 2);

        let read =
            site.send::<Vec<(String, Entries)>>(["XREADGROUP GROUP pipeline a STREAMS clicks >"]);
        assert_eq!(
            Vec::from_iter(read[0][0].1.iter().map(|(_, fields)| fields.join(" "))),
            [
                "namespace acme code once referrer news.example.org browser Safari country FR device ios id {once}1",
                "namespace acme code docs referrer  browser curl country  device  id ",
            ]
        );
    });
}

#[test]
fn the_stream_is_capped() {
    let server = Server::with(&["stream-node-max-entries 10"]);
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}"));
    let gateway =
        Gateway::start(&server.url(), &["--click-stream", "clicks", "--click-stream-length", "20"]);
    (0..200).for_each(|_| drop(gateway.location("/docs")));
    wait_until("all are written", || gateway.metric("clicks_written_total") == 200);
    assert_eq!(client.entry::<u64>("XINFO STREAM clicks", "entries-added"), 200);
    assert!((20..=30).contains(&client.number("XLEN clicks")));
}

#[test]
fn a_stream_that_cannot_be_written_stops_no_redirect_and_shows_in_the_metrics() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}"));
    client.run("SET taken 1");
    drop(server.user("gateway", "+@all ~link:* ~taken"));
    for key in ["taken", "forbidden"] {
        let gateway = Gateway::start(
            &server.url().replace("//", "//gateway:secret@"),
            &["--click-stream", key],
        );
        (0..3).for_each(|_| assert_eq!(gateway.location("/docs"), E));
        wait_until("the loss shows", || gateway.metric("clicks_lost_total") == 3);
        assert_eq!(gateway.metric("clicks_written_total"), 0);
    }
    assert_eq!(client.entry::<u64>("SHORTEN.INFO docs", "visits"), 6);
}

#[test]
fn a_frozen_stream_node_holds_up_no_redirect_and_gets_its_clicks_before_the_gateway_ends() {
    let cluster = shorten_testkit::Cluster::with(2, &["cluster-require-full-coverage no"]);
    let of_link = cluster.owner(cluster.slot("docs"));
    let key = ["a", "b", "c", "d"]
        .into_iter()
        .find(|key| cluster.owner(cluster.slot(key)) != of_link)
        .unwrap();
    cluster.nodes[of_link].client().run(format!("SHORTEN.ALIAS docs {E}"));
    let mut gateway = Gateway::start(
        &cluster.nodes[of_link].url(),
        &["--click-stream", key, "--redis-timeout", "9000"],
    );
    let mut stream_node = cluster.nodes[1 - of_link].client();
    stream_node.run("CLIENT PAUSE 9000000 WRITE");
    // More than one batch, so that some are still in the gateway.
    (0..400).for_each(|_| assert_eq!(gateway.location("/docs"), E));
    assert!(Command::new("kill").arg(gateway.process.id().to_string()).status().unwrap().success());
    wait_until("it has stopped listening", || {
        std::net::TcpStream::connect(&gateway.address).is_err()
    });
    stream_node.run("CLIENT UNPAUSE");
    assert!(gateway.process.wait().unwrap().success());
    assert_eq!(stream_node.number(format!("XLEN {key}")), 400);
}
