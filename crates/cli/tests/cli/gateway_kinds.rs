//! Paths, any letter case, passwords and splits in the gateway, the API and the other commands.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value::Null;
use serde_json::{Value, json};
use shorten_testkit::Server;

use crate::api_client::{Api, LISTEN};
use crate::deployment::Deployment;
use crate::support::{BROWSER, Gateway, contents, import, run};

const E: &str = "https://example.com";

#[test]
fn the_api_makes_each_kind_and_the_gateway_opens_it() {
    Deployment::each(&["shorten.base-url https://s.example.com/"], |site| {
        site.add_user("app", "~* +@all");
        let (api, gateway) = (Api::of(site.gateway_with(&LISTEN)), site.gateway());
        let new = json!({
            "url": format!("{E}/a"), "code": "V1.2/Notes", "nocase": true, "exact": true, "password": "sé same",
            "targets": [{"condition": "share:100", "url": format!("{E}/b")}],
            "notbefore": "2020-01-01T00:00:00-08:00", "expires": "2090-01-01T00:00:00Z",
        });
        let link = api.expect(201, "POST /links", new);
        let names = ["code", "nocase", "exact", "password", "notbefore", "expires"];
        let expected = json!(["v1.2/notes", 1, 1, 1, 1_577_865_600, 3_786_912_000_u64]);
        assert_eq!(json!(names.map(|name| &link[name])), expected);

        let opened = gateway.post("/v1.2/NOTES?a=1", "password=s%C3%A9+same");
        assert_eq!((opened.status, &*opened.headers["location"]), (303, &*format!("{E}/b")));
        let stats = api.expect(200, "GET /links/v1.2%2Fnotes/stats", Null);
        assert_eq!(
            [&stats["targets"], &stats["devices"]],
            [&json!({"share:100": 1}), &json!({"linux": 1})]
        );
        assert_eq!(api.expect(200, "GET /stats", Null)["targets"], stats["targets"]);
        for name in ["v1.2/notes", "/v1.2/notes/", "https://s.example.com/v1.2/notes"] {
            assert!(site.run(&format!("stats {name}")).ends(0, &[]).out.contains("share:100"));
        }
        site.run("check").ends(0, &[]);

        let cleared = json!({"password": null, "exact": false, "nocase": 1, "targets": null});
        api.expect(200, "PATCH /links/v1.2%2Fnotes", cleared);
        assert_eq!(gateway.location("/V1.2/notes?a=1"), format!("{E}/a?a=1"));
        for bad in
            [json!({"notafter": "2030-01-31"}), json!({"exact": "yes"}), json!({"password": 1})]
        {
            api.expect(400, "PATCH /links/v1.2%2Fnotes", bad);
        }
    });
}

#[test]
fn a_pasted_path_finds_its_own_link_and_not_that_of_its_last_segment() {
    let server = Server::with(&["user app on >secret ~* +@all"]);
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS acme {E}/last"));
    client.run(format!("SHORTEN.ALIAS partners/acme {E}/whole"));
    let console = Api::start(&server.url(), &["--admin-open"]);
    for (base, typed) in [
        ("", "partners/acme"),
        ("", "https://s.example/partners/acme"),
        ("https://s.example/go/", "https://s.example/go/partners/acme"),
    ] {
        client.run(shorten_testkit::cmd!("CONFIG", "SET", "shorten.base-url", base));
        let found = console.send(&format!("GET /links?q={typed}"), &[], "");
        let follow = |target: &String| console.send(&format!("GET {target}"), &[], "").body;
        let page = found.headers.get("location").map_or(found.body, follow);
        for shown in [page, run(&server.url(), &["stats", typed]).ends(0, &[]).out] {
            assert!(shown.contains("/whole") && !shown.contains("/last"), "{typed}: {shown}");
        }
    }
}

#[test]
fn a_password_page_names_no_destination_and_keeps_its_token_through_failures() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS plans {E}/secret PASSWORD sesame MAXVISITS 2 TITLE Secret"));
    for (flags, first_guess) in [(&[][..], 0), (&["--confirm=no"], 1)] {
        let gateway = Gateway::start(&server.url(), flags);
        let page = gateway.get("/plans");
        let send = |password| {
            gateway.post("/plans", &format!("token={}&password={password}", page.token()))
        };
        let wrong = send("guess");
        client.run("CLIENT PAUSE 600000 WRITE");
        let busy = send("sesame");
        client.run("CLIENT UNPAUSE");
        for (answer, status) in [(&page, 200), (&wrong, 403), (&busy, 503)] {
            answer.is_refusal(status);
            assert!(answer.body.contains(r#"name="password""#), "{answer:?}");
            assert!(
                !answer.body.contains("ecret") && !answer.body.contains("sesame"),
                "{answer:?}"
            );
            assert_eq!(answer.body.contains(r#"role="alert""#), status != 200);
            assert_eq!(answer.token(), page.token());
        }
        assert_eq!(client.entry::<u64>("SHORTEN.INFO plans", "visits"), first_guess);
        for _ in 0..2 {
            assert_eq!(send("sesame").headers["location"], format!("{E}/secret"));
        }
    }
    Gateway::start(&server.url(), &[]).refuses("/plans", 410);
}

#[test]
fn your_own_password_page_says_when_there_were_too_many_tries() {
    let server = Server::start();
    server.client().run(format!("SHORTEN.ALIAS plans {E} PASSWORD sesame"));
    let folder = tempfile::tempdir().unwrap();
    let page = "<h1>Ours</h1><form method=post><input name=password></form>";
    fs::write(folder.path().join("password.html"), page).unwrap();
    let gateway = Gateway::start(&server.url(), &["--pages", folder.path().to_str().unwrap()]);
    let answers = Vec::from_iter((0..12).map(|_| gateway.post("/plans", "password=guess")));
    let last = &answers[11];
    assert_eq!([answers[9].status, last.status], [403, 429]);
    assert!(last.body.starts_with("<h1>Ours") && last.body.ends_with("Wait a minute.</p></form>"));
    assert_eq!(last.headers["retry-after"], "60");

    let reading = Gateway::start(&server.url(), &["--no-count"]);
    reading.refuses("/plans", 403);
    reading.post("/plans", "password=sesame").is_refusal(403);
}

#[test]
fn a_forwarded_path_yields_only_to_a_link_of_that_very_code() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}/guide"));
    let gateway = Gateway::start(&server.url(), &["--forward-path"]);
    for path in ["/set%20up", "/setup", "/setup/qr.svg", "/setup/more"] {
        assert_eq!(gateway.location(&format!("/docs{path}")), format!("{E}/guide{path}"));
    }
    client.run(format!("SHORTEN.ALIAS docs/setup {E}/own"));
    assert_eq!(gateway.location("/docs/setup"), format!("{E}/own"));
    assert_eq!(gateway.location("/docs/setup/more"), format!("{E}/guide/setup/more"));
    assert_eq!(gateway.get("/docs/setup/qr.svg").headers["content-type"], "image/svg+xml");
    Gateway::start(&server.url(), &[]).refuses("/docs/other/qr.svg", 404);
}

#[test]
fn a_visitor_gets_one_variant_whether_or_not_the_gateway_counts() {
    let server = Server::start();
    server.client().run(format!("SHORTEN.ALIAS ab {E}/a TARGET share:50 {E}/b"));
    let [counted, read] = [&[][..], &["--no-count"]].map(|flags| {
        let gateway =
            Gateway::start(&server.url(), &[flags, &["--client-ip-header", "From"]].concat());
        let visit = |n| gateway.send("GET", "/ab", &[BROWSER, &format!("From: 10.0.{n}.1")]);
        Vec::from_iter((0..40).map(|n| visit(n).headers["location"].clone()))
    });
    assert_eq!(counted, read);
    assert_eq!(BTreeSet::from_iter(counted).len(), 2);
}

#[test]
fn a_restore_keeps_the_password_and_a_code_under_a_newer_base_url() {
    let source = Server::start();
    source.client().run(format!("SHORTEN.ALIAS acme/plans {E} PASSWORD sesame"));
    let export = run(&source.url(), &["export"]).ends(0, &[]).out;
    assert!(!export.contains("sesame"));

    let target =
        Server::with(&["shorten.base-url \"https://s.example/ acme=https://s.example/acme/\""]);
    for _ in 0..2 {
        import(&target.url(), &export, &[]).ends(0, &[]);
    }
    assert_eq!(contents(&target.url()), contents(&source.url()));
    let mut client = target.client();
    client.run("CONFIG SET shorten.base-url https://s.example/");
    let gateway = Gateway::start(&target.url(), &[]);
    assert_eq!(
        ["guess", "sesame"].map(|it| gateway.post("/acme/plans", &format!("password={it}")).status),
        [403, 303]
    );

    client.run("SHORTEN.EDIT acme/plans CLEAR PASSWORD");
    import(&target.url(), &export, &[]).ends(1, &["differs in PASSWORD"]);
    let listed: Value = serde_json::from_str(&run(&source.url(), &["list", "--json"]).out).unwrap();
    assert_eq!(listed["password"], 1);
}
