//! What keeps namespaces apart: their own host lists, `max-links`, and listing across them.

use std::collections::{BTreeMap, BTreeSet};

use redis::Value;
use shorten_testkit::{Client, Cluster, SentinelGroup, Server, cmd, wait_until};

use crate::support::{Clock, E, STRATEGIES, at_once, keys, scan, url};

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
fn a_namespaces_allow_list_replaces_the_general_one_and_deny_lists_add_up() {
    let server = Server::with(&[
        "shorten.allow-hosts example",
        "shorten.deny-hosts bad.example",
        "shorten.ns-allow-hosts \"acme=acme.test acme=bad.example\"",
        "shorten.ns-deny-hosts \"beta=rival.example =own.example\"",
    ]);
    let mut client = server.client();
    for (host, by_default, in_acme, in_beta) in [
        ("a.example", "", "ns-allow-hosts", ""),
        ("www.acme.test", "allow-hosts", "", "allow-hosts"),
        ("bad.example", "deny-hosts", "deny-hosts", "deny-hosts"),
        ("rival.example", "", "ns-allow-hosts", "ns-deny-hosts"),
        ("own.example", "ns-deny-hosts", "ns-allow-hosts", ""),
    ] {
        for (namespace, setting) in [("", by_default), ("NS acme", in_acme), ("NS beta", in_beta)] {
            for start in [
                "SHORTEN",
                "SHORTEN.LOOKUP",
                &format!("SHORTEN.ALIAS {host}"),
                "SHORTEN.EDIT x URL",
            ] {
                let line = format!("{start} https://{host}/ {namespace}");
                match setting {
                    "" => client.run(line),
                    _ if setting.contains("allow") => {
                        client.refuses(line, "DENIED", &format!("not in {setting}"))
                    }
                    _ => client.refuses(line, "DENIED", &format!("shorten.{setting}")),
                }
            }
        }
    }
    client.run("CONFIG SET shorten.deny-existing yes shorten.ns-deny-hosts beta=a.example");
    let answers = client.batch::<Option<String>>(["EXPAND a.example", "EXPAND a.example NS beta"]);
    assert_eq!(answers, [Some("https://a.example/".into()), None]);
    for (entry, cause) in [
        ("a.example", "names no namespace"),
        ("a/b=a.example", "bad namespace"),
        ("acme=", "not a host"),
    ] {
        client.refuses(cmd!("CONFIG", "SET", "shorten.ns-allow-hosts", entry), "ERR", cause);
    }
}

#[test]
fn at_its_cap_a_namespace_creates_nothing_and_everything_else_goes_on() {
    // A recount that a purge interrupts may count the purged link.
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

#[test]
fn racing_creates_and_purges_never_overshoot_while_recounts_run() {
    const CAP: usize = 3000;
    let server = Server::with(&["hz 100"]);
    let mut client = server.client();
    client.run("DEBUG POPULATE 100000");
    client.run(format!("CONFIG SET shorten.max-links acme={CAP}"));
    at_once(&server, 4, |client, racer| {
        let (mut random, mut refusals) = (fastrand::Rng::with_seed(racer as u64), 0);
        for step in 0.. {
            let line = format!("SHORTEN.ALIAS {racer}-{step} {E} NS acme");
            refusals += usize::from(
                client.try_query::<String>(line).is_err_and(|error| error.code() == Some("QUOTA")),
            );
            match random.u32(..200) {
                0..20 => client
                    .run(format!("SHORTEN.DEL {racer}-{} NS acme PURGE", random.usize(..=step))),
                // An empty database, whose flush starts a recount at once.
                20 => drop(client.batch::<Value>(["SELECT 9", "FLUSHDB", "SELECT 0"])),
                _ => assert!(client.number("DBSIZE") as usize <= 100_000 + CAP),
            }
            if refusals > 1500 {
                break;
            }
        }
    });
    wait_until("the cap is filled exactly", || {
        let size = client.number("DBSIZE") as usize;
        assert!(size <= 100_000 + CAP);
        create(&mut client, &url(size)).is_err() && size == 100_000 + CAP
    });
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

type Description = BTreeMap<String, Value>;

/// By `namespace/code`.
fn describe_all(client: &mut Client, options: &str) -> BTreeMap<String, Description> {
    let (mut cursor, mut all) = (0, BTreeMap::new());
    loop {
        let page: Vec<Description>;
        (cursor, page) = client.get(format!("SHORTEN.SCAN {cursor} COUNT 3 {options}"));
        for link in page {
            let [namespace, code] = ["namespace", "code"]
                .map(|name| redis::from_redis_value_ref::<String>(&link[name]).unwrap());
            all.insert(format!("{namespace}/{code}"), link);
        }
        if cursor == 0_u64 {
            return all;
        }
    }
}

#[test]
fn scan_describes_links_of_every_namespace_that_the_caller_may_read() {
    let server = Server::start();
    let mut client = server.client();
    client.batch::<Value>([
        format!("SHORTEN.RESTORE docs {E}/a PLAIN"),
        format!("SHORTEN.ALIAS docs {E}/a NS acme TAG x TITLE Guide EX 900 MAXVISITS 9"),
        format!("SHORTEN.ALIAS deal {E}/a/ NS acme"),
        format!("SHORTEN.RESTORE old {E}/a NS beta RETIRED"),
        "SHORTEN.VISIT docs".into(),
        "SHORTEN.VISIT docs NS acme".into(),
        format!("SET link:not:a:namespace:{{docs}} {E}/a"),
    ]);
    let names = |client: &mut Client, options: &str| {
        Vec::from_iter(describe_all(client, options).into_keys()).join(" ")
    };
    for (options, expected) in [
        ("WITHINFO", "/docs"),
        ("WITHINFO NS acme", "acme/deal acme/docs"),
        ("ALLNS", "/docs acme/deal acme/docs beta/old"),
        ("ALLNS MATCH do*", "/docs acme/docs"),
        ("ALLNS TAG x HOST example.com", "acme/docs"),
        ("ALLNS URL https://example.com/a", "/docs acme/docs beta/old"),
    ] {
        assert_eq!(names(&mut client, options), expected, "{options}");
    }
    assert_eq!(Vec::from_iter(scan(&mut client, &format!("NS acme URL {E}/a/"))), ["deal"]);
    for (name, mut listed) in describe_all(&mut client, "ALLNS") {
        let (namespace, code) = name.split_once('/').unwrap();
        let option = if namespace.is_empty() { "" } else { "NS" };
        listed.remove("namespace");
        assert_eq!(
            listed,
            client.get::<Description>(format!("SHORTEN.INFO {code} {option} {namespace}"))
        );
    }
    let mut tenant = server.user("acme", "~link:acme:* +shorten.scan");
    assert_eq!(names(&mut tenant, "ALLNS"), "acme/deal acme/docs");
    client.refuses("SHORTEN.SCAN 0 ALLNS NS acme", "ERR", "choose one");

    client.run("SET link:{docs}:stats damaged");
    let all = describe_all(&mut client, "ALLNS");
    assert!(all.len() == 4 && format!("{:?}", all["/docs"]["error"]).contains("link:{docs}:stats"));
}
