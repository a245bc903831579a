//! `list` and `stats` over many links, from the index and from the scan that stands in for it.

use std::cmp::Reverse;

use serde_json::{Value, json};
use shorten_testkit::Server;

use crate::deployment::Deployment;
use crate::support::{Run, run};

const E: &str = "https://example.com";
pub const LINKS: u64 = 300;

pub fn visits_of(n: u64) -> u64 {
    if n.is_multiple_of(3) { n % 50 % 49 } else { 0 }
}

/// In `acme`, the links `c0` and so on, each newer than the last. The even ones have the tag `sms`,
/// as have a retired code and another namespace's link.
pub fn campaign() -> Vec<String> {
    let link = |n| {
        let (tag, visits) = (["sms", "mail"][n as usize % 2], visits_of(n));
        let past = format!("CREATED {} VISITS {visits}", 1_700_000_000 + n);
        format!("SHORTEN.RESTORE c{n} {E}/Page-{n} NS acme TAG {tag} {past}")
    };
    let others = [
        format!("SHORTEN.RESTORE gone {E}/page-29 NS acme TAG sms RETIRED"),
        format!("SHORTEN.ALIAS c0 {E}/page-29 NS other TAG sms"),
    ];
    (0..LINKS).map(link).chain(others).collect()
}

pub fn newest(is_wanted: impl Fn(u64) -> bool) -> Vec<String> {
    (0..LINKS).rev().filter(|&n| is_wanted(n)).map(|n| format!("c{n}")).collect()
}

pub fn most_visited() -> Vec<String> {
    let mut all = Vec::from_iter(0..LINKS);
    all.sort_by_key(|&n| Reverse((visits_of(n), n)));
    all.iter().map(|n| format!("c{n}")).collect()
}

#[track_caller]
pub fn codes(listed: Run) -> Vec<String> {
    let code = |line| serde_json::from_str::<Value>(line).unwrap()["code"].as_str().unwrap().into();
    listed.ends(0, &[]).out.lines().map(code).collect()
}

/// `run` takes a command line.
fn assert_answers(run: impl Fn(&str) -> Run) {
    let list = |flags: &str| codes(run(&format!("list --ns acme --json {flags}")));
    assert_eq!(list("--sort created"), newest(|_| true));
    assert_eq!(list("--sort created --limit 20"), newest(|_| true)[..20]);
    assert_eq!(list("--sort visits"), most_visited());
    assert_eq!(list("--sort created --search pAGE-29"), newest(|n| n == 29 || n >= 290));
    assert_eq!(list("--sort created --search page-29 --search 295"), newest(|n| n == 295));
    let unvisited = newest(|n| n % 2 == 0 && visits_of(n) == 0);
    assert_eq!(list("--sort created --tag sms --unvisited"), unvisited);

    let sum = run("stats --ns acme --tag sms --json").ends(0, &[]).out;
    let sum: Value = serde_json::from_str(&sum).unwrap();
    let visits = (0..LINKS).step_by(2).map(visits_of).sum::<u64>() + 2;
    assert_eq!(
        ["links", "visited", "visits", "visitors", "bots", "countries"].map(|name| &sum[name]),
        [
            json!(150),
            json!(150 - unvisited.len()),
            json!(visits),
            json!(2),
            json!(1),
            json!({"FR": 2})
        ]
        .each_ref()
    );
    assert_eq!(Vec::from_iter(sum["days"].as_object().unwrap().values()), [2]);
}

/// They leave the order by visits as it is, because these two links have the most.
fn visits() -> [String; 3] {
    ["c48 VISITOR a COUNTRY fr", "c198 VISITOR b COUNTRY fr", "c2 BOT"]
        .map(|visit| format!("SHORTEN.VISIT {visit} NS acme"))
}

#[test]
fn lists_and_sums_are_whole_and_in_order_on_every_kind_of_deployment() {
    Deployment::each(&[], |site| {
        site.fill(campaign().into_iter().chain(visits()));
        let cluster = "+cluster|slots +cluster|nodes +asking";
        site.add_user(
            "indexed",
            &format!("~link:acme:* +shorten.list +shorten.totals +shorten.sumstats {cluster}"),
        );
        site.add_user("scanning", &format!("~link:acme:* +shorten.scan +shorten.stats {cluster}"));
        assert_answers(|line| site.run_as("indexed", line));
        assert_answers(|line| site.run_as("scanning", line));

        let whole = site.run("stats --ns acme").ends(0, &[]).out;
        let visited = newest(|n| visits_of(n) > 0).len();
        assert!(
            whole.starts_with(&format!("300 links in the namespace acme, {visited} visited\n"))
        );
        assert!(codes(site.run("list --ns acme --tag sms --json")).contains(&"gone".into()));
        let first = site.run("list --ns acme --sort created --limit 1 --json").out;
        assert_eq!(serde_json::from_str::<Value>(&first).unwrap()["namespace"], "acme");
        assert_eq!(codes(site.run("list --all-ns --search page-29 --json")).len(), 12);
    });
}

#[test]
fn a_replica_and_a_full_server_give_the_same_answers() {
    let [primary, replica] = [(); 2].map(|()| Server::start());
    let mut client = primary.client();
    client.batch::<redis::Value>(campaign().into_iter().chain(visits()));
    replica.follow(&primary);
    replica.catch_up(&primary);
    client.run("CONFIG SET maxmemory 1");
    for server in [&primary, &replica] {
        assert_answers(|line| run(&server.url(), &Vec::from_iter(line.split(' '))));
        assert_eq!(server.client().stat("index_namespaces"), 0);
    }
}

#[test]
fn a_list_waits_for_the_index_and_then_needs_no_scan() {
    let server = Server::start();
    let mut client = server.client();
    client.run("DEBUG POPULATE 100000");
    client.batch::<redis::Value>(campaign());
    client.run("CONFIG RESETSTAT");
    let list = ["list", "--ns", "acme", "--sort", "created", "--json"];
    assert_eq!(codes(run(&server.url(), &list)), newest(|_| true));
    assert!(client.info("errorstats", "errorstat_TRYAGAIN").starts_with("count="));
    assert_eq!(client.info("commandstats", "cmdstat_shorten.scan"), "");
}
