//! The Bloom filter: that it is used, keeps its error rate and never hides a link.

use redis::Value;
use shorten_testkit::{Client, Server, cmd, faulty_module, neighbour, wait_until};

use crate::support::{
    Clock, E, assert_planted, bloom_on, bloom_takes_several_databases, load_module, plant, url,
    wait_for_bloom, with_bloom,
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
    let server = with_bloom(&[]);
    let mut client = server.client();
    for links in [1000, 30_000, 200_000] {
        // One script, so that the filter must cope before any rebuild.
        plant(&mut client, links);
        assert!(error_rate(&mut client, strangers()) < 0.0125);
        wait_for_bloom(&mut client);
        assert!(error_rate(&mut client, strangers()) < 0.0125);
    }
    assert!(client.stat("bloom_bytes") < 3 * 200_000);
    assert_planted(&mut client, 0..200_000);

    client.run("CONFIG SET shorten.bloom-error-rate 0.0001");
    wait_for_bloom(&mut client);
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
        let server = with_bloom(&[]);
        let mut client = server.client();
        plant(&mut client, 100_000);
        wait_for_bloom(&mut client);
        assert!(client.stat("bloom_bytes") > 100_000);

        client.run(removal);
        wait_until("the links are gone", || client.number("DBSIZE") <= 1000);
        wait_for_bloom(&mut client);
        assert!(client.stat("bloom_bytes") < 20_000);
        assert!(error_rate(&mut client, (1000..).map(|n| n.to_string())) < 0.0125);
        let left = client.number("DBSIZE") as usize;
        assert_planted(&mut client, 0..left);
    }
}

#[test]
fn it_is_sized_by_the_links_not_by_the_hosts_keys() {
    let server = Server::without_module(&[bloom_on()]);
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
    let server = Server::without_module(&[bloom_on()]);
    let mut client = server.client();
    plant(&mut client, 1_000_000);
    load_module(&mut client);

    wait_until("the filter is ready", || {
        assert_planted(&mut client, (0..1_000_000).step_by(50_021));
        client.info("shorten", "shorten_bloom_state") == "ready"
    });
    assert_planted(&mut client, 0..1_000_000);
    assert!(error_rate(&mut client, strangers()) < 0.0125);
}

#[test]
fn a_link_that_arrives_between_any_two_slices_of_a_build_is_found() {
    const LINKS: usize = 20_000;
    let server = Clock::Racing.server(&[bloom_on(), "shorten.bloom no"]);
    let mut client = server.client();
    plant(&mut client, LINKS);
    client.run("CONFIG SET shorten.bloom yes");
    wait_until("the scan has begun", || client.stat("bloom_scans") == 1);

    let mut added = Vec::new();
    while client.stat("bloom_in_use") == 0 {
        assert_planted(&mut client, (added.len()..LINKS).step_by(5003));
        added.push(client.text(cmd!("SHORTEN", url(added.len()))));
        let one_slice =
            [Clock::Stepping.command(), "SHORTEN.FAULT BLOOM-SLICE", Clock::Racing.command()];
        client.batch::<Value>(["MULTI"].into_iter().chain(one_slice).chain(["EXEC"]));
    }
    assert!(added.len() > 10, "the build took only {} slices", added.len());
    assert_planted(&mut client, 0..LINKS);
    let answers: Vec<Option<String>> = client.batch(added.iter().map(|code| cmd!("EXPAND", code)));
    assert!(answers.iter().all(Option::is_some));
}

#[test]
fn a_link_expands_however_it_arrived() {
    let (server, other) = (with_bloom(&[]), Server::without_module(&[]));
    let (mut client, mut sender) = (server.client(), other.client());
    client.run(format!("MSET a {E} b {E}"));
    let dump: Vec<u8> = client.get("DUMP a");
    sender.run(format!("SET link:{{migrated}} {E}"));
    wait_for_bloom(&mut client);

    sender.run(format!("MIGRATE 127.0.0.1 {} link:{{migrated}} 0 60000", server.port));
    client.run(format!("SET link:{{set}} {E}"));
    client.run(format!("APPEND link:{{appended}} {E}"));
    client.run(format!("HSET link:{{hash}} format 1 url {E}"));
    client.run("RENAME a link:{renamed}");
    client.run("COPY b link:{copied}");
    client.run(cmd!("RESTORE", "link:{restored}", 0, dump));
    for code in ["migrated", "set", "appended", "hash", "renamed", "copied", "restored"] {
        assert_eq!(client.optional_text(cmd!("EXPAND", code)).as_deref(), Some(E), "{code}");
    }
}

#[test]
fn links_and_clients_stay_right_when_keys_change_database() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("MSET link:{{moved}} {E} link:{{copied}} {E} marker here"));
    for line in ["MOVE link:{moved} 1", "COPY link:{copied} link:{copy} DB 1"] {
        client.run(line);
        assert_eq!(
            client.optional_text("GET marker").as_deref(),
            Some("here"),
            "{line} moved the client"
        );
    }
    client.run("SWAPDB 0 1");
    assert_eq!(client.batch::<String>(["EXPAND moved", "EXPAND copy"]), [E, E]);
}

#[test]
fn it_is_off_where_a_listener_breaks_move_and_on_where_the_release_has_the_fix() {
    let probe = Server::custom(Some(neighbour()), &[]);
    let mut client = probe.client();
    client.batch::<Value>(["MSET moved a marker here", "MOVE moved 1"]);
    let is_faulty = client.optional_text("GET marker").is_none();
    let version = client.info("server", "valkey_version");
    let version: Vec<u32> = version.split('.').filter_map(|part| part.parse().ok()).collect();

    let server = Server::start();
    let is_off = server.client().info("shorten", "shorten_bloom_state") == "off";
    assert_eq!(is_off, server.log().contains("Bloom filter is off"));
    if is_faulty || !server.is_valkey() || version >= vec![9, 0, 5] {
        assert_eq!(is_off, is_faulty);
    }
}

#[test]
fn a_build_ends_and_misses_nothing_however_often_databases_are_swapped() {
    if !bloom_takes_several_databases() {
        return;
    }
    // The links' own database, with one that the scan has passed; then two empty ones.
    for swap in ["SWAPDB 0 5", "SWAPDB 7 8"] {
        let server = Server::without_module(&[]);
        let mut client = server.client();
        client.run("SELECT 5");
        plant(&mut client, 200_000);
        load_module(&mut client);
        wait_until("the build has ended", || {
            client.run(swap);
            client.stat("bloom_in_use") == 1
        });
        if client.number("DBSIZE") == 0 {
            client.run(swap);
        }
        assert_planted(&mut client, (0..200_000).step_by(7));
    }
}

#[test]
fn it_shrinks_after_flushdb_whatever_other_databases_hold() {
    if !bloom_takes_several_databases() {
        return;
    }
    let server = Server::start();
    let mut client = server.client();
    client.batch::<Value>(["SELECT 1", "DEBUG POPULATE 100000", "SELECT 0"]);
    plant(&mut client, 100_000);
    wait_for_bloom(&mut client);
    assert!(client.stat("bloom_bytes") > 100_000);
    client.run("FLUSHDB");
    wait_until("the filter has shrunk", || client.stat("bloom_bytes") < 20_000);
}

#[test]
fn it_shrinks_when_statistics_that_outlived_their_links_go() {
    let server = with_bloom(&[]);
    let mut client = server.client();
    let each = |call: &str| cmd!("EVAL", format!("for n = 1, 100000 do redis.call({call}) end"), 0);
    client.run(each("'HSET', 'link:{' .. n .. '}:stats', 'bots', 1"));
    wait_for_bloom(&mut client);
    assert!(client.stat("bloom_bytes") > 100_000);
    client.run(each("'DEL', 'link:{' .. n .. '}:stats'"));
    wait_for_bloom(&mut client);
    assert!(client.stat("bloom_bytes") < 20_000);
}

#[test]
fn it_shrinks_while_links_keep_coming_and_going() {
    let server = with_bloom(&[]);
    let mut client = server.client();
    plant(&mut client, 100_000);
    wait_for_bloom(&mut client);
    client.run(cmd!(
        "EVAL",
        "for n = 100, 99999 do redis.call('DEL', 'link:{' .. n .. '}') end",
        0
    ));
    wait_until("the filter has shrunk", || {
        client.batch::<Value>([format!("SET link:{{brief}} {E}"), "DEL link:{brief}".into()]);
        client.stat("bloom_bytes") < 20_000
    });
}

#[test]
fn it_can_be_switched_off_and_on() {
    let server = with_bloom(&["shorten.bloom no"]);
    let mut client = server.client();
    for links in [1000, 2000] {
        assert_eq!(client.info("shorten", "shorten_bloom_state"), "off");
        plant(&mut client, links);
        assert_planted(&mut client, 0..links);
        client.run("CONFIG SET shorten.bloom yes");
        wait_for_bloom(&mut client);
        assert_planted(&mut client, 0..links);
        client.run("CONFIG SET shorten.bloom no");
        client.wait_for_background_work();
        assert_eq!(client.stat("bloom_bytes"), 0);
    }
}

#[test]
fn a_wrong_filter_overwrites_nothing() {
    let server = Server::custom(Some(faulty_module()), &[bloom_on()]);
    let mut client = server.client();
    client.run("SHORTEN.FAULT BLOOM-IGNORES-EVENTS");
    client.run(format!("SET link:{{TlvtlK8}} {E}/other"));
    assert_eq!(client.optional_text("EXPAND TlvtlK8"), None, "the fault is in place");
    assert_ne!(client.text(format!("SHORTEN {E}/p")), "TlvtlK8");
    client.refuses(format!("SHORTEN.ALIAS TlvtlK8 {E}/p"), "TAKEN", "elsewhere");
    assert_eq!(client.text("GET link:{TlvtlK8}"), format!("{E}/other"));
}
