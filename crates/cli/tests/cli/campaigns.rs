//! Ends, fallbacks, targets, ids and base32 codes in the gateway and the other commands.

use serde_json::{Value, json};
use shorten_testkit::{Server, cmd};

use crate::deployment::Deployment;
use crate::support::{BROWSER, Gateway, IPHONE, PREVIEW_BOT, run};

const E: &str = "https://example.com";
const ANDROID: &str = "User-Agent: Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/138.0.0.0 Mobile Safari/537.36";

#[test]
fn the_gateway_chooses_a_target_whether_or_not_it_counts() {
    let server = Server::start();
    let targets = ["country:DE", "language:fr", "device:ios", "device:android", "device:desktop"];
    let targets = targets.map(|condition| format!("TARGET {condition} {E}/{condition}")).join(" ");
    server.client().run(format!("SHORTEN.ALIAS app {E}/own {targets}"));
    for (method, flags) in [("GET", &[][..]), ("HEAD", &[]), ("GET", &["--no-count"])] {
        let gateway =
            Gateway::start(&server.url(), &[&["--country-header", "Geo"], flags].concat());
        for (headers, path) in [
            (&[IPHONE][..], "device:ios"),
            (&[ANDROID], "device:android"),
            (&[BROWSER], "device:desktop"),
            (&["User-Agent: curl/8.5.0"], "own"),
            (&[IPHONE, "Geo: de"], "country:DE"),
            (&[PREVIEW_BOT, "Geo: de"], "country:DE"),
            (&[IPHONE, "Accept-Language: fr-CA,en"], "language:fr"),
            (&[IPHONE, "Accept-Language: en;q=0.5, *, fr ; q=0.9"], "language:fr"),
            (&[IPHONE, "Accept-Language: en,fr;q=0.9"], "device:ios"),
            (&[IPHONE, "Accept-Language: fr;q=0,;;,=,q=NaN"], "device:ios"),
        ] {
            let answer = gateway.send(method, "/app?x=1", headers);
            assert_eq!(answer.headers["location"], format!("{E}/{path}?x=1"), "{headers:?}");
        }
    }
}

#[test]
fn an_ended_or_exhausted_link_gives_its_fallback_or_410() {
    let server = Server::start();
    let mut client = server.client();
    for (code, rules) in [("ended", "NOTAFTER 1"), ("used", "MAXVISITS 1 VISITS 1")] {
        client.run(format!("SHORTEN.RESTORE {code} {E}/secret {rules}"));
        client.run(format!("SHORTEN.RESTORE {code}-2 {E}/secret {rules} FALLBACK {E}/over"));
        for flags in [&[][..], &["--no-count"]] {
            let gateway = Gateway::start(&server.url(), flags);
            gateway.refuses(&format!("/{code}"), 410);
            assert_eq!(gateway.location(&format!("/{code}-2")), format!("{E}/over"));
            assert_eq!(gateway.get(&format!("/{code}-2/qr.svg")).status, 200);
        }
    }
    assert_eq!(client.number("DBSIZE"), 4);
}

#[test]
fn a_mistyped_base32_code_is_tried_last_and_base64_codes_are_served() {
    let server = Server::start();
    let mut client = server.client();
    for code in ["01ab1cd0", "01ab1cd", "oiablcdo", "a+Q=="] {
        client.run(cmd!("SHORTEN.ALIAS", code, format!("{E}/{code}")));
    }
    let plain = Gateway::start(&server.url(), &[]);
    plain.refuses("/O1ab1cd0", 404);
    for target in ["/a+Q==", "/a%2BQ%3D%3D", "/a+Q==."] {
        assert_eq!(plain.location(target), format!("{E}/a+Q=="));
    }
    let gateway = Gateway::start(&server.url(), &["--base32-fallback", "--lowercase-fallback"]);
    for target in ["/O1ab1cd0", "/0LABICDo)."] {
        assert_eq!(gateway.location(target), format!("{E}/01ab1cd0"));
    }
    assert_eq!(gateway.location("/OIABLCDO"), format!("{E}/oiablcdo"));
    gateway.refuses("/O1ab1cd", 404);
}

#[test]
fn list_erase_check_and_drop_know_of_targets_and_ids() {
    Deployment::each(&[], |site| {
        let codes: Vec<String> = site.send([
            format!("SHORTEN.CREATE sms-1 {E} NS acme TARGET device:ios {E}/private NOTAFTER 1"),
            format!("SHORTEN.CREATE sms-2 {E} NS acme FALLBACK {E}/over"),
        ]);
        let listed = site.run(&format!("list --ns acme --json --url {E}/private")).ends(0, &[]).out;
        let listed: Value = serde_json::from_str(&listed).unwrap();
        assert_eq!(
            ["id", "status", "targets"].map(|name| &listed[name]),
            [
                &json!("sms-1"),
                &json!("ended"),
                &json!([{"condition": "device:ios", "url": format!("{E}/private")}])
            ]
        );
        site.run("check").ends(0, &[]);
        site.run(&format!("erase {E}/private --yes")).ends(0, &["Erased 1 link"]);
        site.wait_for_keys("*:id:*", 1);

        site.fill([format!("DEL link:acme:{{{}}}", codes[1])]);
        assert!(site.run("check").ends(1, &[]).out.contains("orphaned: an id without a link"));
        site.run("namespaces drop acme --purge --yes").ends(0, &[]);
        site.wait_for_keys("*", 0);
    });
}

#[test]
fn check_finds_a_link_that_has_lost_its_ids_key() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.CREATE sms-1 {E}"));
    let id_key: Vec<String> = client.get("KEYS *:id:*");
    client.run(cmd!("DEL", id_key));
    assert!(run(&server.url(), &["check"]).ends(1, &[]).out.contains("its id does not lead to it"));
}
