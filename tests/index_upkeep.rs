//! How the index is built, and how it follows what happens to the server.

use redis::Value;
use shorten_testkit::{Server, cmd, wait_until};

use crate::index_support::{
    QUESTIONS, all_questions, assert_matches_scan, expire, listed, make_links, namespaces, totals,
    wait_for_whole_scan,
};
use crate::support::{Clock, E, load_module, outgrowing_visits, plant};

#[test]
fn one_scan_serves_all_who_wait_and_none_runs_before_they_ask() {
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    let names = ["a", "b", "c"];
    client.batch::<Value>(names.map(|name| format!("SHORTEN.ALIAS {name} {E} NS {name}")));
    client.wait_for_background_work();
    client.batch::<Value>(["CONFIG SET hz 1", Clock::Racing.command()]);
    for name in names {
        for question in QUESTIONS {
            server.client().refuses(cmd!(question, "NS", name), "TRYAGAIN", "0% is done");
        }
    }
    client.refuses("SHORTEN.NAMESPACES", "TRYAGAIN", "being counted");
    let figures = ["index_building", "index_namespaces", "index_scans"];
    assert_eq!(figures.map(|name| client.stat(name)), [3, 0, 0]);

    client.run(Clock::Stopped.command());
    for name in names {
        assert_eq!(listed(&mut client, &format!("NS {name}")), name);
    }
    assert_eq!(listed(&mut client, "NS empty"), "");
    assert_eq!(figures.map(|name| client.stat(name)), [0, 4, 1]);
}

#[test]
fn a_link_that_is_gone_is_never_listed() {
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    client.run("DEBUG SET-ACTIVE-EXPIRE 0");
    make_links(&mut client, 7);
    assert_eq!(totals(&mut client, "").links, 7);
    expire(&mut client, "link:{c1}");
    client.batch::<Value>([
        "DEL link:{c2} link:{c3}",
        "RPUSH link:{c3} foreign",
        "SET link:{c4} text",
        "SHORTEN.RESTORE c5 https://example.com RETIRED NS other",
        "RENAME link:other:{c5} link:{c5}",
        "SET link:{c6} https://example.com/untagged",
    ]);
    assert_eq!(listed(&mut client, "TAG all COUNT 1"), "c0");
    assert_eq!(listed(&mut client, ""), "c0 c6");
    assert_eq!(client.stat("index_scans"), 1);
}

#[test]
fn expiry_and_raw_writes_reach_the_totals_with_the_next_scan() {
    let server = Server::start();
    let mut client = server.client();
    client.run("DEBUG SET-ACTIVE-EXPIRE 0");
    make_links(&mut client, 4);
    client.batch::<Value>(["SHORTEN.VISIT c2", "SHORTEN.VISIT c3", "SHORTEN.VISIT c3"]);
    client.run(format!("SHORTEN.ALIAS a {E} NS leaving"));
    assert_eq!(totals(&mut client, "").visits, 3);
    expire(&mut client, "link:{c0}");
    client.batch::<Value>([
        "DEL link:{c1} link:{c2}:stats".into(),
        "COPY link:{c3}:stats link:{raw}:stats".into(),
        format!("SET link:{{raw}} {E}"),
        "RENAME link:leaving:{a} link:coming:{a}".into(),
    ]);
    let goal = client.stat("index_scans") + 2;
    wait_until("a whole scan has run", || client.stat("index_scans") >= goal);
    let scanned = assert_matches_scan(&mut client, "", "after a scan");
    assert_eq!([scanned.totals.links, scanned.totals.visits], [3, 4]);
    assert_eq!(namespaces(&mut client), ["", "coming"]);
}

#[test]
fn each_database_has_its_own_index_which_follows_swaps_and_flushes() {
    let server = Clock::Stopped.server(&[]);
    let mut clients = [0, 1, 2].map(|number| {
        let mut client = server.client();
        client.run(cmd!("SELECT", number));
        client
    });
    clients[0].run(format!("SHORTEN.ALIAS zero {E}"));
    clients[1].run(format!("SHORTEN.ALIAS one {E}"));
    for (line, expected) in [
        ("PING", ["zero", "one", ""]),
        ("SWAPDB 0 1", ["one", "zero", ""]),
        ("SWAPDB 1 1", ["one", "zero", ""]),
        ("SWAPDB 1 2", ["one", "", "zero"]),
        ("DEBUG RELOAD", ["one", "", "zero"]),
        ("FLUSHDB", ["", "", "zero"]),
        ("SHORTEN.ALIAS again https://example.com", ["again", "", "zero"]),
        ("FLUSHALL ASYNC", ["", "", ""]),
        ("SHORTEN.ALIAS last https://example.com", ["last", "", ""]),
    ] {
        clients[0].run(line);
        for (client, code) in clients.iter_mut().zip(expected) {
            let links = usize::from(!code.is_empty());
            assert_eq!(totals(client, "").links, links as u64, "{line}");
            assert_eq!((&*listed(client, ""), namespaces(client).len()), (code, links), "{line}");
        }
    }
}

#[test]
fn a_replica_has_no_index_until_it_is_promoted() {
    let (primary, replica) = (Server::start(), Server::start());
    let (mut old, mut new) = (primary.client(), replica.client());
    new.run(format!("SHORTEN.ALIAS lost {E}"));
    assert_eq!(listed(&mut new, ""), "lost");
    make_links(&mut old, 2);
    replica.follow(&primary);
    old.batch::<Value>(["SHORTEN.VISIT c0".into(), format!("SHORTEN.ALIAS late {E}")]);
    replica.catch_up(&primary);
    for question in all_questions() {
        new.refuses(question, "NOTPRIMARY", "SHORTEN.SCAN");
    }
    wait_until("the old index is freed", || new.stat("index_bytes") == 0);
    new.run("REPLICAOF NO ONE");
    assert_eq!(listed(&mut new, "BY visits"), "c0 late c1");
}

#[test]
fn it_is_built_and_answers_during_a_write_pause() {
    let server = Clock::Stopped.server(&["appendonly yes", "hz 100"]);
    let mut client = server.client();
    client.run("DEBUG SET-ACTIVE-EXPIRE 0");
    make_links(&mut client, 3);
    client.batch::<Value>(outgrowing_visits("c1"));
    expire(&mut client, "link:{c0}");
    client.run("PEXPIRE link:{c2} 300");
    client.run("CLIENT PAUSE 1000000 WRITE");
    let changes = client.info("persistence", "rdb_changes_since_last_save");
    wait_until("the link has expired", || listed(&mut client, "") == "c1");
    wait_for_whole_scan(&mut client, Clock::Stopped);
    client.batch::<Value>(all_questions());
    assert_matches_scan(&mut client, "", "while paused");
    assert_eq!(client.info("persistence", "rdb_changes_since_last_save"), changes);
}

#[test]
fn the_module_unloads_with_an_index_and_in_the_middle_of_building_one() {
    let server = Server::start();
    let mut client = server.client();
    plant(&mut client, 5000);
    for waits in [false, true, false] {
        client.refuses("SHORTEN.TOTALS", "TRYAGAIN", "being built");
        if waits {
            assert_eq!(totals(&mut client, "").links, 5000);
        }
        client.run("MODULE UNLOAD shorten");
        load_module(&mut client);
    }
    assert_eq!(totals(&mut client, "").links, 5000);
}
