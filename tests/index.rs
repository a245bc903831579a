//! What the commands of the index answer.

use std::collections::BTreeMap;

use redis::Value;
use shorten_testkit::{Client, Server, cmd};

use crate::index_support::{
    Map, all_questions, ask, assert_matches_scan, codes, field, list, listed, make_links,
    namespaces, pages, run_for_each, tags, totals,
};
use crate::support::{Clock, E, outgrowing_visits, writes};

/// By creation they are `new tie-b tie-a old undated plain`.
fn create_examples(client: &mut Client) {
    client.batch::<Value>([
        format!("SHORTEN.RESTORE tie-a {E}/caf%C3%A9 CREATED 2000 VISITS 3 TAG sms"),
        format!("SHORTEN.RESTORE old {E}/Sale CREATED 1000 VISITS 3 TAG sms TAG mail"),
        format!("SHORTEN.RESTORE tie-b {E} CREATED 2000 VISITS 3 TITLE Größe"),
        format!("SHORTEN.RESTORE plain {E}/sale PLAIN VISITS 900"),
        format!("SHORTEN.RESTORE undated {E} CREATED 0"),
        format!("SHORTEN.ALIAS new {E} TAG sms"),
        format!("SHORTEN.ALIAS retired {E}/sale TAG sms TAG gone"),
        "SHORTEN.DEL retired".into(),
        "SHORTEN.VISIT new BOT".into(),
        format!("SHORTEN.ALIAS other {E}/sale TAG sms NS acme"),
    ]);
}

#[test]
fn a_list_is_ordered_and_filtered_alike_in_pages_of_any_size() {
    let server = Clock::Real.server(&[]);
    let mut client = server.client();
    create_examples(&mut client);
    assert_matches_scan(&mut client, "", "at first");
    // With the second clock, every call runs out of time at its first link.
    for clock in [Clock::Stopped, Clock::Racing] {
        client.run(clock.command());
        for (options, expected) in [
            ("", "new tie-b tie-a old undated plain"),
            ("BY CREATED", "new tie-b tie-a old undated plain"),
            ("BY visits", "plain tie-b tie-a old new undated"),
            ("TAG sms", "new tie-a old"),
            ("TAG sms BY visits", "tie-a old new"),
            ("TAG gone", ""),
            ("UNVISITED", "new undated"),
            ("UNVISITED TAG sms BY visits", "new"),
            ("SEARCH sALe", "old plain"),
            ("SEARCH sale BY visits", "plain old"),
            ("SEARCH sale TAG mail", "old"),
            ("SEARCH TIE-", "tie-b tie-a"),
            ("SEARCH GRÖSSE", "tie-b"),
            ("SEARCH CAFÉ", "tie-a"),
            ("SEARCH sms", ""),
            ("SEARCH sale SEARCH OLD", "old"),
            ("NS nobody", ""),
        ] {
            for count in [1, 2, 100] {
                let pages: Vec<Vec<Map>> =
                    pages(&mut client, format!("SHORTEN.LIST {options} COUNT {count}"));
                assert!(pages.iter().all(|page| page.len() <= count));
                assert_eq!(codes(&pages.concat()), expected, "{options} COUNT {count}");
            }
        }
    }
    let (cursor, page): (String, Vec<Map>) = client.get("SHORTEN.LIST BY visits");
    assert_eq!((&*cursor, page), ("900:0:plain", vec![client.get("SHORTEN.INFO plain")]));
}

#[test]
fn a_cursor_holds_after_its_link_is_gone_and_after_a_restart() {
    let mut server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    create_examples(&mut client);
    let [by_created, by_visits] = ["created", "visits"].map(|by| {
        let line = format!("SHORTEN.LIST BY {by} COUNT 2");
        ask::<(String, Value)>(&mut client, line).0
    });
    assert_eq!([&by_created, &by_visits], ["0:2000000000:tie-b", "3:2000000000:tie-b"]);
    client.batch::<Value>(["SHORTEN.DEL tie-b PURGE", "SAVE"]);
    server.restart();
    let mut client = server.client();
    client.run(Clock::Stopped.command());
    for (options, expected) in [
        (format!("AFTER {by_created}"), "tie-a old undated plain"),
        (format!("AFTER {by_visits} BY visits"), "tie-a old new undated"),
    ] {
        let (end, page): (Value, Vec<Map>) = ask(&mut client, format!("SHORTEN.LIST {options}"));
        assert_eq!((end, &*codes(&page)), (Value::Nil, expected));
    }
}

#[test]
fn the_newest_of_many_links_come_first_and_rare_ones_are_found_among_them() {
    const LINKS: usize = 20_000;
    let server = Clock::Stopped.server(&["shorten.bloom no"]);
    let mut client = server.client();
    make_links(&mut client, LINKS);
    let newest = Vec::from_iter((LINKS - 20..LINKS).rev().map(|n| format!("c{n}")));
    for (options, count) in [("", 10), ("COUNT 20", 20), ("TAG all BY visits COUNT 20", 20)] {
        let (_, page): (String, Vec<Map>) = ask(&mut client, format!("SHORTEN.LIST {options}"));
        assert_eq!(codes(&page), newest[..count].join(" "));
    }
    assert_eq!(listed(&mut client, "SEARCH /C10000"), "c10000");

    // With its clock stopped, the module ranks no link until it is asked to.
    run_for_each(&mut client, 1..5000, "'SHORTEN.VISIT', code");
    client.run("SHORTEN.VISIT c7");
    client.refuses("SHORTEN.LIST BY visits", "TRYAGAIN", "being ranked");
    let (_, page): (String, Vec<Map>) = ask(&mut client, "SHORTEN.LIST BY visits COUNT 3");
    assert_eq!(codes(&page), "c7 c4999 c4998");
    let after_c5000 = client.entry::<u64>("SHORTEN.INFO c5000", "created_us");
    let (_, page): (Value, Vec<Map>) =
        client.get(format!("SHORTEN.LIST UNVISITED AFTER 0:{after_c5000}:c5000"));
    assert_eq!(codes(&page), "c0");
}

#[test]
fn a_page_of_large_links_ends_after_256_kib() {
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    let url = format!("{E}/{}", "a".repeat(8000));
    client.batch::<Value>((0..70).map(|n| format!("SHORTEN.ALIAS c{n} {url}")));
    let pages: Vec<Vec<Map>> = pages(&mut client, "SHORTEN.LIST COUNT 1000000");
    assert_eq!(Vec::from_iter(pages.iter().map(Vec::len)), [33, 33, 4]);
}

#[test]
fn bad_arguments_are_named_and_build_nothing() {
    let server = Server::start();
    let mut client = server.client();
    for (line, cause) in [
        ("SHORTEN.LIST BY age", "created or visits"),
        ("SHORTEN.LIST COUNT 0", "COUNT"),
        ("SHORTEN.LIST AFTER 17", "cursor"),
        ("SHORTEN.LIST AFTER 0:-1:a", "cursor"),
        ("SHORTEN.LIST AFTER 3:1:a", "list by created"),
        ("SHORTEN.LIST TAG a TAG b", "twice"),
        ("SHORTEN.LIST NS a:b", "namespace"),
        ("SHORTEN.TOTALS TAG a TAG b", "twice"),
        ("SHORTEN.TOTALS COUNT 1", "unknown option"),
        ("SHORTEN.SUMSTATS DAYS 0", "DAYS"),
        ("SHORTEN.SUMSTATS AFTER x", "cursor"),
        ("SHORTEN.TAGS COUNT -1", "COUNT"),
        ("SHORTEN.NAMESPACES AFTER x", "AFTER"),
        ("SHORTEN.NAMESPACES NS acme", "unknown option"),
    ] {
        client.refuses(line, "ERR", cause);
    }
    client.refuses(cmd!("SHORTEN.LIST", "SEARCH", b"\xff"), "ERR", "UTF-8");
    client.refuses(format!("SHORTEN.LIST{}", " SEARCH a".repeat(9)), "ERR", "at most 8 times");
    assert_eq!([client.stat("index_namespaces"), client.stat("index_building")], [0, 0]);
}

#[test]
fn totals_tags_and_namespaces_count_what_there_is() {
    let server = Server::start();
    let mut client = server.client();
    create_examples(&mut client);
    client.run(format!("SHORTEN.RESTORE old {E} RETIRED NS closed"));
    for (options, expected) in [
        ("", [6, 4, 909]),
        ("TAG sms", [3, 2, 6]),
        ("TAG gone", [0, 0, 0]),
        ("NS acme", [1, 0, 0]),
        ("NS closed", [0, 0, 0]),
    ] {
        let totals = totals(&mut client, options);
        assert_eq!([totals.links, totals.visited, totals.visits], expected, "{options}");
    }
    assert_eq!(totals(&mut client, "TAG mail").bytes, client.get::<u64>("STRLEN link:{old}"));
    let expected =
        ["mail", "sms"].map(|tag| (tag.into(), totals(&mut client, &format!("TAG {tag}"))));
    assert_eq!(tags(&mut client, "COUNT 1"), expected);
    assert_eq!(client.get::<(String, Value)>("SHORTEN.TAGS COUNT 1").0, "mail");

    assert_eq!(namespaces(&mut client), ["", "acme", "closed"]);
    client.run("SHORTEN.DEL old NS closed PURGE");
    client.run(format!("SHORTEN {E} NS fresh"));
    assert_eq!(namespaces(&mut client), ["", "acme", "fresh"]);
}

/// Each number of these statistics, by its path.
fn add_up(all: impl IntoIterator<Item = Map>) -> BTreeMap<String, u64> {
    let mut sums = BTreeMap::new();
    for statistics in all {
        for (name, value) in &statistics {
            let counts: BTreeMap<String, u64> = match value {
                Value::Int(count) => [(String::new(), *count as u64)].into(),
                _ => field(&statistics, name),
            };
            for (entry, count) in counts {
                *sums.entry(format!("{name}/{entry}")).or_default() += count;
            }
        }
    }
    sums
}

#[test]
fn the_pages_of_sumstats_add_up_to_the_statistics_of_the_links() {
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    client.batch::<Value>(writes());
    client.run(format!("SHORTEN.ALIAS crawled {E} TAG all"));
    client.run("SHORTEN.VISIT crawled BOT");
    make_links(&mut client, 40);
    client.batch::<Value>(outgrowing_visits("c0"));
    // More names than one link keeps, and than one page holds.
    client.batch::<Value>((0..1200).map(|n| {
        format!("SHORTEN.VISIT c{} VISITOR v{} REFERRER r{n}.example COUNTRY fr", n % 30, n % 7)
    }));
    for options in ["", "TAG all", "TAG a"] {
        let links = list(&mut client, options);
        let each = links.iter().map(|link| cmd!("SHORTEN.STATS", field::<String>(link, "code")));
        let expected = add_up(client.batch::<Map>(each));
        assert!(expected["bots/"] > 0 && expected["countries/FR"] > 0);
        let pages: Vec<Map> = pages(&mut client, format!("SHORTEN.SUMSTATS {options}"));
        assert_eq!(pages.len() > 1, options != "TAG a");
        assert_eq!(add_up(pages), expected, "{options}");
    }
}

#[test]
fn sums_beyond_the_largest_integer_stay_positive() {
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    for code in ["a", "b", "c"] {
        client.run(cmd!("SHORTEN.RESTORE", code, E, "VISITS", i64::MAX));
        client.run(cmd!("SHORTEN.VISIT", code));
    }
    assert_eq!(totals(&mut client, "").visits, i64::MAX as u64);
    let (_, sums): (Value, Map) = client.get("SHORTEN.SUMSTATS");
    assert_eq!(sums["visits"], Value::Int(i64::MAX));
    assert_eq!(listed(&mut client, "BY visits COUNT 1"), "c b a");
}

#[test]
fn damaged_and_foreign_keys_hide_no_other_link() {
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    make_links(&mut client, 3);
    run_for_each(&mut client, 0..3, "'SHORTEN.VISIT', code");
    client.batch::<Value>(outgrowing_visits("c2"));
    client.batch::<Value>([
        "SET link:{c2}:visitors damaged".into(),
        "RPUSH link:{list} x".into(),
        "SET link:{number} 7".into(),
        "SET link:{text} hello".into(),
        "SET link:{orphan}:stats x".into(),
        format!("HSET link:{{hash}} format 2 url {E}"),
    ]);
    assert_eq!(totals(&mut client, "").links, 4);
    client.run("SET link:{c1}:stats damaged");
    assert_eq!(add_up(pages(&mut client, "SHORTEN.SUMSTATS"))["visits/"], 1);
    let links = list(&mut client, "BY visits");
    assert_eq!(codes(&links), "c2 c0 c1 hash");
    assert!(field::<String>(&links[2], "error").contains("link:{c1}:stats"));
}

#[test]
fn every_write_of_the_module_shows_at_once() {
    // No time passes, so no second scan can put things right.
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    assert_matches_scan(&mut client, "", "at first");
    let more = [
        "SHORTEN.EDIT docs TAG b TAG c".into(),
        "SHORTEN.EDIT docs CLEAR TAG".into(),
        "SHORTEN.EDIT plain FORCE TAG c".into(),
        "SHORTEN.REDIRECT later".into(),
        "SHORTEN.REDIRECT forced".into(),
        "SHORTEN.DEL plain PURGE FORCE".into(),
        format!("SHORTEN.RESTORE plain {E} VISITS 2 CREATED 5"),
    ];
    for line in writes().into_iter().chain(more) {
        client.run(line.as_str());
        assert_matches_scan(&mut client, "", &line);
    }
    let dump: Vec<u8> = client.get("SHORTEN.STATS docs DUMP");
    client.run(cmd!("SHORTEN.RESTORE", "copy", E, "STATS", dump));
    client.run(cmd!("SHORTEN.RESTORE", "plain-copy", E, "PLAIN", "STATS", dump));
    assert_matches_scan(&mut client, "", "with restored statistics");
    assert_eq!(client.stat("index_scans"), 1);
}

#[test]
fn outside_a_cluster_the_questions_work_in_transactions_and_scripts() {
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    client.run("SELECT 3");
    create_examples(&mut client);
    let script = "local first = redis.call('SHORTEN.LIST')[2][1][2]
        return redis.call('EXPAND', first)";
    assert_eq!(client.text(cmd!("EVAL_RO", script, 0)), E);
    let answers: Vec<Value> = client.batch(all_questions());
    client.batch::<String>(["MULTI"].into_iter().chain(all_questions()));
    assert_eq!(client.get::<Vec<Value>>("EXEC"), answers);
}
