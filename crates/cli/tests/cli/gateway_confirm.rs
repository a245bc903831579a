//! Who may spend a limited visit, with confirmation and with `--confirm=no`.

use crate::gateway::{E, start, visits};
use crate::support::{Answer, BROWSER, Gateway, IPHONE, PREVIEW_BOT};

const CHROME: &str = "User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

#[track_caller]
fn asks(answer: Answer) {
    answer.is_refusal(200);
    assert!(answer.body.contains("<form method=\"post\""), "{answer:?}");
    assert!(!answer.body.contains("action="), "{answer:?}");
    assert_eq!(answer.headers["cache-control"], "no-store");
}

#[track_caller]
fn pressed(gateway: &Gateway, target: &str, headers: &[&str]) -> String {
    let answer = gateway.send("POST", target, headers);
    assert_eq!(answer.status, 303, "{answer:?}");
    answer.headers["location"].clone()
}

#[test]
fn without_confirmation_a_scanner_that_gives_itself_away_spends_nothing() {
    let (_server, mut client, gateway) = start(&["--confirm=no"]);
    client.run(format!("SHORTEN.ALIAS once {E}/secret MAXVISITS 1"));
    for scanner in [
        &[][..],
        &["User-Agent: "],
        &["User-Agent: Barracuda Sentinel (EE)"],
        &[CHROME, "Purpose: prefetch"],
        &[BROWSER, "X-Moz: prefetch"],
        &[IPHONE, "X-Purpose: preview"],
    ] {
        gateway.send("GET", "/once", scanner).is_refusal(403);
    }
    gateway.send("POST", "/once", &[CHROME]).is_refusal(405);
    assert_eq!(gateway.location("/once"), format!("{E}/secret"));
}

#[test]
fn only_the_button_spends_a_visit_whoever_presses_it() {
    let (_server, mut client, gateway) = start(&["--status", "307"]);
    client.run(format!("SHORTEN.ALIAS once {E}/secret MAXVISITS 2 FALLBACK {E}/over"));
    asks(gateway.send("GET", "/once", &[CHROME]));
    asks(gateway.send("GET", "/once", &[PREVIEW_BOT]));
    asks(gateway.send("GET", "/once", &[]));
    gateway.send("HEAD", "/once", &[CHROME]).is_refusal(200);
    assert_eq!(visits(&mut client, "once"), 0);

    assert_eq!(pressed(&gateway, "/once", &[CHROME]), format!("{E}/secret"));
    assert_eq!(pressed(&gateway, "/once", &[PREVIEW_BOT]), format!("{E}/secret"));
    assert_eq!(pressed(&gateway, "/once", &[CHROME]), format!("{E}/over"));
    let answer = gateway.get("/once");
    assert_eq!((answer.status, &answer.headers["location"]), (307, &format!("{E}/over")));
    assert_eq!(visits(&mut client, "once"), 2);
}

#[test]
fn the_button_keeps_the_prefix_spelling_path_query_and_target() {
    let (_server, mut client, gateway) =
        start(&["--confirm", "--path-prefix", "/s", "--lowercase-fallback", "--forward-path"]);
    client.run(format!("SHORTEN.ALIAS once {E}/own MAXVISITS 1 TARGET device:ios {E}/ios"));
    let target = "/s/Once./a?x=1";
    asks(gateway.send("GET", target, &[IPHONE]));
    assert_eq!(pressed(&gateway, target, &[IPHONE]), format!("{E}/ios/a?x=1"));
    gateway.send("POST", target, &[IPHONE]).is_refusal(410);
    gateway.refuses(target, 410);
}

#[test]
fn other_links_and_paths_need_no_button() {
    let (server, mut client, gateway) = start(&[]);
    client.run(format!("SHORTEN.ALIAS app {E}/own TARGET device:desktop {E}/desktop"));
    client.run(format!("SHORTEN.ALIAS soon {E} MAXVISITS 1 NOTBEFORE 4000000000"));
    assert_eq!(gateway.location("/docs"), format!("{E}/p"));
    assert_eq!(gateway.location("/app"), format!("{E}/desktop"));
    assert_eq!([visits(&mut client, "docs"), visits(&mut client, "app")], [1, 1]);
    gateway.refuses("/soon", 404);
    gateway.refuses("/nothing", 404);
    for target in ["/healthz", "/metrics", "/docs/qr.svg"] {
        gateway.send("POST", target, &[]).is_refusal(405);
    }
    assert_eq!(gateway.send("PUT", "/docs", &[]).headers["allow"], "GET, HEAD, POST");

    client.run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1"));
    let reading = Gateway::start(&server.url(), &["--confirm", "--no-count"]);
    for method in ["GET", "POST"] {
        reading.send(method, "/once", &[BROWSER]).is_refusal(403);
    }
}

#[test]
fn a_form_that_is_sent_again_opens_the_link_again_and_no_other_form_does() {
    let (_server, mut client, gateway) = start(&[]);
    client.run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1"));
    let [scanners, persons] = [(); 2].map(|()| gateway.get("/once").token());
    for _ in 0..2 {
        assert_eq!(gateway.submit("/once", &persons).headers["location"], E);
    }
    for token in [&*scanners, ""] {
        gateway.submit("/once", token).is_refusal(410);
    }
    assert_eq!((visits(&mut client, "once"), gateway.metric("uncounted_total")), (1, 0));
}

#[test]
fn the_503_page_has_the_same_token_as_text_and_a_huge_form_spends_nothing() {
    let (_server, mut client, gateway) = start(&[]);
    client.run(format!("SHORTEN.ALIAS once {E} MAXVISITS 1"));
    gateway.submit("/once", &"a".repeat(66_000)).is_refusal(400);
    client.run("CONFIG SET maxmemory 1");
    let page = gateway.submit("/once", "%22%3E%3Cb%3E");
    page.is_refusal(503);
    assert_eq!((&*page.token(), &*page.headers["retry-after"]), ("&#34;&#62;&#60;b&#62;", "1"));
    assert_eq!(visits(&mut client, "once"), 0);
}
