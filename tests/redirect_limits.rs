//! Clicks on visit-limited links, and clicks while the server cannot count.

use std::collections::HashSet;

use redis::Value;
use shorten_testkit::{Client, Cluster, Server, cmd, wait_until};

use crate::support::{E, answer, at_once, now_ms, outgrowing_visits};

fn visits(client: &mut Client, code: &str) -> u64 {
    client.entry(format!("SHORTEN.INFO {code}"), "visits")
}

/// `docs` has no limit. `few` has had a visit, with the token `spent`, and has one left.
fn add_links(client: &mut Client) {
    client.run(format!("SHORTEN.ALIAS docs {E}"));
    client.run(format!("SHORTEN.ALIAS few {E} MAXVISITS 2"));
    client.run("SHORTEN.REDIRECT few CONFIRM spent");
}

fn assert_only_reads(client: &mut Client, obstacle: &str) {
    for (words, expected) in [
        ("docs", "302 E uncounted"),
        ("docs BOT", "302 E uncounted"),
        ("docs CONFIRM new", "303 E uncounted"),
        ("few", "200 - confirm"),
        ("few QUERY CONFIRM CONFIRM new", "503 - busy"),
        ("few CONFIRM spent", "303 E uncounted"),
        ("nothing", "404 - missing"),
    ] {
        let reply = answer(client, format!("SHORTEN.REDIRECT {words} VERBOSE"));
        assert_eq!(reply, format!("{} - -  {obstacle}", expected.replace('E', E)), "{words}");
    }
    assert_eq!([visits(client, "docs"), visits(client, "few")], [0, 1]);
}

#[test]
fn at_maxmemory_and_in_a_write_pause_links_open_uncounted_and_no_visit_is_given_away() {
    for (obstacle, start, end) in [
        ("maxmemory", "CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0"),
        ("pause", "CLIENT PAUSE 600000 WRITE", "CLIENT UNPAUSE"),
    ] {
        let server = Server::start();
        let mut client = server.client();
        add_links(&mut client);
        client.run(start);
        assert_only_reads(&mut client, obstacle);
        client.run(end);
        assert_eq!(
            answer(&mut client, "SHORTEN.REDIRECT few CONFIRM new"),
            format!("303 {E} counted - -")
        );
    }
}

#[test]
fn a_server_that_evicts_to_stay_at_maxmemory_counts_every_click() {
    let server = Server::with(&["maxmemory-policy volatile-random"]);
    let mut client = server.client();
    add_links(&mut client);
    let fill = |n| format!("SET cache:{n} {} EX 900", "x".repeat(40));
    client.batch::<Value>((0..20_000).map(fill));
    let used: u64 = client.info("memory", "used_memory").parse().unwrap();
    client.run(format!("CONFIG SET maxmemory {used} maxmemory-eviction-tenacity 100"));
    client.batch::<Value>((20_000..40_000).map(fill));
    for n in 40_000..40_300 {
        client
            .batch::<Value>([fill(n), format!("SHORTEN.REDIRECT docs ADDRESS 192.0.{}.1", n % 99)]);
    }
    assert!(client.info("stats", "evicted_keys").parse::<u64>().unwrap() > 10_000);
    assert_eq!(visits(&mut client, "docs"), 300);
}

#[test]
fn a_click_that_a_whole_pause_has_held_is_still_answered() {
    let server = Server::start();
    add_links(&mut server.client());
    let mut client = server.client();
    server.client().run("CLIENT PAUSE 200 ALL");
    assert!(
        answer(&mut client, "SHORTEN.REDIRECT docs CONFIRM t").starts_with(&format!("303 {E} "))
    );
}

#[test]
fn while_a_link_and_its_statistics_are_on_two_nodes_it_opens_uncounted() {
    let cluster = Cluster::start(2);
    let slot = cluster.slot("docs");
    let (from, to) = (cluster.owner(slot), 1 - cluster.owner(slot));
    let mut source = cluster.nodes[from].client();
    source.run(format!("SHORTEN.ALIAS docs {E}"));
    source.run(format!("SHORTEN.ALIAS docs {E} NS few MAXVISITS 2"));
    source.batch::<Value>(["SHORTEN.REDIRECT docs", "SHORTEN.REDIRECT docs NS few CONFIRM spent"]);
    cluster.begin_migration(slot, from, to);
    cluster.move_key("link:{docs}:stats", from, to);
    cluster.move_key("link:few:{docs}:stats", from, to);
    for (words, expected) in [
        ("", format!("302 {E} uncounted - -  migration")),
        ("NS few", "200 - confirm - - few migration".into()),
        ("NS few CONFIRM new", "503 - busy - - few migration".into()),
        ("NS few CONFIRM spent", format!("303 {E} uncounted - - few migration")),
    ] {
        assert_eq!(answer(&mut source, format!("SHORTEN.REDIRECT docs {words} VERBOSE")), expected);
    }
    cluster.finish_migration(slot, from, to);
    let mut owner = cluster.nodes[to].client();
    assert_eq!([visits(&mut owner, "docs"), visits(&mut owner, "docs NS few")], [1, 1]);
}

#[test]
fn whatever_a_visitor_types_is_answered_by_the_node_of_its_slot() {
    let cluster = Cluster::start(3);
    for node in &cluster.nodes {
        node.client().run("SHORTEN.POLICY ADD base-url acme=https://go.example/");
    }
    let long = "é".repeat(500);
    for typed in
        ["docs", "docs)", "{a}b", "a}{", "link:{docs}", "https://go.example/docs", "", &long]
    {
        let mut owner = cluster.nodes[cluster.owner(cluster.slot(typed))].client();
        for site in ["go.example", "other.example"] {
            let reply = answer(&mut owner, cmd!("SHORTEN.REDIRECT", typed, "SITE", site));
            assert!(reply.starts_with("404 - missing"), "{typed}");
        }
    }
}

#[test]
fn a_token_spends_one_visit_on_a_replica_and_after_its_promotion_too() {
    let (primary, replica) = (Server::start(), Server::start());
    replica.follow(&primary);
    add_links(&mut primary.client());
    replica.catch_up(&primary);
    let mut client = replica.client();
    let again = format!("303 {E} uncounted - -");
    client.refuses("SHORTEN.REDIRECT docs", "READONLY", "replica");
    assert_eq!(answer(&mut client, "SHORTEN.REDIRECT_RO few TOKEN spent"), again);
    assert_eq!(answer(&mut client, "SHORTEN.REDIRECT_RO few TOKEN new"), "503 - busy - -");
    client.run("REPLICAOF NO ONE");
    assert_eq!(answer(&mut client, "SHORTEN.REDIRECT few CONFIRM spent"), again);
    assert_eq!(visits(&mut client, "few"), 1);
}

#[test]
fn of_many_at_once_only_the_first_token_opens_a_one_time_link() {
    let server = Server::start();
    server.client().run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1"));
    let replies = at_once(&server, 16, |client, n| {
        (n % 4, answer(client, format!("SHORTEN.REDIRECT once CONFIRM {}", n % 4)))
    });
    let opened = Vec::from_iter(replies.iter().filter(|it| it.1.starts_with("303")).map(|it| it.0));
    assert_eq!(opened, [opened[0]; 4]);
    assert_eq!(replies.iter().filter(|it| it.1.contains(" counted")).count(), 1);
}

#[test]
fn a_whole_pipeline_of_confirmations_can_be_sent_again() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS first {E} MAXVISITS 250"));
    for _ in 0..2 {
        let clicks = (0..250).map(|n| format!("SHORTEN.REDIRECT first CONFIRM {n}"));
        assert!(client.batch::<Vec<Value>>(clicks).iter().all(|it| it[0] == Value::Int(303)));
    }
    assert_eq!(visits(&mut client, "first"), 250);
}

#[test]
fn an_empty_token_confirms_but_is_nobodys() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1"));
    let replies =
        [(); 2].map(|()| answer(&mut client, cmd!("SHORTEN.REDIRECT", "once", "CONFIRM", "")));
    assert_eq!(replies, [format!("303 {E} counted - -"), "410 - exhausted - -".into()]);
}

#[test]
fn a_spent_token_does_not_open_the_next_link_of_its_code() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1 PXAT {}", now_ms() + 60_000));
    client.run("SHORTEN.REDIRECT once CONFIRM spent");
    assert!(client.number("PTTL link:{once}") > 0);
    client.run("PEXPIRE link:{once} 1");
    wait_until("it has expired", || client.number("EXISTS link:{once}") == 0);
    client.run(format!("SHORTEN.RESTORE once {E}/next MAXVISITS 1 VISITS 1"));
    assert_eq!(answer(&mut client, "SHORTEN.REDIRECT once CONFIRM spent"), "410 - exhausted - -");
}

#[derive(Default)]
struct LinkModel {
    limit: Option<u64>,
    visits: u64,
    bots: u64,
    is_disabled: bool,
    tokens: HashSet<u32>,
}

impl LinkModel {
    fn click(&mut self, counts: bool, is_bot: bool, token: Option<u32>) -> &'static str {
        if self.is_disabled {
            return "disabled";
        }
        if token.is_some_and(|token| self.tokens.contains(&token)) {
            return "uncounted";
        }
        if self.limit.is_some_and(|limit| self.visits >= limit) {
            return "exhausted";
        }
        let is_bot = is_bot && (token.is_none() || self.limit.is_none());
        self.bots += u64::from(counts && is_bot);
        match (self.limit, token) {
            (Some(_), None) => return "confirm",
            (Some(_), _) if !counts => return "busy",
            _ if !counts => return "uncounted",
            _ if is_bot => return "bot",
            (Some(_), Some(token)) => _ = self.tokens.insert(token),
            (None, _) => {}
        }
        self.visits += 1;
        "counted"
    }
}

#[test]
fn random_clicks_and_edits_match_a_model() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}"));
    let (mut random, mut model) = (fastrand::Rng::with_seed(24), LinkModel::default());
    let mut outcomes = HashSet::new();
    for step in 0..4000 {
        if step == 2000 {
            client.run("SHORTEN.EDIT docs ENABLE CLEAR MAXVISITS");
            client.batch::<Value>(outgrowing_visits("docs"));
            model =
                LinkModel { limit: None, is_disabled: false, visits: model.visits + 3, ..model };
        }
        match random.u8(..100) {
            0..5 => {
                model.limit = Some(model.visits + random.u64(1..6));
                client.run(cmd!("SHORTEN.EDIT", "docs", "MAXVISITS", model.limit));
            }
            5..7 => {
                model.limit = None;
                client.run("SHORTEN.EDIT docs CLEAR MAXVISITS");
            }
            7..12 => {
                model.is_disabled = random.u8(..5) == 0;
                client.run(cmd!(
                    "SHORTEN.EDIT",
                    "docs",
                    if model.is_disabled { "DISABLE" } else { "ENABLE" }
                ));
            }
            12 => client.run("DEBUG RELOAD"),
            _ => {
                let (counts, is_bot) = (random.u8(..4) > 0, random.u8(..4) == 0);
                let token = random.bool().then(|| step / 8 + random.u32(..8));
                let [name, keyword] = if counts {
                    ["SHORTEN.REDIRECT", "CONFIRM"]
                } else {
                    ["SHORTEN.REDIRECT_RO", "TOKEN"]
                };
                let click =
                    cmd!(name, "docs", is_bot.then_some("BOT"), token.map(|it| (keyword, it)));
                let (reply, expected) =
                    (answer(&mut client, click), model.click(counts, is_bot, token));
                let location =
                    if ["counted", "uncounted", "bot"].contains(&expected) { E } else { "-" };
                assert_eq!(reply[4..], format!("{location} {expected} - -"), "step {step}");
                outcomes.insert(expected);
            }
        }
    }
    assert_eq!(outcomes.len(), 7);
    assert_eq!(visits(&mut client, "docs"), model.visits);
    assert_eq!(client.entry::<u64>("SHORTEN.STATS docs", "bots"), model.bots);
}
