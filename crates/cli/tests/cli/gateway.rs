//! What the gateway answers while Redis is well.

use std::collections::HashMap;

use shorten_testkit::{Client, Server, cmd, wait_until};

use crate::relay::{Fault, Relay};
use crate::support::{Answer, BROWSER, Gateway, PREVIEW_BOT, ask, cli};

pub const E: &str = "https://example.com";

pub fn start(flags: &[&str]) -> (Server, Client, Gateway) {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}/p"));
    let gateway = Gateway::start(&server.url(), flags);
    (server, client, gateway)
}

/// The reply to its first visit is held.
pub fn start_held(flags: &[&str]) -> (Server, Relay, Gateway) {
    let server = Server::start();
    server.client().run(format!("SHORTEN.ALIAS docs {E}/p"));
    let relay = Relay::before(&server);
    let gateway = Gateway::start(&relay.url(), flags);
    relay.on_next("SHORTEN.REDIRECT", Fault::HoldReply);
    (server, relay, gateway)
}

pub fn visits(client: &mut Client, code: &str) -> u64 {
    client.entry(format!("SHORTEN.INFO {code}"), "visits")
}

#[test]
fn a_location_is_the_stored_url_in_ascii_with_the_visitors_query() {
    let (_server, mut client, gateway) = start(&[]);
    for (stored, query, location) in [
        ("E/café", "", "E/caf%C3%A9"),
        ("https://bücher.example.com/", "", "https://xn--bcher-kva.example.com/"),
        ("E/a b", "", "E/a%20b"),
        ("E/p", "", "E/p"),
        ("E/p", "?", "E/p"),
        ("E/a/../c%2B%2B?x='", "", "E/a/../c%2B%2B?x='"),
        ("E/?a=1&a=2#f", "?my%20key=1", "E/?a=1&a=2&my%20key=1#f"),
        ("E/#/route?x", "?q=%0d%0a", "E/?q=%0d%0a#/route?x"),
    ] {
        let code = client.text(cmd!("SHORTEN", stored.replace("E/", &format!("{E}/"))));
        let location = location.replace("E/", &format!("{E}/"));
        assert_eq!(gateway.location(&format!("/{code}{query}")), location);
    }
    client.run(format!("SHORTEN.ALIAS 短链 {E}/zh"));
    assert_eq!(gateway.location("/%E7%9F%AD%E9%93%BE"), format!("{E}/zh"));
}

#[test]
fn nothing_stored_splits_a_header_or_runs_a_script() {
    let (_server, mut client, gateway) = start(&[]);
    for (stored, status) in [
        (&b"https://example.com/\r\nSet-Cookie: a=b"[..], 502),
        (b"https://example.com/\xff", 502),
        (b"JavaScript:void(0)", 502),
        (b"data:text/html,x", 502),
        (b" javascript:void(0)", 404),
        (b"java\tscript:void(0)", 404),
        (b"//example.com", 404),
        (b"", 404),
    ] {
        client.run(cmd!("SET", "link:{raw}", stored));
        gateway.refuses("/raw", status);
    }
    client.run("SET link:{raw} mailto:a@example.com");
    assert_eq!(gateway.location("/raw"), "mailto:a@example.com");
}

#[test]
fn each_state_has_its_status_whether_or_not_visits_count() {
    let (server, mut client, counting) = start(&[]);
    for link in [
        "off E DISABLED",
        "gone E RETIRED",
        "used E MAXVISITS 1 VISITS 1",
        "soon E NOTBEFORE 4000000000",
        "old E PX 1",
    ] {
        client.run(format!("SHORTEN.RESTORE {}", link.replace(" E ", &format!(" {E} "))));
    }
    wait_until("the link expires", || client.optional_text("EXPAND old").is_none());
    for gateway in [counting, Gateway::start(&server.url(), &["--no-count"])] {
        for target in ["/off", "/gone", "/used", "/off/qr.svg"] {
            gateway.refuses(target, 410);
        }
        for target in [
            "/",
            "/soon",
            "/old",
            "/Docs",
            "/docs/x",
            "/%ff",
            "/link:%7Bdocs%7D",
            "/https:%2F%2Fs%2Fdocs",
            "/old/qr.svg",
        ] {
            gateway.refuses(target, 404);
        }
        gateway.send("PUT", "/docs", &[]).is_refusal(405);
        assert_eq!(gateway.get("/robots.txt").status, 200);
        assert_eq!(gateway.get("/favicon.ico").status, 204);
    }
    assert_eq!(visits(&mut client, "docs"), 0);
}

#[test]
fn another_spelling_is_tried_only_for_a_free_code() {
    let (_server, mut client, gateway) = start(&["--lowercase-fallback"]);
    for target in ["/docs/", "/docs.", "/docs).", "/Docs", "/DOCS,"] {
        assert_eq!(gateway.location(target), format!("{E}/p"));
    }
    assert_eq!(visits(&mut client, "docs"), 5);
    client.run(format!("SHORTEN.ALIAS docs. {E}/dot"));
    assert_eq!(gateway.location("/docs."), format!("{E}/dot"));
    client.run("SHORTEN.DEL docs.");
    gateway.refuses("/docs.", 410);
    client.run(format!("SHORTEN.ALIAS Docs {E}/later NOTBEFORE 4000000000"));
    gateway.refuses("/Docs", 404);
}

#[test]
fn a_visit_is_counted_with_what_the_request_tells() {
    let (_server, mut client, gateway) =
        start(&["--country-header", "CF-IPCountry", "--client-ip-header", "X-Forwarded-For"]);
    for _ in 0..3 {
        assert_eq!(gateway.send("HEAD", "/docs", &[BROWSER]).status, 302);
    }
    assert_eq!(gateway.send("GET", "/docs", &[PREVIEW_BOT]).status, 302);
    assert_eq!(visits(&mut client, "docs"), 0);

    for chain in ["192.0.2.1", "198.51.100.9, 192.0.2.1", "192.0.3.1"] {
        let forwarded = format!("X-Forwarded-For: {chain}");
        let referrer = "Referer: https://me@News.example.org:8443/item?id=1";
        gateway.send("GET", "/docs", &[BROWSER, referrer, "CF-IPCountry: de", &forwarded]);
    }
    for (name, count) in [("visits", 3), ("visitors", 2), ("bots", 1)] {
        assert_eq!(client.entry::<u64>("SHORTEN.STATS docs", name), count, "{name}");
    }
    for (list, name) in
        [("referrers", "news.example.org"), ("browsers", "Firefox"), ("countries", "DE")]
    {
        let counts: HashMap<String, u64> = client.entry("SHORTEN.STATS docs", list);
        assert_eq!(counts, [(name.into(), 3)].into());
    }
    gateway.send("GET", "/docs", &["User-Agent: curl/8.5.0"]);
    assert_eq!(visits(&mut client, "docs"), 4);
}

#[test]
fn a_referrer_counts_by_its_host_and_a_strange_one_costs_no_visit() {
    let (_server, mut client, gateway) = start(&[]);
    let named = [
        ("https://t.co", "t.co"),
        ("https://a.example?next=https://b.example/", "a.example"),
        ("http://c.example#@d.example", "c.example"),
        ("https://e.example/a b/<c>@f.example", "e.example"),
        ("android-app://com.google.android.gm/", "com.google.android.gm"),
        ("http://[2001:db8::1]:8080/", "[2001:db8::1]"),
    ];
    let too_long = format!("https://{}/", "a".repeat(254));
    let nameless = [
        "",
        "about:blank",
        "/go?to=https://g.example",
        "file:///a",
        "https://:80",
        "https://<b>/",
        &too_long,
    ];
    for referrer in named.iter().map(|(referrer, _)| referrer).chain(&nameless) {
        gateway.send("GET", "/docs", &[BROWSER, &format!("Referer: {referrer}")]);
    }
    let counts: HashMap<String, u64> = client.entry("SHORTEN.STATS docs", "referrers");
    assert_eq!(counts, named.map(|(_, host)| (host.into(), 1)).into());
    assert_eq!(visits(&mut client, "docs") as usize, named.len() + nameless.len());
}

#[test]
fn without_confirmation_only_a_counted_person_gets_a_visit_limited_link() {
    let (server, mut client, gateway) = start(&["--confirm=no"]);
    client.run(format!("SHORTEN.ALIAS once {E}/secret MAXVISITS 1"));
    for bot in [
        PREVIEW_BOT,
        "User-Agent: WhatsApp/2.23.20.0",
        "User-Agent: TelegramBot (like TwitterBot)",
        "Sec-Purpose: prefetch",
    ] {
        gateway.send("GET", "/once", &[bot]).is_refusal(403);
    }
    gateway.send("HEAD", "/once", &[BROWSER]).is_refusal(403);
    Gateway::start(&server.url(), &["--no-count"]).refuses("/once", 403);
    assert_eq!(gateway.location("/once"), format!("{E}/secret"));
    gateway.refuses("/once", 410);
}

#[test]
fn an_oversized_request_is_refused() {
    let (_server, _client, gateway) = start(&[]);
    let padded = |bytes| gateway.send("GET", "/docs", &[&format!("Cookie: {}", "a".repeat(bytes))]);
    assert_eq!(padded(60_000).status, 302);
    padded(66_000).is_refusal(431);
}

#[test]
fn an_edit_shows_at_the_next_visit() {
    let (_server, mut client, gateway) = start(&[]);
    assert_eq!(gateway.get("/docs").headers["cache-control"], "no-store");
    client.run(format!("SHORTEN.EDIT docs URL {E}/new"));
    assert_eq!(gateway.location("/docs"), format!("{E}/new"));
}

#[test]
fn flags_choose_the_status_and_what_is_forwarded() {
    let (server, mut client, gateway) = start(&["--forward-path"]);
    client.run(format!("SHORTEN.ALIAS api {E}/v1/?k=1#f"));
    assert_eq!(gateway.location("/api/a/b%20c?x=2"), format!("{E}/v1/a/b%20c?k=1&x=2#f"));
    assert_eq!(gateway.location("/docs/"), format!("{E}/p/"));
    client.run(format!("SHORTEN.ALIAS home {E}"));
    assert_eq!(gateway.location("/home/@x.example"), format!("{E}/@x.example"));
    for target in ["/api/../admin", "/api/%2e%2E/admin", "/api/..%5Cadmin"] {
        gateway.refuses(target, 404);
    }
    let answer =
        Gateway::start(&server.url(), &["--status", "308", "--no-forward-query"]).get("/docs?x=1");
    assert_eq!((answer.status, &answer.headers["location"]), (308, &format!("{E}/p")));
}

#[test]
fn the_host_chooses_the_namespace() {
    let (_server, mut client, gateway) =
        start(&["--domain", "Go.example.com=team", "--threads", "2"]);
    client.run(format!("SHORTEN.ALIAS docs {E}/team NS team"));
    for (host, path) in
        [("go.example.com", "team"), ("GO.example.com.:8080", "team"), ("s.example.com", "p")]
    {
        let answer = gateway.send("GET", "/docs", &[&format!("Host: {host}")]);
        assert_eq!(answer.headers["location"], format!("{E}/{path}"));
    }
}

#[test]
fn a_base_url_chooses_the_namespace_and_an_unknown_host_is_logged() {
    let (server, mut client, _) = start(&[]);
    client.run(format!("SHORTEN.ALIAS docs {E}/acme NS acme"));
    client.run("SHORTEN.POLICY ADD base-url acme=https://go.acme.example/s/");
    let log = tempfile::NamedTempFile::new().unwrap();
    let flags = ["--path-prefix", "/s", "--domain", "own.example=", "--click-stream", "clicks"];
    let mut serve = cli(&server.url(), &["serve", "--listen", "127.0.0.1:0"]);
    let gateway = Gateway::spawn(serve.args(flags).stderr(log.reopen().unwrap()));
    let get = |host, target| gateway.send("GET", target, &[BROWSER, &format!("Host: {host}")]);
    for (host, path) in [("go.acme.example", "acme"), ("own.example", "p")] {
        assert_eq!(get(host, "/s/docs").headers["location"], format!("{E}/{path}"));
        get(host, "/s/nothing").is_refusal(404);
    }
    assert_eq!(std::fs::read_to_string(&log).unwrap(), "");
    get("127.0.0.1:8080", "/s/docs").is_refusal(404);
    assert!(std::fs::read_to_string(&log).unwrap().contains("no base-url is at 127.0.0.1:8080/s/"));

    wait_until("both clicks are written", || client.number("XLEN clicks") == 2);
    let clicks: Vec<(String, HashMap<String, String>)> = client.get("XRANGE clicks - +");
    assert_eq!(Vec::from_iter(clicks.iter().map(|(_, it)| &it["namespace"])), ["acme", ""]);
}

#[test]
fn an_exact_code_takes_one_command_and_needs_no_other() {
    let (server, mut client, _) = start(&[]);
    client.run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1 TARGET device:desktop {E}/d"));
    client.run("SHORTEN.POLICY ADD base-url https://s.example.com/");
    server.user("web", "~link:* +shorten.redirect +shorten.redirect_ro");
    let url = server.url().replace("//", "//web:secret@");
    let gateway = Gateway::start(&url, &["--threads", "1", "--forward-path"]);
    gateway.get("/docs");
    for (method, target, status) in [
        ("GET", "/docs?b=1", 302),
        ("HEAD", "/docs", 302),
        ("GET", "/docs/qr.svg", 200),
        ("GET", "/nothing", 404),
        ("GET", "/once", 200),
        ("POST", "/once", 303),
        ("GET", "/once", 410),
    ] {
        client.run("CONFIG RESETSTAT");
        assert_eq!(gateway.send(method, target, &[BROWSER]).status, status);
        // The other is CONFIG RESETSTAT.
        assert_eq!(client.info("stats", "total_commands_processed"), "2", "{method} {target}");
    }
}

#[test]
fn metrics_are_only_on_their_own_address() {
    let (server, _client, gateway) = start(&[]);
    Gateway::spawn(&mut cli(&server.url(), &["serve", "--listen", "127.0.0.1:0"]))
        .refuses("/metrics", 404);
    gateway.location("/docs");
    gateway.refuses("/nothing", 404);
    gateway.refuses("/metrics", 404);
    Answer::read(ask(&gateway.metrics_address, "GET", "/docs", &[])).is_refusal(404);
    for name in ["responses_total{status=\"302\"}", "responses_total{status=\"404\"}"] {
        assert_eq!(gateway.metric(name), 1);
    }
    assert_eq!(gateway.metric("response_seconds_count"), 2);
}
