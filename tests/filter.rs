//! The Bloom filter: that it is used, keeps its error rate and never hides a link.

use redis::Value;
use shorten_testkit::{Client, Server, cmd, faulty_module, wait_until};

use crate::support::{
    E, assert_planted, filter_on, filtered, load_module, plant, url, wait_for_filter,
};

const PROBES: usize = 20_000;

/// The share of these absent codes that got as far as the keyspace.
fn error_rate(client: &mut Client, codes: impl Iterator<Item = String>) -> f64 {
    let counts = |client: &mut Client| {
        let lookups = client.info("stats", "keyspace_misses").parse::<u64>().unwrap();
        [lookups, client.stat("bloom_false_positives"), client.stat("bloom_rejections")]
    };
    let before = counts(client);
    let answers: Vec<Value> = client.batch(codes.take(PROBES).map(|code| cmd!("EXPAND", code)));
    assert!(answers.iter().all(|answer| *answer == Value::Nil));
    let after = counts(client);
    let [lookups, false_positives, rejections] =
        [0, 1, 2].map(|index| after[index] - before[index]);
    assert_eq!((lookups, lookups + rejections), (false_positives, PROBES as u64));
    lookups as f64 / PROBES as f64
}

fn strangers() -> impl Iterator<Item = String> {
    (0..).map(|n| format!("absent{n}"))
}

#[test]
fn it_grows_with_the_data_at_its_error_rate() {
    let server = filtered(&[]);
    let mut client = server.client();
    for links in [1000, 30_000, 200_000] {
        // One script, so that the filter must cope before any rebuild.
        plant(&mut client, links);
        assert!(error_rate(&mut client, strangers()) < 0.0125);
        wait_for_filter(&mut client);
        assert!(error_rate(&mut client, strangers()) < 0.0125);
    }
    assert!(client.stat("bloom_bytes") < 3 * 200_000);
    assert_planted(&mut client, 0..200_000);

    client.run("CONFIG SET shorten.bloom-error-rate 0.0001");
    wait_for_filter(&mut client);
    assert!(error_rate(&mut client, strangers()) < 0.0005);
}

#[test]
fn it_forgets_and_shrinks_after_mass_removal() {
    let each =
        |call: &str| cmd!("EVAL", format!("for n = 1000, 99999 do redis.call({call}) end"), 0);
    for removal in [
        each("'DEL', 'link:{' .. n .. '}'"),
        each("'PEXPIRE', 'link:{' .. n .. '}', 1"),
        cmd!("FLUSHALL"),
    ] {
        let server = filtered(&[]);
        let mut client = server.client();
        plant(&mut client, 100_000);
        wait_for_filter(&mut client);
        assert!(client.stat("bloom_bytes") > 100_000);

        client.run(removal);
        wait_until("the links are gone", || client.number("DBSIZE") <= 1000);
        wait_for_filter(&mut client);
        assert!(client.stat("bloom_bytes") < 20_000);
        assert!(error_rate(&mut client, (1000..).map(|n| n.to_string())) < 0.0125);
        let left = client.number("DBSIZE") as usize;
        assert_planted(&mut client, 0..left);
    }
}

#[test]
fn it_is_sized_by_the_links_not_by_the_hosts_keys() {
    let server = Server::without_module(&[filter_on()]);
    let mut client = server.client();
    client.run("DEBUG POPULATE 200000");
    plant(&mut client, 100);
    load_module(&mut client);
    wait_until("the filter is ready", || {
        assert!(client.stat("bloom_bytes") < 20_000);
        client.info("shorten", "shorten_bloom_state") == "ready"
    });
    assert_planted(&mut client, 0..100);
}

#[test]
fn loading_onto_a_million_links_hides_none_during_or_after_the_build() {
    let server = Server::without_module(&[filter_on()]);
    let mut client = server.client();
    plant(&mut client, 1_000_000);
    load_module(&mut client);

    let mut added = Vec::new();
    while client.info("shorten", "shorten_bloom_state") == "building" {
        assert_planted(&mut client, (added.len()..1_000_000).step_by(50_021));
        added.push(client.text(cmd!("SHORTEN", url(added.len()))));
    }
    assert!(added.len() > 10, "the build let only {} rounds through", added.len());
    assert_planted(&mut client, 0..1_000_000);
    let answers: Vec<Option<String>> = client.batch(added.iter().map(|code| cmd!("EXPAND", code)));
    assert!(answers.iter().all(Option::is_some));
    assert!(error_rate(&mut client, strangers()) < 0.0125);
}

#[test]
fn a_link_expands_however_it_arrived() {
    let (server, other) = (filtered(&[]), Server::without_module(&[]));
    let (mut client, mut sender) = (server.client(), other.client());
    client.run(format!("MSET a {E} b {E}"));
    let dump: Vec<u8> = client.get("DUMP a");
    sender.run(format!("SET link:{{migrated}} {E}"));
    wait_for_filter(&mut client);

    sender.run(format!("MIGRATE 127.0.0.1 {} link:{{migrated}} 0 60000", server.port));
    client.run(format!("SET link:{{set}} {E}"));
    client.run(format!("APPEND link:{{appended}} {E}"));
    client.run(format!("HSET link:{{hash}} format 1 url {E}"));
    client.run("RENAME a link:{renamed}");
    client.run("COPY b link:{copied}");
    client.run(cmd!("RESTORE", "link:{restored}", 0, dump));
    for code in ["migrated", "set", "appended", "hash", "renamed", "copied", "restored"] {
        assert_eq!(client.maybe(cmd!("EXPAND", code)).as_deref(), Some(E), "{code}");
    }
}

#[test]
fn links_and_clients_stay_right_when_keys_change_database() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("MSET link:{{moved}} {E} link:{{copied}} {E} marker here"));
    for line in ["MOVE link:{moved} 1", "COPY link:{copied} link:{copy} DB 1"] {
        client.run(line);
        assert_eq!(client.maybe("GET marker").as_deref(), Some("here"), "{line} moved the client");
    }
    client.run("SWAPDB 0 1");
    assert_eq!(client.batch::<String>(["EXPAND moved", "EXPAND copy"]), [E, E]);

    let is_off = client.info("shorten", "shorten_bloom_state") == "off";
    assert_eq!(
        (is_off, server.log().contains("Bloom filter is off")),
        (server.is_valkey(), server.is_valkey())
    );
}

#[test]
fn a_swap_that_puts_links_behind_the_scan_restarts_it() {
    let server = Server::without_module(&[]);
    let mut client = server.client();
    client.run("SELECT 1");
    plant(&mut client, 300_000);
    load_module(&mut client);
    // Memory appears once the links have been counted, and the scan that fills it begins.
    wait_until("the filling is under way", || {
        server.is_valkey() || client.stat("bloom_bytes") > 300_000
    });
    client.run("SWAPDB 0 1");
    client.settle();
    client.run("SELECT 0");
    assert_planted(&mut client, (0..300_000).step_by(7));
}

#[test]
fn it_can_be_switched_off_and_on() {
    let server = filtered(&["shorten.bloom no"]);
    let mut client = server.client();
    for links in [1000, 2000] {
        assert_eq!(client.info("shorten", "shorten_bloom_state"), "off");
        plant(&mut client, links);
        assert_planted(&mut client, 0..links);
        client.run("CONFIG SET shorten.bloom yes");
        wait_for_filter(&mut client);
        assert_planted(&mut client, 0..links);
        client.run("CONFIG SET shorten.bloom no");
        client.settle();
        assert_eq!(client.stat("bloom_bytes"), 0);
    }
}

#[test]
fn a_wrong_filter_overwrites_nothing() {
    let server = Server::custom(Some(faulty_module()), &[filter_on()]);
    let mut client = server.client();
    client.run("SHORTEN.FAULT NO-UPKEEP");
    client.run(format!("SET link:{{TlvtlK8}} {E}/other"));
    assert_eq!(client.maybe("EXPAND TlvtlK8"), None, "the fault is in place");
    assert_ne!(client.text(format!("SHORTEN {E}/p")), "TlvtlK8");
    client.refuses(format!("SHORTEN.ALIAS TlvtlK8 {E}/p"), "TAKEN", "elsewhere");
    assert_eq!(client.text("GET link:{TlvtlK8}"), format!("{E}/other"));
}
