//! Which URLs are taken, and that they come back unchanged.

use shorten_testkit::{Server, cmd};

use crate::support::E;

#[test]
fn urls_come_back_byte_for_byte() {
    let server = Server::start();
    let mut client = server.client();
    let long = format!("/?q={}", "a".repeat(20_000));
    let paths = [
        "/c%2B%2B.pdf",
        "/?red+blue",
        "/?draft#top",
        "/r?u=a%3Fq%3Dx%2520y%26z",
        "/t/{id}/x",
        "/café",
        "/a b",
        "/a/../b\\c",
        ":443",
        &long,
    ];
    let others = [
        "HTTPS://Example.COM./",
        "https://bücher.example.com/",
        "http://user:pw@[::1]:8080",
        "http://0x7f.1/",
    ];
    for url in paths.map(|path| format!("{E}{path}")).into_iter().chain(others.map(String::from)) {
        let code = client.text(cmd!("SHORTEN", url));
        assert_eq!(client.text(cmd!("EXPAND", code)), url);
    }
}

#[test]
fn whitespace_around_a_url_is_trimmed() {
    let server = Server::start();
    let mut client = server.client();
    for padded in [format!(" {E}/p\n"), format!("\t{E}/p\r\n"), format!("\u{a0}{E}/p\u{3000}")] {
        assert_eq!(client.text(cmd!("SHORTEN", padded)), "TlvtlK8");
        assert_eq!(client.text("GET link:{TlvtlK8}"), format!("{E}/p"));
    }
}

#[test]
fn a_bad_url_is_refused_with_its_cause() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS mine {E}"));
    let long_host = format!("https://{}.com/", "é".repeat(600));
    let long_label = format!("https://{}.com/", String::from_iter('\u{3300}'..='\u{3357}'));
    let long_name = format!("https://{}com/", "a.".repeat(126));
    let too_long = format!("{E}/{}", "a".repeat(32_768));
    let cases: &[(&[u8], &str)] = &[
        (b"example.com/p", "scheme is missing"),
        (b"//example.com/p", "scheme is missing"),
        (b"example.com:8080/p", "scheme is missing"),
        (b"", "empty"),
        (b" \n", "empty"),
        (b"JavaScript:void(0)", "never allowed"),
        (b"data:text/html,x", "never allowed"),
        (b"mailto:a@example.com", "shorten.schemes"),
        (b"myapp://open", "shorten.schemes"),
        (b"https://example.com/a\r\nSet-Cookie: b", "control character"),
        (b"https://example.com/a\0b", "control character"),
        (b"https://example.com/a\xc2\x85b", "control character"),
        (b"https://example.com/\xff", "UTF-8"),
        (b"https:example.com", "https://host"),
        (b"https:/example.com", "https://host"),
        (b"https:///example.com", "https://host"),
        (b"https:\\\\example.com", "https://host"),
        (b"https://ok.example\\@bad.example/", "backslash"),
        (b"https://", "empty host"),
        (b"https://exa mple.com/", "not valid"),
        (b"https://example.com:99999/", "port"),
        (b"https://1.2.3.4.5/", "IPv4"),
        (b"https://https://example.com/a", "two schemes"),
        (b"http://HTTPS//example.com/a", "two schemes"),
        (b"https://example.comhttps://example.com/a", "two schemes"),
        (b"https://ftp://example.com/a", "two schemes"),
        (long_label.as_bytes(), "longer than DNS allows"),
        (long_name.as_bytes(), "longer than DNS allows"),
        (long_host.as_bytes(), "host is longer"),
        (too_long.as_bytes(), "shorten.max-url-bytes"),
    ];
    for (url, cause) in cases {
        client.refuses(cmd!("SHORTEN", url), "BADURL", cause);
        client.refuses(cmd!("SHORTEN.ALIAS", "new", url), "BADURL", cause);
        client.refuses(cmd!("SHORTEN.EDIT", "mine", "URL", url), "BADURL", cause);
    }
    assert_eq!((client.number("DBSIZE"), client.text("EXPAND mine")), (1, E.into()));
}

#[test]
fn other_schemes_can_be_allowed() {
    let server = Server::with(&["shorten.schemes https mailto MyApp"]);
    let mut client = server.client();
    for url in ["mailto:a@example.com", "myapp://open"] {
        let code = client.text(cmd!("SHORTEN", url));
        assert_eq!(client.text(cmd!("EXPAND", code)), url);
    }
    client.refuses("SHORTEN http://example.com/", "BADURL", "shorten.schemes");
}

#[test]
fn a_link_to_the_shortener_is_a_loop() {
    let server =
        Server::with(&["shorten.base-url https://s.example.com/ acme=https://example.com/go/"]);
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS mine {E}/gopher"));
    client.run("SHORTEN https://s.example.com:8443/abc");
    for url in [
        "https://s.example.com/abc",
        "http://S.Example.com.:80/abc",
        "https://me@s.example.com",
        "https://example.com/go/abc",
        "https://example.com/x/../%67o/abc",
    ] {
        client.refuses(cmd!("SHORTEN", url), "BADURL", "loop");
        client.refuses(cmd!("SHORTEN.EDIT", "mine", "URL", url), "BADURL", "loop");
    }
}

#[test]
fn host_rules_see_the_host_a_browser_would() {
    let server = Server::with(&[
        "shorten.deny-hosts Bad.Example. bücher.example 127.0.0.1",
        "shorten.schemes https myapp",
    ]);
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS mine {E}"));
    for host in [
        "bad.example",
        "www.bad.example",
        "BAD.example.",
        "ok.example@bad.example",
        "bad.example:8443",
        "%62ad.example",
        "ｂａｄ。example",
        "xn--bcher-kva.example",
        "BÜCHER.example",
        "0x7f.1",
        "[::ffff:127.0.0.1]",
    ] {
        let url = format!("https://{host}/");
        client.refuses(cmd!("SHORTEN", url), "DENIED", "shorten.deny-hosts");
        client.refuses(cmd!("SHORTEN.ALIAS", "new", url), "DENIED", "shorten.deny-hosts");
        client.refuses(cmd!("SHORTEN.EDIT", "mine", "URL", url), "DENIED", "shorten.deny-hosts");
    }
    client.run("SHORTEN.RESTORE abused https://bad.example/ RETIRED");
    client.refuses("SHORTEN myapp://BAD.example/x", "DENIED", "shorten.deny-hosts");
    for host in ["notbad.example", "bad.example.com", "bad.example@ok.example"] {
        client.run(format!("SHORTEN https://{host}/"));
    }

    client.run("CONFIG SET shorten.allow-hosts example");
    client.run("SHORTEN https://a.good.example/");
    client.refuses(format!("SHORTEN {E}"), "DENIED", "allow-hosts");
    client.refuses("SHORTEN myapp:open", "DENIED", "allow-hosts");
    client.refuses("SHORTEN https://bad.example/", "DENIED", "shorten.deny-hosts");
}
