//! `SHORTEN.POLICY` on a primary and its replicas.

use std::collections::HashMap;

use redis::Value;
use shorten_testkit::{Client, SentinelGroup, Server, cmd, wait_until};

use crate::support::{E, Takedown, bloom_on, load_module, policy_keys, wait_for_policy_state};

fn lists(client: &mut Client, name: &str) -> [String; 2] {
    let lists: HashMap<String, Vec<String>> = client.get(cmd!("SHORTEN.POLICY", "GET", name));
    ["policy", "setting"].map(|source| lists[source].join(" "))
}

fn with_takedown(settings: &[&str]) -> Server {
    let server = Server::with(settings);
    server.client().run(Takedown::LINK);
    Takedown::apply(&mut server.client());
    server
}

fn with_bloom_on_and_off(test: impl Fn(&str)) {
    test(bloom_on());
    test("shorten.bloom no");
}

#[test]
fn its_entries_add_to_the_settings_and_win_for_a_namespace() {
    let server = Server::with(&[
        "shorten.deny-hosts own.example",
        "shorten.deny-existing no",
        "shorten.max-links \"a=1 b=1\"",
        "shorten.base-url \"https://old.example/ b=https://b.example/\"",
    ]);
    let mut client = server.client();
    client.batch::<()>([Takedown::LINK, "SET link:{own} https://own.example/"]);
    Takedown::apply(&mut client);
    Takedown::assert_holds(&mut client);
    assert_eq!(client.text("EXPAND own"), "https://own.example/");
    client.refuses("SHORTEN https://own.example/", "DENIED", "shorten.deny-hosts");
    client.refuses("SHORTEN https://bad.example/", "DENIED", "the policy's deny-hosts");
    assert_eq!(lists(&mut client, "DENY-HOSTS"), ["bad.example", "own.example"]);

    assert_eq!(client.number("SHORTEN.POLICY ADD max-links a=2 full=0"), 1);
    assert_eq!(client.text(format!("SHORTEN.ALIAS 1 {E} NS b FULL")), "https://b.example/1");
    client.batch::<String>([1, 2].map(|code| format!("SHORTEN.ALIAS {code} {E} NS a")));
    for namespace in ["a", "b", "full"] {
        client.refuses(format!("SHORTEN.ALIAS 3 {E} NS {namespace}"), "QUOTA", namespace);
    }

    client.run("CONFIG SET shorten.allow-hosts one.example");
    client.run("SHORTEN.POLICY SET allow-hosts two.example");
    client.batch::<String>(["SHORTEN https://one.example/", "SHORTEN https://two.example/"]);
    client.refuses(cmd!("SHORTEN", E), "DENIED", "allow-hosts");

    assert_eq!(client.number("SHORTEN.POLICY REMOVE deny-hosts BAD.example. none.example"), 1);
    client.run("SHORTEN.POLICY ADD ns-deny-hosts other=bad.example");
    assert_eq!(client.text("EXPAND phish"), "https://www.bad.example/");
    client.run("SHORTEN.POLICY ADD ns-deny-hosts =bad.example");
    client.batch::<()>(["SELECT 7", Takedown::LINK]);
    assert_eq!(client.optional_text("EXPAND phish"), None);
}

#[test]
fn a_refused_change_leaves_all_as_it_was() {
    let server = with_takedown(&["shorten.deny-hosts own.example"]);
    let mut client = server.client();
    let earlier = client.text("SHORTEN.POLICY DUMP");
    client.run("SHORTEN.POLICY ADD deny-hosts worse.example");
    let before = (client.text("DEBUG DIGEST"), client.text("SHORTEN.POLICY DUMP"));
    let many = |count, entry: fn(u32) -> String| Vec::from_iter((0..count).map(entry)).join(" ");
    for (line, cause) in [
        ("ADD deny-hosts ok.example https://x.example/", "not a host name"),
        ("ADD deny-hosts 0..", "not a valid entry"),
        ("ADD ns-deny-hosts x.example", "names no namespace"),
        ("ADD max-links a=1 a=2", "second value"),
        ("ADD max-links a=-1", "a cap"),
        ("SET schemes ftp", "its lists are base-url"),
        ("SET deny-hosts a.example b.example", "wrong number"),
        ("GET deny-hosts more", "wrong number"),
        ("ADD deny-hosts", "wrong number"),
        ("FLUSH", "unknown subcommand"),
        ("REMOVE deny-hosts bad.example OWN.example", "shorten.deny-hosts has it"),
        ("RESTORE nonsense", "not a policy"),
        (&format!("ADD max-links {}", many(2001, |n| format!("n{n}=1"))), "at most 2000"),
        (&format!("ADD deny-hosts {}", many(40_000, |n| format!("h{n}.example"))), "deny-file"),
        (&format!("ADD deny-hosts {}", "a".repeat(2 << 20)), "at most 512 KiB"),
    ] {
        client.refuses(format!("SHORTEN.POLICY {line}"), "ERR", cause);
    }
    client.refuses(cmd!("SHORTEN.POLICY", "ADD", "deny-hosts", b"\xff"), "ERR", "UTF-8");
    client.refuses(cmd!("SHORTEN.POLICY", "RESTORE", earlier), "ERR", "no later");
    assert_eq!((client.text("DEBUG DIGEST"), client.text("SHORTEN.POLICY DUMP")), before);
}

#[test]
fn it_is_in_force_at_the_first_command_after_a_restart_or_a_load_of_the_module() {
    with_bloom_on_and_off(|bloom| {
        for persistence in ["appendonly no", "appendonly yes"] {
            let mut server = with_takedown(&[bloom, persistence, "appendfsync always", "hz 1"]);
            if persistence == "appendonly no" {
                server.client().run("SAVE");
            }
            server.restart();
            let mut client = server.client();
            Takedown::assert_holds(&mut client);
            client.run("MODULE UNLOAD shorten");
            load_module(&mut client);
            Takedown::assert_holds(&mut client);
        }
    });
}

#[test]
fn a_fresh_replica_has_it_follows_it_and_keeps_it_when_promoted() {
    with_bloom_on_and_off(|bloom| {
        for load in ["repl-diskless-load disabled", "repl-diskless-load swapdb"] {
            let (primary, replica) = (with_takedown(&[bloom]), Server::with(&[bloom, load]));
            let mut reader = replica.client();
            // A history of its own, with a higher version.
            reader
                .batch::<u8>((0..9).map(|n| format!("SHORTEN.POLICY ADD deny-hosts {n}.example")));
            replica.follow(&primary);
            Takedown::assert_holds(&mut reader);
            assert_eq!(lists(&mut reader, "deny-hosts")[0], "bad.example");
            assert!(
                reader.error("SHORTEN.POLICY ADD deny-hosts a.example").starts_with("READONLY")
            );

            primary.client().run("SHORTEN.POLICY REMOVE deny-hosts bad.example");
            wait_until("it has followed", || reader.optional_text("EXPAND phish").is_some());
            reader.run("CONFIG SET hz 1");
            Takedown::apply(&mut primary.client());
            replica.catch_up(&primary);
            reader.run("REPLICAOF NO ONE");
            Takedown::assert_holds(&mut reader);
        }
    });
}

#[test]
fn a_replica_follows_a_primary_whose_first_policy_comes_later() {
    let (primary, replica) = (Server::start(), with_takedown(&["shorten.bloom no"]));
    primary.client().run(Takedown::LINK);
    replica.follow(&primary);
    let mut reader = replica.client();
    Takedown::assert_holds(&mut reader);
    primary.client().run("SHORTEN.POLICY ADD max-links a=1");
    wait_until("it has followed", || reader.optional_text("EXPAND phish").is_some());
}

#[test]
fn it_survives_a_sentinel_failover() {
    let group = SentinelGroup::start(&[]);
    group.nodes[0].client().run(Takedown::LINK);
    Takedown::apply(&mut group.nodes[0].client());
    group.fail_over();
    let mut client = group.nodes[1].client();
    Takedown::assert_holds(&mut client);
    client.refuses(format!("SHORTEN {E} NS full"), "QUOTA", "full");
}

#[test]
fn when_its_key_goes_it_stays_in_force_and_the_next_write_stores_it_again() {
    with_bloom_on_and_off(|bloom| {
        let mut server = with_takedown(&[bloom]);
        let replica = Server::with(&[bloom]);
        replica.follow(&server);
        let key = policy_keys(&mut server.client()).remove(0);
        for loss in ["FLUSHALL", "FLUSHDB ASYNC", &format!("DEL {key}"), &format!("UNLINK a {key}")]
        {
            let mut client = server.client();
            client.batch::<Value>([loss, Takedown::LINK]);
            if loss.starts_with("UNLINK") {
                wait_for_policy_state(&mut client, "unsaved");
            }
            Takedown::assert_holds(&mut client);
            assert!(policy_keys(&mut client).is_empty(), "a read has stored it");
            client.run(cmd!("SHORTEN", E));
            replica.catch_up(&server);
            Takedown::assert_holds(&mut replica.client());
            assert_eq!(policy_keys(&mut replica.client()), [&*key]);
            // The child of a full sync may still be running.
            wait_until("it has saved", || client.try_query::<()>("SAVE").is_ok());
            server.restart();
            Takedown::assert_holds(&mut server.client());
        }
    });
}

#[test]
fn it_outlives_an_eviction_and_a_swap_and_a_write_in_any_database_stores_it() {
    let mut server = with_takedown(&["shorten.allow-eviction yes"]);
    let mut client = server.client();
    client.run("CONFIG SET maxmemory-policy allkeys-random maxmemory 1");
    wait_for_policy_state(&mut client, "unsaved");
    client.batch::<Value>(["CONFIG SET maxmemory 0", Takedown::LINK, "SELECT 3"]);
    client.run(cmd!("SHORTEN", E));
    assert_eq!(client.number("DBSIZE"), 1, "the client's database is still selected");
    client.batch::<Value>(["SWAPDB 0 9", "SAVE"]);
    assert_eq!(client.info("shorten", "shorten_policy_state"), "saved");

    server.restart();
    let mut client = server.client();
    client.run("SELECT 9");
    Takedown::assert_holds(&mut client);
    client.run("SHORTEN.POLICY ADD deny-hosts worse.example");
    assert!(policy_keys(&mut client).is_empty(), "an outdated copy stays");
    assert_eq!(policy_keys(&mut server.client()).len(), 1);
}

#[test]
fn a_write_pause_holds_changes_back_and_nothing_is_written_meanwhile() {
    let (primary, replica) = (with_takedown(&["hz 100"]), Server::start());
    replica.follow(&primary);
    let (mut client, mut operator) = (primary.client(), primary.client());
    client.batch::<Value>(["FLUSHALL", Takedown::LINK, "CLIENT PAUSE 100000 WRITE"]);
    let held =
        std::thread::spawn(move || operator.number("SHORTEN.POLICY ADD deny-hosts b.example"));
    wait_until("the change is held", || client.info("clients", "blocked_clients") == "1");
    std::thread::sleep(std::time::Duration::from_millis(300));
    Takedown::assert_holds(&mut client);
    assert_eq!(
        (policy_keys(&mut client).len(), &*lists(&mut client, "deny-hosts")[0]),
        (0, "bad.example")
    );
    client.run("CLIENT UNPAUSE");
    assert_eq!((held.join().unwrap(), policy_keys(&mut client).len()), (1, 1));
}

#[test]
fn a_takedown_works_and_is_stored_at_maxmemory() {
    let mut server = Server::start();
    server.client().batch::<Value>([Takedown::LINK, "CONFIG SET maxmemory 1"]);
    Takedown::apply(&mut server.client());
    server.client().run("SAVE");
    server.restart();
    Takedown::assert_holds(&mut server.client());
}

#[test]
fn a_damaged_key_keeps_the_last_good_policy_and_says_so() {
    let mut server = with_takedown(&[]);
    let mut client = server.client();
    let key = policy_keys(&mut client).remove(0);
    let good = client.text(cmd!("GET", key));
    for (damage, cause) in [
        (vec![cmd!("SET", key, good.replace("bad.example", "bed.example"))], "checksum"),
        (vec![cmd!("SET", key, &good[..good.len() - 9])], "checksum"),
        (vec![cmd!("SET", key, "secret")], "not a policy"),
        (vec![cmd!("DEL", key), cmd!("RPUSH", key, "a")], "not a policy"),
    ] {
        let warnings = server.log().matches("version 4 stays in force").count();
        client.batch::<Value>(damage);
        wait_for_policy_state(&mut client, "damaged");
        assert!(client.info("shorten", "shorten_policy_error").contains(cause));
        Takedown::assert_holds(&mut client);
        client.run(cmd!("SHORTEN", E));
        assert_eq!(client.text(cmd!("GET", key)), good);
        assert_eq!(client.info("shorten", "shorten_policy_state"), "saved");
        assert_eq!(server.log().matches("version 4 stays in force").count(), warnings + 1);
    }

    client.batch::<Value>([cmd!("APPEND", key, "x"), cmd!("SAVE")]);
    server.restart();
    let mut client = server.client();
    client.run(cmd!("SHORTEN", E));
    assert_eq!(client.info("shorten", "shorten_policy_state"), "damaged");
    assert!(server.log().contains("no earlier policy") && !server.log().contains("secret"));
    client.run(cmd!("SHORTEN.POLICY", "RESTORE", good));
    Takedown::assert_holds(&mut client);
}

#[test]
fn looking_for_its_key_leaves_the_hosts_statistics_alone() {
    let server = with_takedown(&["hz 500"]);
    let mut client = server.client();
    client.batch::<Value>(["CONFIG RESETSTAT", "DEBUG RELOAD", "SHORTEN.POLICY GET"]);
    assert_eq!(
        ["hits", "misses"].map(|it| client.info("stats", &format!("keyspace_{it}"))),
        ["0"; 2]
    );
}

#[test]
fn a_change_tells_cluster_clients_to_send_it_to_every_primary() {
    let info: Vec<Vec<Value>> = Server::start().client().get("COMMAND INFO shorten.policy|add");
    let tips: Vec<String> = redis::from_redis_value_ref(&info[0][7]).unwrap();
    assert_eq!(tips, ["request_policy:all_shards", "response_policy:all_succeeded"]);
}

#[test]
fn only_an_administrator_can_change_it() {
    let server = with_takedown(&[]);
    let key = policy_keys(&mut server.client()).remove(0);
    let change = "SHORTEN.POLICY ADD deny-hosts a.example";
    for (number, rules) in [
        "~link:acme:* +@all",
        "~link:{* +@all",
        "~link:acme:* +@slow",
        "~* +@read +@write +shorten +expand",
        "~* +@all -@admin",
        "~* +@all -@dangerous",
        "~* +@all -@write",
        "%R~* +@all",
        "~* +shorten.policy|get",
    ]
    .iter()
    .enumerate()
    {
        let mut user = server.user(&format!("u{number}"), rules);
        assert!(user.error(change).starts_with("NOPERM"), "{rules}");
        if number < 2 {
            assert!(user.error("SHORTEN.POLICY GET").starts_with("NOPERM"));
            assert!(user.error(cmd!("DEL", key)).starts_with("NOPERM"));
        }
    }
    server.user("reader", "+shorten.policy|get").run("SHORTEN.POLICY GET");
    server.user("named", "+shorten.policy").run(change);
    server.user("admin", "~link:* +@all").run(change);
    let script = cmd!("EVAL", "return redis.call('SHORTEN.POLICY', 'SET', 'deny-hosts', '')", 0);
    server.client().refuses(script, "ERR", "not allowed from script");
}

#[test]
fn the_audit_has_a_line_for_each_list_that_changes() {
    let server = Server::with(&["shorten.audit yes"]);
    let mut client = server.user("ann", "~* +@all");
    client.batch::<Value>([
        "SHORTEN.POLICY ADD deny-hosts a.example b.example",
        "SHORTEN.POLICY ADD deny-hosts a.example",
        "SHORTEN.POLICY SET deny-hosts b.example,c.example",
    ]);
    let log = server.log();
    let lines = log.lines().filter_map(|line| Some(line.split_once("audit: SHORTEN.POLICY ")?.1));
    assert_eq!(
        Vec::from_iter(lines),
        [
            r#"user="ann" version=1 list=deny-hosts added=2:"a.example b.example" removed=0:"""#,
            r#"user="ann" version=2 list=deny-hosts added=1:"c.example" removed=1:"a.example""#,
        ]
    );
}
