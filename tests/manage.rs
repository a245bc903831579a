//! Aliases, rules, edits, deletion and listing.

use std::collections::HashSet;

use redis::Value;
use shorten_core::arguments::Keyword;
use shorten_testkit::{Client, Server, cmd, wait_until};

use crate::support::{
    Clock, E, STRATEGIES, keys, now_ms, outgrowing_visits, plant, scan, url, with_bloom,
};

fn status(client: &mut Client, code: &str) -> String {
    client.entry(cmd!("SHORTEN.INFO", code), "status")
}

#[test]
fn an_alias_is_claimed_once_and_a_repeat_changes_nothing() {
    let server = Server::with(&["shorten.base-url https://s.example.com/"]);
    let mut client = server.client();
    for code in ["docs", "Docs", "v1.2_a-b~", "café", "短链", "हिन्दी"] {
        assert_eq!(
            client.text(cmd!("SHORTEN.ALIAS", code, url(code), "FULL")),
            format!("https://s.example.com/{code}")
        );
        assert_eq!(client.text(cmd!("EXPAND", code)), url(code));
    }
    let digest = client.text("DEBUG DIGEST");
    assert_eq!(
        client.text(format!("SHORTEN.RESTORE docs {} TITLE new TAG new VISITS 9", url("docs"))),
        "docs"
    );
    client.refuses(format!("SHORTEN.ALIAS docs {E}"), "TAKEN", "leads elsewhere");
    for code in ["a?b", ".", "healthz", "", "a b", "a//b", "{a}", &"a".repeat(65)] {
        client.refuses(cmd!("SHORTEN.ALIAS", code, E), "BADCODE", "code");
    }
    assert_eq!(client.text("DEBUG DIGEST"), digest);
}

#[test]
fn an_import_is_restored_in_one_step() {
    let server = Server::start();
    let mut client = server.client();
    let rules = "CREATED 1700000000 VISITS 7 MAXVISITS 8 NOTBEFORE 1700000001 PXAT 4000000000123 TITLE Guide TAG a TAG b TAG a";
    client.run(format!("SHORTEN.RESTORE docs {E} {rules} DISABLED"));
    let info: Vec<Value> = client.get("SHORTEN.INFO docs");
    let words: Vec<String> = info
        .into_iter()
        .flat_map(|value| {
            redis::from_redis_value::<Vec<String>>(Value::Array(
                value.into_sequence().unwrap_or_else(|one| vec![one]),
            ))
            .unwrap()
        })
        .collect();
    assert_eq!(
        words.join(" "),
        format!(
            "code docs url {E} status disabled owned 1 visits 7 created 1700000000 expires 4000000000 \
             expires_ms 4000000000123 notbefore 1700000001 maxvisits 8 title Guide tags a b \
             created_us 1700000000000000"
        )
    );
    client.run("SHORTEN.EDIT docs ENABLE");
    assert_eq!(client.batch::<Option<String>>(["SHORTEN.VISIT docs"; 2]), [Some(E.into()), None]);

    for _ in 0..2 {
        client.run(format!("SHORTEN.RESTORE old {E} RETIRED"));
        client.run(format!("SHORTEN.RESTORE TlvtlK8 {E}/p PLAIN VISITS 3"));
    }
    assert_eq!(status(&mut client, "old"), "deleted");
    assert_eq!(client.text(format!("SHORTEN {E}/p")), "TlvtlK8");
    assert_eq!(client.entry::<u64>("SHORTEN.INFO TlvtlK8", "visits"), 3);
    client.refuses(format!("SHORTEN.RESTORE docs {E} RETIRED"), "TAKEN", "in use");
    client.refuses(
        format!("SHORTEN.RESTORE new {E} PLAIN TAG a"),
        "ERR",
        "PLAIN cannot be combined with TAG",
    );
}

#[test]
fn the_refusal_of_a_rule_starts_with_its_keyword() {
    use Keyword::*;
    let server = Server::with(&["shorten.deny-hosts bad.example"]);
    let mut client = server.client();
    let many_tags = (0..33).map(|n| format!("TAG t{n} ")).collect::<String>();
    let many_targets = (0..17).map(|n| format!("TARGET language:fr-{n} {E} ")).collect::<String>();
    for (rules, word, keyword, cause) in [
        ("EX 0", "ERR", Ex, "takes an integer"),
        ("EXAT 1000", "ERR", ExAt, "in the past"),
        ("PXAT 1000", "ERR", PxAt, "in the past"),
        (&format!("EXAT {}", now_ms()), "ERR", ExAt, "takes an integer"),
        ("EX 253402300799", "ERR", Ex, "year 9999"),
        ("MAXVISITS 0", "ERR", MaxVisits, "takes an integer"),
        ("EX 10 NOTBEFORE 4000000000", "ERR", NotBefore, "could never be followed"),
        ("NOTAFTER TITLE", "ERR", NotAfter, "takes an integer"),
        (&format!("TITLE {}", "a".repeat(1025)), "ERR", Title, "at most 1024"),
        (&many_tags, "ERR", Tag, "at most 32"),
        (&many_targets, "ERR", Target, "at most 16"),
        ("TARGET FALLBACK https://example.com/", "ERR", Target, "takes device:ios"),
        ("TARGET device:ios https://bad.example/", "DENIED", Target, "deny-hosts"),
        ("FALLBACK TARGET", "BADURL", Fallback, "scheme"),
    ] {
        let error = client.try_query::<String>(format!("SHORTEN {E} {rules}")).unwrap_err();
        let message = error.detail().unwrap();
        assert_eq!((error.code(), Keyword::leading(message)), (Some(word), Some(keyword)));
        assert!(message.contains(cause), "{message}");
    }
    // A keyword in a client's text is not taken for the refused option.
    let error = client.try_query::<String>("SHORTEN FALLBACK").unwrap_err();
    assert_eq!(Keyword::leading(error.detail().unwrap()), None);
    client.refuses(cmd!("SHORTEN", E, "TAG", "a\nb"), "ERR", "control characters");
    client.refuses(cmd!("SHORTEN", E, "TITLE", b"\xff"), "ERR", "UTF-8");
    assert_eq!(client.number("DBSIZE"), 0);
}

#[test]
fn an_owned_link_is_never_handed_to_another_caller() {
    let server = Server::start();
    let mut client = server.client();
    for strategy in STRATEGIES {
        let shorten = format!("SHORTEN {E}/sale USING {strategy}");
        let mut codes = HashSet::new();
        for options in
            ["FRESH", "FRESH", "EX 100", "TITLE t", "TAG t", "NOTBEFORE 1", "MAXVISITS 1", "DEDUPE"]
        {
            let code = client.text(format!("{shorten} {options}"));
            assert_eq!(
                client.entry::<bool>(cmd!("SHORTEN.INFO", code), "owned"),
                options != "DEDUPE"
            );
            assert!(options != "MAXVISITS 1" || code.len() >= 12, "{code}");
            assert!(codes.insert(code), "{strategy} {options}");
        }
    }
    // Planting an alias at a URL's code, to repoint it later, gains nothing.
    client.run(format!("SHORTEN.ALIAS TlvtlK8 {E}/p"));
    assert_ne!(client.text(format!("SHORTEN {E}/p")), "TlvtlK8");
}

#[test]
fn a_plain_link_is_edited_only_by_force_and_is_owned_from_then_on() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN {E}/p"));
    client.run("SHORTEN.VISIT TlvtlK8");
    client.refuses(format!("SHORTEN.EDIT TlvtlK8 URL {E}/q"), "SHARED", "FORCE");
    assert_eq!(client.text("GET link:{TlvtlK8}"), format!("{E}/p"));

    assert_eq!(client.number("SHORTEN.EDIT TlvtlK8 TITLE mine FORCE"), 1);
    assert_eq!(client.number("SHORTEN.EDIT TlvtlK8 CLEAR TITLE FORCE"), 1);
    assert_ne!(client.text(format!("SHORTEN {E}/p")), "TlvtlK8");
    assert_eq!(client.text("EXPAND TlvtlK8"), format!("{E}/p"));
    assert_eq!(client.entry::<u64>("SHORTEN.INFO TlvtlK8", "visits"), 1);
}

#[test]
fn edits_change_what_they_name() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E} TAG a TAG b EXAT 4000000001"));
    for (edit, expected, expands) in [
        ("DISABLE", "disabled", false),
        ("ENABLE", "active", true),
        ("NOTBEFORE 4000000000", "pending", false),
        ("CLEAR notbefore MAXVISITS 5", "active", false),
        ("CLEAR MAXVISITS TAG c URL https://example.org/", "active", true),
    ] {
        assert_eq!(client.number(format!("SHORTEN.EDIT docs {edit}")), 1);
        assert_eq!(
            (status(&mut client, "docs").as_str(), client.optional_text("EXPAND docs").is_some()),
            (expected, expands),
            "{edit}"
        );
        assert_eq!(client.optional_text("SHORTEN.VISIT docs").is_some(), expected == "active");
    }
    assert_eq!(client.text("EXPAND docs"), "https://example.org/");
    assert_eq!(client.entry::<Vec<String>>("SHORTEN.INFO docs", "tags"), ["c"]);
    assert!(client.number("TTL link:{docs}") > 0);
    assert_eq!(client.number("SHORTEN.EDIT missing DISABLE"), 0);
    client.refuses("SHORTEN.EDIT docs NOTBEFORE 4000000001", "ERR", "never be followed");
    client.run("SHORTEN.EDIT docs NOTBEFORE 4000000001 CLEAR EX");
    client.refuses("SHORTEN.EDIT docs FORCE", "ERR", "nothing to change");
    client.refuses("SHORTEN.EDIT docs CLEAR URL", "ERR", "CLEAR takes");
}

#[test]
fn a_retired_code_is_never_reissued_until_it_is_purged() {
    let server = with_bloom(&[]);
    let mut client = server.client();
    client.run(format!("SHORTEN {E}/p"));
    client.run("SHORTEN.VISIT TlvtlK8 VISITOR ann");
    assert_eq!(
        client.batch::<u8>([
            "SHORTEN.DEL TlvtlK8 FORCE",
            "SHORTEN.DEL TlvtlK8",
            "SHORTEN.EDIT TlvtlK8 ENABLE FORCE"
        ]),
        [1, 0, 0]
    );
    assert_eq!((keys(&mut client).len(), client.number("TTL link:{TlvtlK8}")), (1, -1));
    assert_eq!(status(&mut client, "TlvtlK8"), "deleted");
    for name in ["EXPAND", "SHORTEN.VISIT", "SHORTEN.STATS"] {
        assert_eq!(client.get::<Value>(cmd!(name, "TlvtlK8")), Value::Nil);
    }
    client.refuses(format!("SHORTEN.ALIAS TlvtlK8 {E}/p"), "TAKEN", "retired");
    let second = client.text(format!("SHORTEN {E}/p"));
    assert_ne!(second, "TlvtlK8");

    assert_eq!(client.batch::<u8>(["SHORTEN.DEL TlvtlK8 PURGE"; 2]), [1, 0]);
    assert_eq!(client.text(format!("SHORTEN {E}/p")), "TlvtlK8");
    assert_eq!(client.text(cmd!("EXPAND", second)), format!("{E}/p"));
}

#[test]
fn everything_of_a_link_expires_with_it() {
    let server = Server::start();
    let mut client = server.client();
    let expiries = |client: &mut Client| {
        client.batch::<i64>(
            ["", ":stats", ":visitors"].map(|suffix| format!("PEXPIRETIME link:{{docs}}{suffix}")),
        )
    };
    client.run(format!("SHORTEN.ALIAS docs {E} EXAT 4000000000"));
    for visit in ["SHORTEN.VISIT docs VISITOR ann", "SHORTEN.VISIT docs VISITOR bob"] {
        client.run(visit);
        assert_eq!(expiries(&mut client), [4_000_000_000_000, 4_000_000_000_000, -2]);
    }
    client.batch::<Value>(outgrowing_visits("docs"));
    assert_eq!(expiries(&mut client), [4_000_000_000_000; 3]);
    client.run("SHORTEN.EDIT docs CLEAR EX");
    assert_eq!(expiries(&mut client), [-1; 3]);
    client.run("SHORTEN.EDIT docs PX 20");
    wait_until("all keys have expired", || client.number("DBSIZE") == 0);
    assert_eq!(client.text("SHORTEN.ALIAS docs https://example.org/"), "docs");
}

#[test]
fn scan_lists_links_and_nothing_else() {
    let server = Server::with(&["shorten.prefix l[i]nk*"]);
    let mut client = server.client();
    for line in [
        "SHORTEN.ALIAS docs https://docs.example.com/a TAG a TAG b",
        "SHORTEN.ALIAS deal https://EXAMPLE.com./b TAG b DISABLED",
        "SHORTEN.RESTORE old https://example.com@notexample.com/ RETIRED",
        "SHORTEN.ALIAS theirs https://example.com/ NS acme",
        "SHORTEN https://example.org/example.com USING counter DEDUPE",
        "SHORTEN.VISIT docs VISITOR ann",
        "RPUSH l[i]nk*{list} foreign",
        "SET link{other} foreign",
    ] {
        client.run(line);
    }
    for (options, expected) in [
        ("", "1 deal docs old"),
        ("NS acme", "theirs"),
        ("MATCH d*", "deal docs"),
        ("MATCH *}*", ""),
        ("TAG b", "deal docs"),
        ("TAG a TAG b COUNT 1", "docs"),
        ("HOST Example.com", "deal docs"),
        ("HOST docs.example.com MATCH d???", "docs"),
    ] {
        assert_eq!(Vec::from_iter(scan(&mut client, options)).join(" "), expected, "{options}");
    }
    client.refuses("SHORTEN.SCAN start", "ERR", "cursor");
}

#[test]
fn scan_covers_everything_in_bounded_pages() {
    let server = Clock::Stepping.server(&[]);
    let mut client = server.client();
    let tags: String = (0..32).map(|n| format!(" TAG a-long-common-start-{n}")).collect();
    client.batch::<String>((0..1000).map(|n| format!("SHORTEN.ALIAS c{n} {E} {tags}")));
    for options in ["", "HOST example.com", &tags] {
        let (_, page): (u64, Vec<String>) =
            client.get(format!("SHORTEN.SCAN 0 COUNT 1000000 {options}"));
        // The clock is read for each key, so the time limit comes after 70 of them.
        assert!((1..=70).contains(&page.len()), "{} with {options}", page.len());
        assert_eq!(scan(&mut client, &format!("COUNT 300 {options}")).len(), 1000);
    }
}

#[test]
fn a_scan_exceeds_its_count_by_no_more_than_the_servers_own() {
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    plant(&mut client, 2000);
    let mut cursor = 0;
    for count in (5..10).cycle().take(100) {
        let pages: Vec<(u64, Vec<String>)> =
            client.batch(["SCAN", "SHORTEN.SCAN"].map(|name| cmd!(name, cursor, "COUNT", count)));
        assert!((1..=pages[0].1.len()).contains(&pages[1].1.len()), "COUNT {count}: {pages:?}");
        cursor = pages[1].0;
    }
}

#[test]
fn an_edit_does_not_open_a_link_to_a_host_that_is_now_denied() {
    let server = Server::start();
    let mut client = server.client();
    let closings = [
        ("DISABLED", "ENABLE"),
        ("NOTBEFORE 4000000000", "CLEAR NOTBEFORE"),
        ("NOTBEFORE 4000000000", "NOTBEFORE 1"),
        ("NOTBEFORE 4000000000", "NOTBEFORE 3000000000"),
        ("MAXVISITS 1", "CLEAR MAXVISITS"),
        ("MAXVISITS 1 VISITS 1", "CLEAR MAXVISITS"),
        ("MAXVISITS 1 VISITS 1", "MAXVISITS 2"),
    ];
    for (code, (closing, opening)) in closings.into_iter().enumerate() {
        client.run(cmd!("CONFIG", "SET", "shorten.deny-hosts", ""));
        client.run(format!("SHORTEN.RESTORE {code} https://bad.example/ {closing}"));
        client.run("CONFIG SET shorten.deny-hosts bad.example");
        client.refuses(format!("SHORTEN.EDIT {code} {opening}"), "DENIED", "another URL");
        assert_eq!(client.optional_text(format!("EXPAND {code}")), None);
        assert_eq!(client.number(format!("SHORTEN.EDIT {code} TITLE reported")), 1);
        assert_eq!(client.number(format!("SHORTEN.EDIT {code} {opening} URL {E}")), 1);
        assert_eq!(client.entry::<String>(format!("SHORTEN.INFO {code}"), "url"), E);
    }
}
