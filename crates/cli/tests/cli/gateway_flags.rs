//! Addresses, proxies, queries and pages.

use std::fs;

use crate::gateway::{E, start};
use crate::support::{BROWSER, Gateway, run};

const ACCEPTS_HTML: &str = "Accept: text/html,application/xhtml+xml,*/*;q=0.8";

#[test]
fn a_visitor_is_the_nth_address_from_the_end_without_its_port() {
    let (server, mut client, _) = start(&[]);
    for (code, proxies, requests, visitors) in [
        ("ports", "1", &["192.0.2.1:50001", "192.0.3.1:50002", "[2001:db8::1]:50003"][..], 3),
        ("same", "1", &["192.0.2.1:1", "192.0.2.1:2", "192.0.2.1", "[::ffff:192.0.2.1]"], 1),
        ("two", "2", &["192.0.2.1, 10.0.0.1", "é, 192.0.2.1, 10.0.0.2", "192.0.3.1|10.0.0.1"], 2),
        ("short", "2", &["192.0.2.1", "192.0.3.1", "unknown, 192.0.4.1"], 1),
    ] {
        client.run(format!("SHORTEN.ALIAS {code} {E}"));
        let flags = ["--client-ip-header", "X-Forwarded-For", "--trusted-proxies", proxies];
        let gateway = Gateway::start(&server.url(), &flags);
        for lines in requests {
            let header =
                format!("X-Forwarded-For: {}", lines.replace('|', "\r\nX-Forwarded-For: "));
            assert_eq!(gateway.send("GET", &format!("/{code}"), &[BROWSER, &header]).status, 302);
        }
        let counted: u64 = client.entry(format!("SHORTEN.STATS {code}"), "visitors");
        assert_eq!(counted, visitors, "{code}");
    }
}

#[test]
fn a_decomposed_accent_finds_the_link() {
    let (_server, mut client, gateway) = start(&["--lowercase-fallback"]);
    client.run(format!("SHORTEN.ALIAS café {E}/menu"));
    for target in ["/cafe%CC%81", "/cafe%CC%81).", "/CAFE%CC%81"] {
        assert_eq!(gateway.location(target), format!("{E}/menu"));
    }
    // Both spellings of a Hangul syllable are valid codes.
    client.run(format!("SHORTEN.ALIAS \u{ac00} {E}/composed"));
    assert_eq!(gateway.location("/%E1%84%80%E1%85%A1"), format!("{E}/composed"));
    client.run(format!("SHORTEN.ALIAS \u{1100}\u{1161} {E}/exact"));
    assert_eq!(gateway.location("/%E1%84%80%E1%85%A1"), format!("{E}/exact"));
}

#[test]
fn links_live_under_the_path_prefix() {
    let (server, mut client, _) = start(&[]);
    client.run(format!("CONFIG SET shorten.base-url {E}/s/"));
    let full = client.text("SHORTEN https://example.org/far FULL");
    for prefix in ["/s", "s/"] {
        let gateway = Gateway::start(&server.url(), &["--path-prefix", prefix]);
        assert_eq!(gateway.location(full.strip_prefix(E).unwrap()), "https://example.org/far");
        for target in ["/docs", "/sdocs", "/s", "/s/", "/s/s/docs"] {
            gateway.refuses(target, 404);
        }
        assert_eq!(gateway.get("/healthz").status, 200);

        let drawn_from_base_url = gateway.get("/s/docs/qr.svg").body;
        client.run(shorten_testkit::cmd!("CONFIG", "SET", "shorten.base-url", ""));
        let origin = ["Host: example.com", "X-Forwarded-Proto: https"];
        assert_eq!(gateway.send("GET", "/s/docs/qr.svg", &origin).body, drawn_from_base_url);
        assert!(drawn_from_base_url.contains("<svg"));
        client.run(format!("CONFIG SET shorten.base-url {E}/s/"));
    }
}

#[test]
fn the_root_and_unknown_codes_can_lead_elsewhere() {
    let (root, missing) = (format!("{E}/café"), format!("{E}/missing"));
    let flags = ["--root-url", &root, "--not-found-url", &missing, "--path-prefix", "/s"];
    let (_server, mut client, gateway) = start(&[&flags[..], &["--status", "301"]].concat());
    for target in ["/", "/s", "/s/?a=1"] {
        assert_eq!(gateway.location(target), format!("{E}/caf%C3%A9"));
    }
    for target in ["/s/nothing?a=1", "/s/docs/x", "/elsewhere"] {
        assert_eq!(gateway.location(target), missing);
    }
    gateway.refuses("/s/nothing/qr.svg", 404);
    client.run("SHORTEN.DEL docs");
    gateway.refuses("/s/docs", 410);
}

#[test]
fn a_visitors_parameter_can_replace_the_links_own() {
    let (_server, mut client, gateway) = start(&["--override-query"]);
    for (stored, query, location) in [
        ("?utm_source=site", "?utm_source=mail", "?utm_source=mail"),
        ("?a=1&b=%2f&a=2&ab#f", "?a=3&a=4", "?b=%2f&ab&a=3&a=4#f"),
        ("?my+key=1&A=1", "?my%20key&a=2", "?A=1&my%20key&a=2"),
        ("?a=1", "", "?a=1"),
        ("#f?a=1", "?a=2", "?a=2#f?a=1"),
    ] {
        let code = client.text(format!("SHORTEN {E}/{stored}"));
        assert_eq!(gateway.location(&format!("/{code}{query}")), format!("{E}/{location}"));
    }
}

#[test]
fn a_browser_gets_html_and_other_clients_get_text() {
    let (_server, mut client, gateway) = start(&["--confirm=no"]);
    client.run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1"));
    client.run("SHORTEN.DEL docs");
    client.run("SET link:{raw} javascript:1");
    for (target, status) in [("/%3Cmark%3E", 404), ("/docs", 410), ("/once", 403), ("/raw", 502)] {
        let answer = gateway.send("GET", target, &[ACCEPTS_HTML]);
        answer.is_refusal(status);
        assert_eq!(answer.headers["content-type"], "text/html; charset=utf-8");
        assert_eq!(answer.headers["vary"], "Accept");
        assert!(answer.body.contains(&format!(">{status}<")) && !answer.body.contains("mark"));
    }
    for accept in [&[][..], &["Accept: */*"], &["Accept: text/html;q=0, */*"]] {
        let answer = gateway.send("GET", "/nothing", accept);
        assert_eq!(answer.body, "There is no such link.\n");
        assert_eq!(answer.headers["vary"], "Accept");
    }
}

#[test]
fn your_own_pages_replace_the_built_in_ones() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("404.html"), "<h1>Perdu</h1>").unwrap();
    let forms = "<form action=/search></form><FORM class=a\nMethod='post'><button></FORM>";
    fs::write(folder.path().join("confirm.html"), forms).unwrap();
    fs::write(folder.path().join("503.html"), "Plus tard").unwrap();
    let (mut server, mut client, gateway) = start(&["--pages", folder.path().to_str().unwrap()]);
    client.run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1"));
    client.run("SHORTEN.DEL docs");
    let page = |target| gateway.send("GET", target, &[ACCEPTS_HTML]);
    assert_eq!((page("/nothing").status, &*page("/nothing").body), (404, "<h1>Perdu</h1>"));
    let asking = page("/once");
    let field = format!(r#"<input type="hidden" name="token" value="{}">"#, asking.token());
    assert_eq!(asking.body, forms.replace("</FORM>", &format!("{field}</FORM>")));
    assert!(page("/docs").body.contains("<h1>This link is no longer available"));
    assert_eq!(gateway.get("/nothing").body, "There is no such link.\n");

    server.kill();
    let flags = ["--confirm=no", "--pages", folder.path().to_str().unwrap()];
    let gateway = Gateway::start(&server.url(), &flags);
    assert_eq!(gateway.send("GET", "/once", &[BROWSER, ACCEPTS_HTML]).body, "Plus tard");
    assert_eq!(gateway.submit("/once", "t").token(), "t");
}

#[test]
fn a_bad_flag_is_refused_with_its_cause() {
    let (server, ..) = start(&[]);
    let folder = tempfile::tempdir().unwrap();
    let pages = folder.path().to_str().unwrap();
    let refuses = |flags: &[&str], cause| {
        run(&server.url(), &[&["serve", "--listen", "127.0.0.1:0"], flags].concat())
            .ends(2, &[cause]);
    };
    refuses(&["--path-prefix", "/a/../b"], "such as /s");
    refuses(&["--path-prefix", "https://example.com/s"], "such as /s");
    refuses(&["--root-url", "example.com"], "https://");
    refuses(&["--not-found-url", "javascript:1"], "https://");
    refuses(&["--trusted-proxies", "2"], "--client-ip-header");
    refuses(&["--override-query", "--no-forward-query"], "cannot be used with");
    refuses(&["--confirm=maybe"], "--confirm");
    refuses(&["--max-connections", "0"], "--max-connections");
    refuses(&["--pages", &format!("{pages}/absent")], "cannot read");
    refuses(&["--pages", pages], "no page such as 404.html");
    fs::write(folder.path().join("410.html"), b"caf\xe9").unwrap();
    refuses(&["--pages", pages], "410.html: save it as UTF-8");
    fs::write(folder.path().join("410.html"), vec![b' '; 2 << 20]).unwrap();
    refuses(&["--pages", pages], "1 MiB");
}
