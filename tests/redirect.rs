//! `SHORTEN.REDIRECT` and `SHORTEN.REDIRECT_RO`: the answer to a click.

use std::collections::HashMap;

use redis::Value;
use shorten_testkit::{Client, Server, cmd};

use crate::support::{BOTH_REDIRECTS, E, answer, keys};

fn start() -> (Server, Client) {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}/p"));
    (server, client)
}

fn stat(client: &mut Client, name: &str) -> u64 {
    client.entry("SHORTEN.STATS docs", name)
}

#[test]
fn each_state_has_its_answer_and_only_an_open_link_counts() {
    let (server, mut client) = start();
    let over = format!("302 {E}/over?a=1 fallback - -");
    let links = [
        ("DISABLED", "410 - disabled - -"),
        ("RETIRED ID {c}1", "410 - deleted {c}1 -"),
        ("NOTBEFORE 4000000000 FALLBACK E/over", "404 - pending - -"),
        ("NOTAFTER 1000", "410 - ended - -"),
        ("NOTAFTER 1000 FALLBACK E/over", &over),
        ("MAXVISITS 1 VISITS 1", "410 - exhausted - -"),
        ("MAXVISITS 1 VISITS 1 FALLBACK E/over", &over),
        ("MAXVISITS 1 FALLBACK E/over", "200 - confirm - -"),
        ("FALLBACK https://bad.example/", "410 - blocked - -"),
    ];
    client.run("SHORTEN.POLICY ADD deny-hosts bad.example");
    for (rules, expected) in links {
        client.run(format!("SHORTEN.RESTORE c {E} {}", rules.replace("E/", &format!("{E}/"))));
        let digest = client.text("DEBUG DIGEST");
        for name in BOTH_REDIRECTS {
            assert_eq!(answer(&mut client, format!("{name} c QUERY a=1")), expected, "{rules}");
        }
        assert_eq!(client.text("DEBUG DIGEST"), digest, "{rules}");
        client.run("SHORTEN.DEL c PURGE");
    }

    let mut resp3 = server.resp3_client();
    for (line, expected) in [
        ("SHORTEN.REDIRECT_RO docs", "302 E/p uncounted - -"),
        ("SHORTEN.REDIRECT docs BOT", "302 E/p bot - -"),
        ("SHORTEN.REDIRECT docs", "302 E/p counted - -"),
        ("SHORTEN.REDIRECT docs CONFIRM t", "303 E/p counted - -"),
        ("SHORTEN.REDIRECT docs BOT CONFIRM t", "303 E/p bot - -"),
        ("SHORTEN.REDIRECT nothing", "404 - missing - -"),
    ] {
        assert_eq!(answer(&mut resp3, line), expected.replace('E', E));
    }
    assert_eq!([stat(&mut client, "visits"), stat(&mut client, "bots")], [2, 2]);
    client.refuses("SHORTEN.REDIRECT_RO docs CONFIRM t", "ERR", "unknown option");

    let code = client.text(format!("SHORTEN.CREATE sms-7 {E}"));
    assert_eq!(
        answer(&mut client, cmd!("SHORTEN.REDIRECT", code)),
        format!("302 {E} counted sms-7 -")
    );
}

#[test]
fn an_unsafe_url_or_path_is_neither_shown_nor_counted() {
    let (_server, mut client) = start();
    for stored in [&b"https://a.example/\r\nA: b"[..], b"https://a.example/\xff", b"JavaScript:1"] {
        client.run(cmd!("SET", "link:{raw}", stored));
        assert_eq!(answer(&mut client, "SHORTEN.REDIRECT raw"), "502 - unsafe - -");
    }
    for path in ["/../admin", "/a/%2e%2E", "..%5Cadmin", &"a".repeat(70_000)] {
        let line = format!("SHORTEN.REDIRECT docs PATH {path}");
        assert_eq!(answer(&mut client, line), "404 - missing - -");
    }
    assert_eq!(keys(&mut client), ["link:{docs}", "link:{raw}"]);
}

#[test]
fn the_location_has_the_target_the_path_and_the_query() {
    let (_server, mut client) = start();
    let targets = format!(
        "TARGET device:ios {E}/ios TARGET language:fr https://bücher.example/é TARGET country:DE {E}/de"
    );
    client.run(format!("SHORTEN.ALIAS pay {E}/pay?to=acme#top {targets}"));
    for (options, location) in [
        ("QUERY to=other&ref=1", "E/pay?to=acme&ref=1#top"),
        ("QUERY to=other OVERRIDE", "E/pay?to=other#top"),
        ("PATH /a%20b/", "E/pay/a%20b/?to=acme#top"),
        ("DEVICE ios QUERY to=other", "E/ios?to=other"),
        ("LANGUAGES en;q=0.5,fr-CA", "https://xn--bcher-kva.example/%C3%A9"),
        ("LANGUAGES en,fr;q=0.9 COUNTRY de", "E/de"),
    ] {
        for name in BOTH_REDIRECTS {
            let reply = answer(&mut client, format!("{name} pay {options}"));
            assert_eq!(reply.split(' ').nth(1).unwrap(), location.replace("E/", &format!("{E}/")));
        }
    }
}

#[test]
fn headers_are_counted_as_they_came_and_a_strange_one_costs_no_visit() {
    let (_server, mut client) = start();
    for address in ["192.0.2.1", "192.0.2.77:5000", "192.0.3.1"] {
        let referer = "https://me@News.example.org:8443/item?id=1";
        client.run(format!(
            "SHORTEN.REDIRECT docs ADDRESS {address} AGENT a REFERER {referer} BROWSER Firefox COUNTRY de"
        ));
    }
    client.run("SHORTEN.REDIRECT docs ADDRESS 192.0.2.1 AGENT b COUNTRY XX");
    client.run("SHORTEN.REDIRECT docs ADDRESS 198.51.100.1 AGENT c COUNTRY FR BOT");
    assert_eq!([stat(&mut client, "visits"), stat(&mut client, "visitors")], [4, 3]);
    for (list, name) in
        [("referrers", "news.example.org"), ("browsers", "Firefox"), ("countries", "DE")]
    {
        let counts: HashMap<String, u64> = client.entry("SHORTEN.STATS docs", list);
        assert_eq!(counts, [(name.into(), 3)].into());
    }

    let headers =
        ["SITE", "ADDRESS", "AGENT", "REFERER", "LANGUAGES", "COUNTRY", "BROWSER", "DEVICE"];
    for value in [&b""[..], b"\xff\0\r\n", &vec![b'a'; 20_000_000]] {
        let options = headers.map(|name| (name, value));
        let reply = answer(&mut client, cmd!("SHORTEN.REDIRECT", "docs", options));
        assert_eq!(reply, format!("302 {E}/p counted - -"));
    }
}

#[test]
fn the_address_shows_neither_in_monitor_nor_in_the_slow_log() {
    let (server, mut client) = start();
    client.run("CONFIG SET slowlog-log-slower-than 0");
    let mut monitor = server.client();
    monitor.run("MONITOR");
    client.batch::<Value>([
        cmd!("SHORTEN.REDIRECT", "docs", "ADDRESS", "203.0.113.77", "AGENT", "a"),
        cmd!("SHORTEN.REDIRECT_RO", "nothing", "address", "203.0.113.77"),
        cmd!("MULTI"),
        cmd!("SHORTEN.REDIRECT", "docs", "ADDRESS", "203.0.113.77"),
        cmd!("EXEC"),
    ]);
    client.refuses("SHORTEN.REDIRECT docs TYPO ADDRESS 203.0.113.77", "ERR", "TYPO");
    client.run("SHORTEN.REDIRECT docs ADDRESS 203.0.113.77 AGENT the-end");
    client.refuses("SHORTEN.REDIRECT docs ADDRESS", "ERR", "needs a value");

    let mut seen = String::new();
    while !seen.contains("the-end") {
        seen += &format!("{:?}", monitor.connection.recv_response().unwrap());
    }
    let logged = format!("{:?}", client.get::<Value>("SLOWLOG GET -1"));
    for text in [seen, logged] {
        assert!(text.matches("(redacted)").count() == 5, "{text}");
        assert!(!text.contains("203.0.113"), "{text}");
    }
}

#[test]
fn the_site_chooses_the_namespace_unless_ns_does() {
    let (_server, mut client) = start();
    client.run(format!("SHORTEN.ALIAS docs {E}/acme NS acme"));
    let ask =
        |client: &mut Client, words| answer(client, format!("SHORTEN.REDIRECT {words} VERBOSE"));
    let (default, acme) =
        (format!("302 {E}/p counted - -  -"), format!("302 {E}/acme counted - - acme -"));
    assert_eq!(ask(&mut client, "docs SITE go.acme.example"), default);

    client.run("SHORTEN.POLICY ADD base-url acme=https://go.acme.example/");
    for (words, expected) in [
        ("docs SITE GO.acme.example:443", &*acme),
        ("docs SITE 127.0.0.1:8080 NS acme", &acme),
        ("docs. SITE go.acme.example", "404 - missing - docs acme -"),
        ("docs) SITE go.acme.example", "404 - missing - docs acme -"),
        ("docs", &default),
        ("docs SITE 127.0.0.1:8080", "404 - missing - - - -"),
        ("docs. SITE 127.0.0.1:8080", "404 - missing - - - -"),
    ] {
        assert_eq!(ask(&mut client, words), expected, "{words}");
    }
    client.run("SHORTEN.POLICY ADD base-url https://example.org/s/");
    assert_eq!(ask(&mut client, "docs SITE example.org/s"), default);
    assert_eq!(client.entry::<u64>("SHORTEN.INFO docs NS acme", "visits"), 2);
}

#[test]
fn a_site_opens_no_namespace_that_the_user_may_not_read() {
    let (server, mut client) = start();
    client.run("SHORTEN.POLICY ADD base-url a=https://a.example/ b=https://b.example/");
    client.batch::<Value>(["a", "b"].map(|name| format!("SHORTEN.ALIAS docs {E} NS {name}")));
    let mut user = server.user("a", "~link:a:* +shorten.redirect +shorten.redirect_ro");
    for name in BOTH_REDIRECTS {
        assert!(answer(&mut user, format!("{name} docs SITE a.example")).starts_with("302"));
        assert_eq!(answer(&mut user, format!("{name} {{x}}/ SITE a.example")), "404 - missing - -");
        for words in ["docs SITE b.example", "docs", "link:b:{docs} docs SITE b.example"] {
            user.refuses(format!("{name} {words}"), "NOPERM", "key");
        }
        let forged = user.try_query::<Value>(format!("{name} link:a:{{docs}} docs SITE b.example"));
        assert!(forged.is_err());
    }
}

#[test]
fn what_a_visitor_types_is_never_taken_for_a_key_or_a_url() {
    let (_server, mut client) = start();
    client.run(format!("SHORTEN.ALIAS SITE {E}"));
    let huge = "a".repeat(20_000_000);
    for typed in ["link:{docs}", "link:{SITE}", "https://s.example/docs", "{docs}x", "", &huge] {
        let reply = answer(&mut client, cmd!("SHORTEN.REDIRECT", typed, "SITE", "s.example"));
        assert_eq!(reply, "404 - missing - -");
    }
}

#[test]
fn the_next_spelling_is_named_only_for_a_free_code() {
    let (_server, mut client) = start();
    for (words, next) in [
        ("Docs.) LOWERCASE", "Docs."),
        ("Docs. TYPED Docs.) LOWERCASE", "Docs"),
        ("Docs TYPED Docs.) LOWERCASE", "docs."),
        ("docs. TYPED Docs.) LOWERCASE", "docs"),
        ("Docs", "docs"),
        ("docs TYPED Docs", "-"),
        ("O1AB2CDL BASE32", "01ab2cd1"),
        ("other. TYPED Docs.)", "-"),
    ] {
        let reply = answer(&mut client, format!("SHORTEN.REDIRECT {words}"));
        assert_eq!(reply, format!("404 - missing - {next}"), "{words}");
    }
    client.run(format!("SHORTEN.RESTORE docs. {E} RETIRED"));
    assert_eq!(answer(&mut client, "SHORTEN.REDIRECT docs."), "410 - deleted - -");
}

#[test]
fn a_qr_code_is_for_a_link_that_leads_somewhere_now_or_later() {
    let (_server, mut client) = start();
    assert_eq!(answer(&mut client, "SHORTEN.REDIRECT_RO docs QR"), "200 - qr - -");
    client.run("SHORTEN.POLICY ADD base-url https://s.example/");
    let drawn = "200 https://s.example/docs qr - -";
    for (edit, expected) in [
        ("MAXVISITS 1", drawn),
        ("NOTBEFORE 4000000000", drawn),
        ("NOTAFTER 1000", "410 - ended - -"),
        (&format!("FALLBACK {E}"), drawn),
        ("DISABLE", "410 - disabled - -"),
    ] {
        client.run(format!("SHORTEN.EDIT docs {edit}"));
        assert_eq!(answer(&mut client, "SHORTEN.REDIRECT_RO docs QR"), expected, "{edit}");
    }
}
