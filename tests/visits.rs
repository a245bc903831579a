//! Counting visits, limiting them, and the statistics.

use std::collections::HashMap;

use redis::Value;
use shorten_testkit::{Client, Server, cmd, wait_until};

use crate::support::{E, at_once, keys, now_ms, outgrowing_visits, start_rebuild, with_bloom};

fn top(client: &mut Client, command: &str, list: &str) -> Vec<(String, u64)> {
    client.entry(command, list)
}

fn counts(client: &mut Client, code: &str) -> [u64; 3] {
    ["visits", "visitors", "bots"].map(|name| client.entry(cmd!("SHORTEN.STATS", code), name))
}

#[test]
fn a_limit_lets_exactly_that_many_visits_through() {
    let server = Server::start();
    let code = server.client().text(format!("SHORTEN {E} MAXVISITS 25"));
    let answers = at_once(&server, 20, |client, _| {
        client.batch::<Option<String>>(vec![cmd!("SHORTEN.VISIT", code); 5])
    });
    assert_eq!(answers.iter().flatten().flatten().count(), 25);

    let mut client = server.client();
    assert_eq!(client.entry::<String>(cmd!("SHORTEN.INFO", code), "status"), "exhausted");
    assert_eq!(counts(&mut client, &code), [25, 0, 0]);
    // The limit does not rest on the statistics, which could be evicted.
    client.run(format!("DEL link:{{{code}}}:stats"));
    assert_eq!(client.optional_text(cmd!("SHORTEN.VISIT", code)), None);
    client.run(cmd!("SHORTEN.EDIT", code, "MAXVISITS", 26));
    assert_eq!(
        client.batch::<Option<String>>(vec![cmd!("SHORTEN.VISIT", code); 2]),
        [Some(E.into()), None]
    );
}

#[test]
fn a_later_limit_counts_earlier_visits() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.RESTORE docs {E} VISITS 2"));
    client.run("SHORTEN.VISIT docs");
    client.run("SHORTEN.EDIT docs MAXVISITS 4");
    assert_eq!(client.batch::<Option<String>>(["SHORTEN.VISIT docs"; 2]), [Some(E.into()), None]);
}

#[test]
fn a_bot_is_counted_apart_and_spends_nothing() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS open {E}"));
    client.run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1"));
    assert_eq!(client.text("SHORTEN.VISIT open BOT VISITOR crawler REFERRER a.example"), E);
    assert_eq!(
        client.batch::<Option<String>>([
            "SHORTEN.VISIT once BOT",
            "EXPAND once",
            "SHORTEN.VISIT once"
        ]),
        [None, None, Some(E.into())]
    );
    assert_eq!((counts(&mut client, "open"), counts(&mut client, "once")), ([0, 0, 1], [1, 0, 1]));
    assert_eq!(top(&mut client, "SHORTEN.STATS open", "referrers"), []);
}

#[test]
fn fresh_links_to_one_url_are_counted_apart() {
    let server = Server::start();
    let mut client = server.client();
    let codes = [(); 2].map(|()| client.text(format!("SHORTEN {E}/sale FRESH")));
    client.run(cmd!("SHORTEN.VISIT", codes[0]));
    client.run(cmd!("EXPAND", codes[1]));
    assert_eq!(codes.map(|code| counts(&mut client, &code)[0]), [1, 0]);
}

#[test]
fn statistics_count_what_was_sent_and_keep_no_visitor_ids() {
    let server = Server::with(&["appendonly yes", "appendfsync always"]);
    let mut client = server.client();
    client.run(format!("SHORTEN {E}/p"));
    for options in [
        "VISITOR ann@example.org REFERRER b.example BROWSER Firefox COUNTRY fr",
        "VISITOR ann@example.org REFERRER B.Example COUNTRY FR",
        "VISITOR bob@example.org REFERRER a.example",
        "",
    ] {
        assert_eq!(client.text(format!("SHORTEN.VISIT TlvtlK8 {options}")), format!("{E}/p"));
    }
    let stats = "SHORTEN.STATS TlvtlK8";
    assert_eq!(counts(&mut client, "TlvtlK8"), [4, 2, 0]);
    assert_eq!(
        top(&mut client, stats, "referrers"),
        [("b.example".into(), 2), ("a.example".into(), 1)]
    );
    assert_eq!(top(&mut client, stats, "browsers"), [("Firefox".into(), 1)]);
    assert_eq!(top(&mut client, stats, "countries"), [("FR".into(), 2)]);
    assert_eq!(top(&mut client, stats, "days").iter().map(|(_, visits)| visits).sum::<u64>(), 4);
    assert_eq!(client.text("GET link:{TlvtlK8}"), format!("{E}/p"), "it is still a plain link");

    client.batch::<Value>(outgrowing_visits("TlvtlK8"));
    client.run("SHORTEN.VISIT TlvtlK8 VISITOR cho@example.org");
    let files = std::fs::read_dir(server.directory().join("appendonlydir")).unwrap();
    let aof: Vec<u8> =
        files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    let aof = String::from_utf8_lossy(&aof);
    assert!(aof.contains("PFADD") && !aof.contains("@example.org"));
}

/// Today's number. If UTC midnight is near, it waits for tomorrow.
fn day_that_lasts_the_test() -> u64 {
    const DAY_MS: u64 = 86_400_000;
    wait_until("midnight has passed", || now_ms() % DAY_MS < DAY_MS - 60_000);
    now_ms() / DAY_MS
}

#[test]
fn days_are_listed_in_order_and_dropped_after_the_retention() {
    let server = Server::with(&["shorten.stats-days 40"]);
    let mut client = server.client();
    let today = day_that_lasts_the_test();
    client.run(format!("SHORTEN.ALIAS docs {E}"));
    client.run(cmd!(
        "HSET",
        "link:{docs}:stats",
        "visits",
        format!("9 {} 4", today - 2),
        today - 35,
        3,
        today - 50,
        2
    ));
    let series = |client: &mut Client, options: &str| {
        top(client, &format!("SHORTEN.STATS docs {options}"), "days")
    };
    let [recent, older] = [(2, 4), (35, 3)]
        .map(|(age, visits)| (shorten_core::stats::day::date(today - age), visits));
    assert_eq!(series(&mut client, "DAYS 1"), []);
    assert_eq!(series(&mut client, ""), std::slice::from_ref(&recent));
    assert_eq!(series(&mut client, "DAYS 1000"), [older, recent]);

    client.run("SHORTEN.VISIT docs");
    assert_eq!(client.number(cmd!("HEXISTS", "link:{docs}:stats", today - 50)), 0);
    assert_eq!((series(&mut client, "DAYS 1000").len(), counts(&mut client, "docs")[0]), (3, 10));
}

#[test]
fn statistics_stay_small_and_true_whatever_visitors_send() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}"));
    client.batch::<Value>((0..6000).map(|n| {
        let junk = [format!("{n}\r\n{}", "é".repeat(500)).as_bytes(), b"\xff\0"].concat();
        // The one real referrer only turns up once the list is full of junk.
        let referrer =
            if n >= 3000 && n % 10 == 0 { b"news.example".to_vec() } else { junk.clone() };
        cmd!(
            "SHORTEN.VISIT",
            "docs",
            "VISITOR",
            junk,
            "REFERRER",
            referrer,
            "BROWSER",
            junk,
            "COUNTRY",
            junk
        )
    }));

    let referrers = top(&mut client, "SHORTEN.STATS docs", "referrers");
    assert_eq!((referrers.len(), &referrers[0]), (50, &("news.example".into(), 300)));
    assert!(
        referrers[1..].iter().all(|(name, count)| *count == 1 && !name.contains(char::is_control))
    );
    let [visits, visitors, _] = counts(&mut client, "docs");
    assert!(visits == 6000 && visitors.abs_diff(6000) < 200);
    let bytes: i64 = keys(&mut client)
        .iter()
        .map(|key| client.number(cmd!("MEMORY", "USAGE", key, "SAMPLES", 0)))
        .sum();
    assert!(bytes < 40_000, "{bytes} bytes");
}

#[test]
fn a_new_link_does_not_inherit_statistics() {
    for server in [with_bloom(&[]), Server::with(&["shorten.bloom no"])] {
        let mut client = server.client();
        client.run(format!("SHORTEN {E}/p"));
        client.run("SHORTEN.VISIT TlvtlK8 VISITOR ann");
        client.run("DEL link:{TlvtlK8}");
        client.run("DEBUG RELOAD");
        client.wait_for_background_work();
        client.run(format!("SHORTEN {E}/p"));
        assert_eq!(keys(&mut client), ["link:{TlvtlK8}"]);
        assert_eq!(
            client.get::<HashMap<String, Value>>("SHORTEN.INFO TlvtlK8")["visits"],
            Value::Int(0)
        );
    }
}

#[test]
fn a_new_link_inherits_nothing_that_eviction_left_of_an_old_one() {
    for evicted in
        ["link:{docs}", "link:{docs} link:{docs}:stats", "link:{docs} link:{docs}:visitors"]
    {
        let server = with_bloom(&[]);
        let mut client = server.client();
        client.run(format!("SHORTEN.ALIAS docs {E}/old"));
        client.batch::<Value>(outgrowing_visits("docs"));
        client.run(format!("DEL {evicted}"));
        start_rebuild(&mut client);
        client.wait_for_background_work();
        client.run(format!("SHORTEN.ALIAS docs {E}/new"));
        assert_eq!(keys(&mut client), ["link:{docs}"], "{evicted}");
    }
}
