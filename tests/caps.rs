//! `max-links` and `max-bytes`.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use redis::Value;
use shorten_testkit::{Client, Cluster, SentinelGroup, Server, cmd, wait_until};

use crate::support::{Clock, E, STRATEGIES, at_once, keys, url};

/// Enough that a scan takes many slices, with commands between them.
const OTHER_KEYS: usize = 30_000;

fn quota(client: &mut Client, namespace: &str) -> String {
    client.info("shorten", &format!("shorten_quota_{namespace}"))
}

#[track_caller]
fn wait_for_quota(client: &mut Client, namespace: &str, links: usize, max: usize) {
    let wanted = format!("links={links},max={max},counted=1");
    wait_until(&wanted, || quota(client, namespace) == wanted);
}

/// The first word of the refusal, if there is one.
fn create(client: &mut Client, url: &str) -> Result<(), String> {
    let reply = client.try_query::<String>(cmd!("SHORTEN", url, "NS", "acme"));
    reply.map(drop).map_err(|error| error.code().unwrap().into())
}

#[test]
fn at_its_cap_a_namespace_creates_nothing_and_everything_else_goes_on() {
    // With its clock stopped, the module counts the links within CONFIG SET.
    let server = Clock::Stopped.server(&["shorten.bloom no"]);
    let mut client = server.client();
    client.run(format!("SHORTEN.RESTORE old {E} NS acme RETIRED"));
    client.run(cmd!("CONFIG", "SET", "shorten.max-links", "acme=3 =1"));
    assert_eq!(quota(&mut client, "acme"), "links=1,max=3,counted=1");
    let plain = client.text(format!("SHORTEN {E} NS acme"));
    client.batch::<Value>([
        "SELECT 1".into(),
        format!("SHORTEN.ALIAS docs {E} NS acme"),
        "SELECT 0".into(),
    ]);
    assert_eq!(quota(&mut client, "acme"), "links=3,max=3,counted=1");

    let before = keys(&mut client);
    let strategies = STRATEGIES.map(|name| format!("SHORTEN {E}/new USING {name} DEDUPE"));
    for line in strategies
        .into_iter()
        .chain([format!("SHORTEN {E} FRESH"), format!("SHORTEN.RESTORE new {E} RETIRED")])
    {
        client.refuses(format!("{line} NS acme"), "QUOTA", "'acme' has reached its 3 links");
    }
    assert_eq!(keys(&mut client), before);
    assert_eq!(client.text(format!("SHORTEN {E} NS acme")), plain);
    client.batch::<Value>([
        format!("SHORTEN.VISIT {plain} NS acme VISITOR ann"),
        format!("SHORTEN.EDIT {plain} NS acme FORCE TITLE kept"),
        format!("SHORTEN.DEL {plain} FORCE NS acme"),
        format!("SHORTEN {E} NS uncapped"),
        format!("SHORTEN {E}"),
    ]);
    client.refuses(format!("SHORTEN {E}/2"), "QUOTA", "the default namespace");
    assert_eq!(create(&mut client, &url(1)), Err("QUOTA".into()), "a retired code still counts");
    client.run("SHORTEN.DEL old NS acme PURGE");
    assert_eq!(create(&mut client, &url(1)), Ok(()));
    for (list, cause) in
        [("acme", "names no namespace"), ("acme=-1", "integer"), ("a=1 a=2", "second cap")]
    {
        client.refuses(cmd!("CONFIG", "SET", "shorten.max-links", list), "ERR", cause);
    }
}

#[test]
fn the_count_follows_expiry_flushes_and_raw_writes() {
    let server = Server::with(&["shorten.max-links acme=20"]);
    let mut client = server.client();
    for removal in ["PEXPIRE", "FLUSHDB", "FLUSHALL"] {
        wait_for_quota(&mut client, "acme", 0, 20);
        client.batch::<String>((0..19).map(|n| format!("SHORTEN {} NS acme", url(n))));
        client.run(format!("SET link:acme:{{raw}} {E}"));
        wait_for_quota(&mut client, "acme", 20, 20);
        assert_eq!(create(&mut client, E), Err("QUOTA".into()));
        if removal == "PEXPIRE" {
            let all = keys(&mut client);
            client.batch::<u8>(all.iter().map(|key| cmd!("PEXPIRE", key, 1)));
        } else {
            client.run(removal);
        }
    }
    assert_eq!(create(&mut client, E), Ok(()));
}

/// A server on which `acme` has this cap and no links, beside `OTHER_KEYS`.
fn crowded_server(cap: usize) -> Server {
    let server = Server::with(&["hz 100", "shorten.bloom no"]);
    let mut client = server.client();
    client.run(cmd!("DEBUG", "POPULATE", OTHER_KEYS));
    client.run(cmd!("CONFIG", "SET", "shorten.max-links", format!("acme={cap} full=0")));
    wait_for_quota(&mut client, "acme", 0, cap);
    server
}

/// Repeats `step` until a scan has both started and ended meanwhile.
fn throughout_a_scan(client: &mut Client, mut step: impl FnMut(&mut Client)) {
    let goal = client.stat("index_scans") + 2;
    let deadline = Instant::now() + Duration::from_secs(120);
    while client.stat("index_scans") < goal {
        assert!(Instant::now() < deadline, "no scan runs");
        // A refusal shortens the rest between two scans.
        client.refuses(format!("SHORTEN {E} NS full"), "QUOTA", "0 links");
        step(client);
    }
}

#[test]
fn creates_during_a_recount_are_counted_once() {
    const CAP: usize = 10_000_000;
    let server = crowded_server(CAP);
    let (mut client, mut made) = (server.client(), 0);
    throughout_a_scan(&mut client, |client| {
        (made..made + 5).for_each(|n| create(client, &url(n)).unwrap());
        made += 5;
        assert_eq!(quota(client, "acme"), format!("links={made},max={CAP},counted=1"));
    });
    client.run(format!("CONFIG SET shorten.max-links acme={}", made + 1));
    assert_eq!(create(&mut client, &url("last")), Ok(()));
    assert_eq!(create(&mut client, E), Err("QUOTA".into()));
}

#[test]
fn purging_every_link_during_a_recount_frees_every_place() {
    let server = crowded_server(100);
    throughout_a_scan(&mut server.client(), |client| {
        client.batch::<String>((0..100).map(|n| format!("SHORTEN.ALIAS c{n} {E} NS acme")));
        assert_eq!(create(client, E), Err("QUOTA".into()));
        client.batch::<u8>((0..100).map(|n| format!("SHORTEN.DEL c{n} NS acme PURGE")));
    });
}

#[test]
fn racing_creates_and_purges_never_overshoot_while_recounts_run() {
    const CAP: usize = 50;
    let server = crowded_server(CAP);
    let mut client = server.client();
    client.batch::<String>((0..CAP).map(|n| format!("SHORTEN.ALIAS c{n} {E} NS acme")));
    let refusals = at_once(&server, 4, |client, racer| {
        let (mut random, mut refusals) = (fastrand::Rng::with_seed(racer as u64), 0);
        // Two thirds of the codes would be in use, which is more than the cap.
        throughout_a_scan(client, |client| {
            for _ in 0..20 {
                let line = format!("SHORTEN.ALIAS c{} {E} NS acme", random.usize(..2 * CAP));
                if let Err(error) = client.try_query::<String>(line) {
                    assert_eq!(error.code(), Some("QUOTA"));
                    refusals += 1;
                }
                assert!(client.number("DBSIZE") as usize <= OTHER_KEYS + CAP);
                if random.bool() {
                    client.run(format!("SHORTEN.DEL c{} NS acme PURGE", random.usize(..2 * CAP)));
                }
            }
        });
        refusals
    });
    assert!(refusals.iter().sum::<usize>() > 0);
    (0..CAP).for_each(|n| drop(create(&mut client, &url(n))));
    assert_eq!(client.number("DBSIZE") as usize, OTHER_KEYS + CAP);
}

#[test]
fn max_bytes_keeps_a_tenant_with_huge_links_from_filling_the_server() {
    let server = Server::with(&["maxmemory 8mb", "shorten.max-links acme=1000"]);
    let mut client = server.client();
    let long = format!("{E}/{}", "a".repeat(32_000));
    let rules = format!("FALLBACK {long} TARGET language:de {long} TARGET language:fr {long}");
    for (max_bytes, refusal) in [("", "OOM"), ("acme=2mb", "QUOTA")] {
        client.batch::<Value>([
            // Valkey would otherwise free the memory in the background.
            cmd!("FLUSHALL", "SYNC"),
            cmd!("CONFIG", "SET", "shorten.max-bytes", max_bytes),
        ]);
        let create = |n| format!("SHORTEN.ALIAS c{n} {long} NS acme {rules}");
        let error = (0..).find_map(|n| client.try_query::<String>(create(n)).err()).unwrap();
        assert_eq!(error.code(), Some(refusal), "{error}");
    }
    assert_eq!(client.number("DBSIZE"), (2 << 20) / client.number("STRLEN link:acme:{c0}"));
    client.run(cmd!("SET", "neighbour", "x".repeat(1_000_000)));
}

#[test]
fn max_bytes_refuses_creates_and_edits_that_grow_and_nothing_else() {
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}/long TITLE abc MAXVISITS 9"));
    let size = client.number("STRLEN link:{docs}");
    let cap = size + E.len() as i64;
    client.run(format!("CONFIG SET shorten.max-bytes ={cap}"));
    assert_eq!(quota(&mut client, ""), format!("links=1,counted=1,bytes={size},max_bytes={cap}"));
    client.refuses(format!("SHORTEN {E}/"), "QUOTA", &format!("{cap} bytes in max-bytes"));
    let plain = client.text(format!("SHORTEN {E}"));

    let digest = client.text("DEBUG DIGEST");
    for change in [
        format!("URL {E}/longer"),
        "TITLE abcd".into(),
        "TAG a".into(),
        format!("FALLBACK {E}"),
        format!("TARGET device:ios {E}"),
    ] {
        client.refuses(format!("SHORTEN.EDIT docs {change}"), "QUOTA", "max-bytes");
    }
    assert_eq!(client.text("DEBUG DIGEST"), digest);
    for line in [
        format!("SHORTEN {E}"),
        format!("SHORTEN.EDIT docs URL {E}/l"),
        "SHORTEN.EDIT docs TITLE abcdef".into(),
        // These go over the cap.
        "SHORTEN.VISIT docs".into(),
        "SHORTEN.EDIT docs DISABLE NOTAFTER 1000".into(),
        "SHORTEN.EDIT docs TITLE abcde".into(),
        format!("SHORTEN.DEL {plain} FORCE"),
    ] {
        client.run(line.as_str());
        let used =
            client.number("STRLEN link:{docs}") + client.number(format!("STRLEN link:{{{plain}}}"));
        assert!(quota(&mut client, "").contains(&format!(",bytes={used},")), "{line}");
    }
    client.run("SHORTEN.DEL docs PURGE");
    client.run(format!("SHORTEN {E}/"));
    for (list, cause) in
        [("a=1tb", "size like"), ("a=99999999999gb", "size like"), ("*=1 *=2", "second cap")]
    {
        client.refuses(cmd!("CONFIG", "SET", "shorten.max-bytes", list), "ERR", cause);
    }
}

#[test]
fn a_star_caps_each_namespace_without_an_entry_and_a_new_one_starts_at_once() {
    let server = Clock::Stopped.server(&["shorten.max-links \"*=2 acme=3\""]);
    let mut client = server.client();
    wait_for_quota(&mut client, "acme", 0, 3);
    // From here on, no scan gets anywhere.
    client.run(Clock::Racing.command());
    client.run("SHORTEN.POLICY ADD max-links later=1");
    client.run(format!("SHORTEN.POLICY ADD max-bytes *=1kb small={}", url(0).len()));
    for (option, room) in [("", 2), ("NS new", 2), ("NS acme", 3), ("NS later", 1), ("NS small", 1)]
    {
        client.batch::<String>((0..room).map(|n| format!("SHORTEN {} {option}", url(n))));
        client.refuses(format!("SHORTEN {E} {option}"), "QUOTA", "max-");
    }
    client.refuses(format!("SHORTEN {} NS other", url("a".repeat(1024))), "QUOTA", "1024 bytes");
    let bytes = 2 * url(0).len();
    let expected = format!("links=2,max=2,counted=1,bytes={bytes},max_bytes=1024");
    assert_eq!(quota(&mut client, "new"), expected);
}

#[test]
fn usage_counts_the_creates_and_visits_of_capped_namespaces_since_the_load() {
    let server = Server::with(&["shorten.max-links acme=2"]);
    let mut client = server.client();
    wait_for_quota(&mut client, "acme", 0, 2);
    assert_eq!(client.info("shorten", "shorten_usage_acme"), "created=0,visits=0");
    for namespace in ["acme", "uncapped"] {
        let lines = [
            format!("SHORTEN.ALIAS docs {E}"),
            format!("SHORTEN.ALIAS docs {E}"),
            format!("SHORTEN.ALIAS once {E} MAXVISITS 1"),
            "SHORTEN.REDIRECT docs".into(),
            "SHORTEN.VISIT once".into(),
            // None of these is a visit.
            "SHORTEN.VISIT once".into(),
            "SHORTEN.VISIT docs BOT".into(),
            "SHORTEN.VISIT missing".into(),
            "EXPAND docs".into(),
        ];
        client.batch::<Value>(lines.map(|line| format!("{line} NS {namespace}")));
    }
    assert_eq!(create(&mut client, E), Err("QUOTA".into()));
    client.run("FLUSHALL");
    assert_eq!(client.info("shorten", "shorten_usage_acme"), "created=2,visits=2");
    assert!(!client.text("INFO shorten").contains("uncapped"));
}

#[test]
fn the_cap_holds_from_the_first_command_after_a_restart() {
    let mut server = Server::with(&["shorten.max-links acme=50"]);
    let mut client = server.client();
    wait_for_quota(&mut client, "acme", 0, 50);
    client.batch::<String>((0..50).map(|n| format!("SHORTEN {} NS acme", url(n))));
    client.batch::<Value>(["DEBUG POPULATE 300000", "SAVE"]);
    server.restart();
    let mut client = server.client();
    let mut refusals = BTreeSet::new();
    wait_until("the links are counted", || {
        refusals.insert(create(&mut client, E).unwrap_err());
        refusals.contains("QUOTA")
    });
    assert!(refusals.iter().all(|word| ["QUOTA", "TRYAGAIN"].contains(&&**word)), "{refusals:?}");
}

#[test]
fn a_new_cap_holds_creates_back_until_the_links_are_counted() {
    let server = Clock::Racing.server(&[]);
    let mut client = server.client();
    client.run(format!("SHORTEN {E}/first NS acme"));
    client.run("CONFIG SET shorten.max-links acme=2");
    client.refuses(format!("SHORTEN {E} NS acme"), "TRYAGAIN", "being counted");
    client.run(Clock::Stopped.command());
    wait_for_quota(&mut client, "acme", 1, 2);
    assert_eq!(create(&mut client, E), Ok(()));
}

fn assert_cap_survives(old: &Server, new: &Server, fail_over: impl FnOnce()) {
    let (mut before, mut after) = (old.client(), new.client());
    wait_for_quota(&mut before, "acme", 0, 5);
    wait_for_quota(&mut after, "acme", 0, 5);
    (0..4).for_each(|n| create(&mut before, &url(n)).unwrap());
    new.catch_up(old);
    fail_over();
    // A Sentinel closes the clients of the node that it promotes.
    let (mut after, mut created) = (new.client(), 0);
    wait_until("the new primary refuses", || {
        let outcome = create(&mut after, &url(10 + created));
        created += usize::from(outcome.is_ok());
        outcome == Err("QUOTA".into())
    });
    assert_eq!(created, 1);
}

#[test]
fn the_cap_holds_after_a_failover_behind_sentinel_and_in_a_cluster() {
    let group = SentinelGroup::start(&["shorten.max-links acme=5"]);
    assert_cap_survives(&group.nodes[0], &group.nodes[1], || group.fail_over());

    let mut cluster = Cluster::with(1, &["shorten.max-links acme=5"]);
    let replica = cluster.add_replica(0);
    let replica = &cluster.nodes[replica];
    assert_cap_survives(&cluster.nodes[0], replica, || {
        replica.client().run("CLUSTER FAILOVER TAKEOVER")
    });
}
