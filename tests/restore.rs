//! `SHORTEN.RESTORE`, and the two forms of the statistics that it brings back.

use redis::Value;
use shorten_core::key::visitor_digest;
use shorten_core::stats::Statistics;
use shorten_testkit::{Client, Server, cmd};

use crate::support::{E, keys};

fn visit(code: &str, n: usize) -> String {
    let site = n % 7 * n % 70;
    format!(
        "SHORTEN.VISIT {code} VISITOR {n} REFERRER s{site}.example BROWSER B{} COUNTRY FR",
        n % 3
    )
}

fn statistics(client: &mut Client, code: &str) -> Value {
    client.get(cmd!("SHORTEN.STATS", code))
}

#[test]
fn only_restore_can_give_a_link_a_past() {
    let server = Server::start();
    let mut tenant = server.user("tenant", "~link:* +shorten.alias");
    for options in
        ["CREATED 1000000000", "visits 999999", "ID x", "RETIRED", "PLAIN", "CREATOR ann"]
    {
        tenant.refuses(format!("SHORTEN.ALIAS x {E} {options}"), "ERR", "SHORTEN.RESTORE");
        tenant.refuses(format!("SHORTEN.RESTORE x {E} {options}"), "NOPERM", "shorten.restore");
    }
    assert!(keys(&mut server.client()).is_empty());
}

#[test]
fn visitors_are_counted_as_pfadd_would_before_and_after_they_get_their_own_key() {
    let server = Server::start();
    let mut client = server.client();
    for code in ["a", "b", "c"] {
        client.run(format!("SHORTEN.ALIAS {code} {E} EX 9000"));
        let [counts, visitors] = ["stats", "visitors"].map(|it| format!("link:{{{code}}}:{it}"));
        for n in 0..250 {
            let id = (n * 2 / 3).to_string();
            client.run(cmd!("SHORTEN.VISIT", code, "VISITOR", id));
            let digest = visitor_digest(visitors.as_bytes(), id.as_bytes());
            client.run(cmd!("PFADD", code, &digest[..]));
            let counted: i64 = client.entry(cmd!("SHORTEN.STATS", code), "visitors");
            assert_eq!(counted, client.number(cmd!("PFCOUNT", code)), "after {n}");
            if n == 100 {
                assert_eq!(
                    (client.text(cmd!("TYPE", counts)), client.number(cmd!("EXISTS", visitors))),
                    ("string".into(), 0)
                );
            }
        }
        let registers =
            [code, &visitors].map(|key| client.get::<Vec<u8>>(cmd!("PFDEBUG", "GETREG", key)));
        assert_eq!(registers[0], registers[1]);
        assert!([counts, visitors].iter().all(|key| client.number(cmd!("TTL", key)) > 8000));
    }
}

#[test]
fn statistics_of_any_size_come_back_and_go_on_as_if_they_had_never_left() {
    let (first, second) = (Server::start(), Server::start());
    let (mut old, mut new) = (first.client(), second.client());
    for (visits, options) in
        [(0, ""), (3, "PLAIN"), (3, "MAXVISITS 9"), (200, "EX 9000"), (30_000, "PLAIN")]
    {
        let code = &format!("c{visits}-{}", options.len());
        old.run(format!("SHORTEN.RESTORE {code} {E} {options}"));
        old.run(cmd!("SHORTEN.VISIT", code, "BOT"));
        old.batch::<Value>((0..visits).map(|n| visit(code, n)));
        let dump: Vec<u8> = old.get(cmd!("SHORTEN.STATS", code, "DUMP"));
        let options = Vec::from_iter(options.split_whitespace());
        for _ in 0..2 {
            new.run(cmd!("SHORTEN.RESTORE", code, E, options, "STATS", dump));
            assert_eq!(statistics(&mut new, code), statistics(&mut old, code), "{code}");
            for client in [&mut old, &mut new] {
                client.batch::<Value>((0..4).map(|n| visit(code, n)));
            }
        }
        assert_eq!(statistics(&mut new, code), statistics(&mut old, code), "{code}");
    }
    for key in keys(&mut old) {
        assert_eq!(new.number(cmd!("TTL", key)).signum(), old.number(cmd!("TTL", key)).signum());
    }
}

#[test]
fn bad_history_is_refused_and_leaves_nothing() {
    let server = Server::start();
    let mut client = server.client();
    let whole = Statistics { bots: 1, ..Statistics::default() }.pack();
    let future = Statistics { days: [(99_999, 1)].into(), ..Statistics::default() }.pack();
    for (options, cause) in [
        (vec![&b"STATS"[..], &whole[..whole.len() - 1]], "DUMP"),
        (vec![b"STATS", b"HYLL"], "DUMP"),
        (vec![b"STATS", &future], "future"),
        (vec![b"STATS", &whole, b"RETIRED"], "RETIRED"),
        (vec![b"CREATOR", b"\xff"], "UTF-8"),
        (vec![b"CREATOR", &[b'a'; 257]], "256"),
        (vec![b"CREATOR", b"ann", b"PLAIN"], "PLAIN"),
        (vec![b"CREATED", b"1", b"CREATED_US", b"1"], "choose one"),
    ] {
        client.refuses(cmd!("SHORTEN.RESTORE", "x", E, options), "ERR", cause);
    }
    assert!(keys(&mut client).is_empty());
    for key in ["link:{x}:stats", "link:{x}:visitors"] {
        client.run(cmd!("SET", key, "foreign"));
        client.refuses(cmd!("SHORTEN.RESTORE", "x", E, "STATS", whole), "ERR", key);
        assert_eq!(
            (client.text(cmd!("GETDEL", key)), keys(&mut client).len()),
            ("foreign".into(), 0)
        );
    }
}

#[test]
fn a_link_to_a_host_that_is_not_allowed_comes_back_closed() {
    let server = Server::start();
    let mut client = server.client();
    client.run("SHORTEN.POLICY ADD deny-hosts bad.example");
    for line in ["own https://bad.example/", &format!("fallback {E} FALLBACK https://bad.example/")]
    {
        client.refuses(format!("SHORTEN.RESTORE {line} CHECKHOSTS"), "DENIED", "bad.example");
        let code = client.text(format!("SHORTEN.RESTORE {line}"));
        assert_eq!(client.optional_text(cmd!("EXPAND", code)), None);
        assert_eq!(client.entry::<String>(cmd!("SHORTEN.INFO", code), "status"), "blocked");
    }
    client.run("CONFIG SET shorten.deny-existing no shorten.deny-hosts own.example");
    client.run("SHORTEN.POLICY ADD allow-hosts example.com own.example");
    for line in ["a https://own.example/", "b https://other.example/ PLAIN"].repeat(2) {
        let code = client.text(format!("SHORTEN.RESTORE {line}"));
        assert_eq!(client.entry::<String>(cmd!("SHORTEN.INFO", code), "status"), "disabled");
        client.refuses(format!("SHORTEN.EDIT {code} ENABLE FORCE"), "DENIED", "another URL");
    }
    client.refuses("SHORTEN.RESTORE x javascript:alert(1)", "BADURL", "javascript");
}

#[test]
fn a_limited_visit_is_not_spent_if_its_statistics_cannot_grow() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E} MAXVISITS 999"));
    let mut narrow = server.user("narrow", "+@all ~link:{*} ~*:stats");
    let opened =
        (0..99).take_while(|&n| narrow.try_query::<String>(visit("docs", n)).is_ok()).count();
    let digest = client.text("DEBUG DIGEST");
    narrow.refuses(visit("docs", 0), "NOPERM", ":visitors");
    assert_eq!(client.text("DEBUG DIGEST"), digest);
    assert!((5..99).contains(&opened));
    assert_eq!(client.entry::<usize>("SHORTEN.INFO docs", "visits"), opened);
}

#[test]
fn a_plain_link_that_has_no_statistics_takes_those_of_a_restore() {
    let server = Server::start();
    let mut client = server.client();
    let plain = client.text("SHORTEN https://example.com/");
    client.run("SHORTEN.ALIAS owned https://example.com/");
    for (code, visits, kept) in [(&*plain, 7, 7), (&plain, 9, 7), ("owned", 7, 0)] {
        client.run(format!("SHORTEN.RESTORE {code} https://example.com/ PLAIN VISITS {visits}"));
        assert_eq!(client.entry::<u64>(format!("SHORTEN.INFO {code}"), "visits"), kept);
    }
}

#[test]
fn a_link_to_a_short_url_comes_back_unless_it_is_checked() {
    let server = Server::with(&["shorten.base-url https://s.example.com/"]);
    let mut client = server.client();
    client.refuses("SHORTEN.RESTORE a https://s.example.com/b CHECKHOSTS", "BADURL", "loop");
    client.run("SHORTEN.RESTORE a https://s.example.com/b");
    assert_eq!(client.text("EXPAND a"), "https://s.example.com/b");
}

#[test]
fn a_dry_run_answers_as_the_restore_would_and_changes_nothing() {
    let server = Server::start();
    let mut client = server.client();
    client.run("SHORTEN.ALIAS held https://example.com/");
    client.run("SHORTEN.RESTORE plain https://example.com/ PLAIN");
    for line in [
        "free https://example.com/ VISITS 3",
        "held https://example.com/",
        "held https://example.com/ MAXVISITS 1",
        "held https://example.com/other",
        "plain https://example.com/ PLAIN VISITS 3",
        "healthz https://example.com/",
        "new https://example.com/ TARGET device:tv https://example.com/",
    ] {
        let before = client.text("DEBUG DIGEST");
        let foretold = client.try_query::<String>(format!("SHORTEN.RESTORE {line} DRYRUN"));
        assert_eq!(client.text("DEBUG DIGEST"), before);
        assert_eq!(foretold, client.try_query(format!("SHORTEN.RESTORE {line}")));
    }
}
