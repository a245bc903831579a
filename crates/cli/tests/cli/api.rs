//! What the HTTP API does for a caller who is let in.

use std::collections::BTreeSet;

use serde_json::Value::Null;
use serde_json::{Value, json};
use shorten_testkit::{Cluster, Server};

use crate::api_client::{Api, LISTEN, basic, documented_rules};
use crate::deployment::Deployment;
use crate::support::Gateway;

const E: &str = "https://example.com";

fn start() -> (Server, Api) {
    let server = Server::with(&["shorten.deny-hosts bad.example", "shorten.max-links full=0"]);
    drop(server.user("app", "+@all ~*"));
    let api = Api::start(&server.url(), &[]);
    (server, api)
}

fn list_all(api: &Api, query: &str) -> BTreeSet<String> {
    let (mut codes, mut cursor) = (BTreeSet::new(), json!(""));
    while let Some(text) = cursor.as_str() {
        let page = api.expect(200, &format!("GET /links?{query}&cursor={text}"), Null);
        let links = page["links"].as_array().unwrap();
        assert!(links.len() < 120);
        codes.extend(links.iter().map(|link| link["code"].as_str().unwrap().to_owned()));
        cursor = page["cursor"].clone();
    }
    codes
}

#[test]
fn a_link_lives_its_life_on_every_kind_of_deployment_under_the_documented_acl() {
    Deployment::each(&["shorten.base-url acme=https://s.example.com/"], |site| {
        site.add_user(
            "app",
            &format!("{} +cluster|slots +cluster|nodes +asking", documented_rules()),
        );
        let api = Api::of(site.gateway_with(&LISTEN));
        let rules = json!({
            "expires": 4000000000_u64, "notbefore": 1, "notafter": 3900000000_u64, "maxvisits": 5, "title": "<Café>",
            "tags": ["a", "NS"], "fallback": format!("{E}/over"),
            "targets": [{"condition": "language:fr", "url": format!("{E}/fr")}, {"condition": "device:ios", "url": E}],
        });
        let mut new = rules.clone();
        (new["url"], new["code"]) = (json!(format!(" {E}/a ")), json!("é+="));
        let link = api.expect(201, "POST /links?ns=acme", new.clone());
        assert!(
            rules.as_object().unwrap().iter().all(|(name, value)| link[name] == *value),
            "{link}"
        );
        assert_eq!(
            [&link["url"], &link["short_url"]],
            [&format!("{E}/a"), "https://s.example.com/é+="]
        );
        assert_eq!(api.expect(409, "POST /links?ns=acme", new)["error"], "TAKEN");

        let path = "/links/%C3%A9+=";
        assert_eq!(api.expect(200, &format!("GET {path}?ns=acme"), Null), link);
        site.fill(["SHORTEN.VISIT é+= NS acme REFERRER a.example"]);
        let stats = api.expect(200, &format!("GET {path}/stats?ns=acme&days=2"), Null);
        assert_eq!((&stats["visits"], &stats["referrers"]), (&json!(1), &json!({"a.example": 1})));

        let change =
            json!({"url": E, "disabled": true, "expires": null, "targets": [], "title": "New"});
        let changed = api.expect(200, &format!("PATCH {path}?ns=acme"), change);
        assert_eq!(
            ["url", "status", "expires", "targets", "title", "maxvisits"]
                .map(|name| changed[name].clone()),
            [json!(E), json!("disabled"), Null, Null, json!("New"), json!(5)]
        );
        for status in [204, 404] {
            api.expect(status, &format!("DELETE {path}?ns=acme"), Null);
        }
        assert_eq!(api.expect(200, &format!("GET {path}?ns=acme"), Null)["status"], "deleted");

        let once = json!({"url": E, "id": "sms 1", "encoding": "base32", "length": 9});
        let first = api.expect(201, "POST /links?ns=acme", once.clone());
        assert_eq!((first["code"].as_str().unwrap().len(), &first["id"]), (9, &json!("sms 1")));
        assert_eq!(api.expect(201, "POST /links?ns=acme", once), first);

        site.fill((0..300).map(|n| {
            format!("SHORTEN.ALIAS c{n} https://h{}.example/{n} TAG t{} NS acme", n % 2, n % 3)
        }));
        for (query, count) in [
            ("", 302),
            ("tag=t0&count=7", 100),
            ("tag=t0&host=h1.example", 50),
            ("match=c29?&url=", 10),
            ("url=https://h0.example/4", 1),
        ] {
            assert_eq!(list_all(&api, &format!("ns=acme&{query}")).len(), count, "{query}");
        }
        assert_eq!(api.expect(403, "POST /links", json!({"url": E}))["error"], "NOPERM");
    });
}

#[test]
fn a_plain_link_is_shared_and_changes_only_by_force() {
    let (server, api) = start();
    let plain = json!({"code": "TlvtlK8", "url": format!("{E}/p"), "status": "active", "owned": 0, "shared": 1, "visits": 0});
    assert_eq!(api.expect(201, "POST /links", json!({"url": format!("{E}/p")})), plain);
    assert_eq!(
        api.expect(201, "POST /links", json!({"url": format!("{E}/p"), "fresh": true}))["owned"],
        1
    );
    assert_eq!(api.expect(409, "PATCH /links/TlvtlK8", json!({"url": E}))["error"], "SHARED");
    assert_eq!(api.expect(409, "DELETE /links/TlvtlK8", Null)["error"], "SHARED");
    api.expect(200, "PATCH /links/TlvtlK8", json!({"url": E, "force": true}));
    let doomed = server.client().text(format!("SHORTEN {E}/doomed"));
    api.expect(204, &format!("DELETE /links/{doomed}?force=true"), Null);

    drop(server.user("creator", "+shorten +shorten.edit ~link:*"));
    assert_eq!(
        api.call("creator", "PATCH /links/TlvtlK8", json!({"title": "t", "force": true})),
        (200, json!({"code": "TlvtlK8"}))
    );
    let (status, link) = api.call("creator", "POST /links", json!({"url": E}));
    assert_eq!(
        (status, link["code"].as_str()),
        (201, Some(&*server.client().text(format!("SHORTEN {E}"))))
    );
}

#[test]
fn bad_requests_get_json_that_names_the_cause_and_change_nothing() {
    let (server, api) = start();
    server.client().run(format!("SHORTEN.ALIAS docs {E}"));
    let with = |name: &str, value: Value| json!({"url": E, name: value});
    for (line, body, status, word, cause) in [
        ("POST /links", json!({}), 400, "ERR", "url"),
        ("POST /links", json!([1]), 400, "ERR", "invalid type"),
        ("POST /links", json!({"url": "example.com"}), 400, "BADURL", "scheme"),
        ("POST /links", json!({"url": "https://bad.example/"}), 403, "DENIED", "bad.example"),
        ("POST /links", with("max_visits", json!(1)), 400, "ERR", "max_visits"),
        ("POST /links", with("maxvisits", json!(-1)), 400, "ERR", "maxvisits"),
        ("POST /links", with("expires", json!(5)), 400, "ERR", "past"),
        ("POST /links", with("tags", json!("a")), 400, "ERR", "tags"),
        ("POST /links", with("code", json!("link:{x}")), 400, "BADCODE", "letters"),
        ("POST /links", json!({"url": E, "code": "a", "id": "a"}), 400, "ERR", "not both"),
        ("POST /links", with("title", json!("a".repeat(600_000))), 413, "TOOLARGE", "bytes"),
        ("POST /links?ns=full", json!({"url": E}), 403, "QUOTA", "max-links"),
        ("POST /links?ns=a:b", json!({"url": E}), 400, "ERR", "namespace"),
        ("DELETE /links/docs?namespace=acme", Null, 400, "ERR", "namespace"),
        ("GET /links?tags=a", Null, 400, "ERR", "tags"),
        ("PATCH /links/docs", json!({"url": null, "title": "t"}), 400, "ERR", "url"),
        ("PATCH /links/docs", json!({}), 400, "ERR", "nothing to change"),
        ("PATCH /links/docs", json!({"code": "x"}), 400, "ERR", "code"),
        ("PATCH /links/nothing", json!({"url": E}), 404, "NOTFOUND", "nothing"),
        ("DELETE /links/link:%7Bdocs%7D", Null, 404, "NOTFOUND", "no link"),
        ("GET /links/%ff", Null, 400, "ERR", "UTF-8"),
        ("GET /links/docs/stats?days=0", Null, 400, "ERR", "DAYS"),
        ("GET /links?count=1001", Null, 400, "ERR", "1000"),
        ("GET /links?cursor=x", Null, 400, "ERR", "cursor"),
        ("GET /links?cursor=1-0-5", Null, 409, "STALE", "start it again"),
        ("GET /other", Null, 404, "NOTFOUND", "address"),
        ("PUT /links", Null, 405, "BADMETHOD", "method"),
    ] {
        let problem = api.expect(status, line, body);
        assert!(
            problem["error"] == word && problem["message"].as_str().unwrap().contains(cause),
            "{line}: {problem}"
        );
    }
    let (user, body) = (basic("app", "secret"), json!({"url": E}).to_string());
    assert_eq!(
        api.send("POST /api/v1/links", &[&user, "Content-Type: text/plain"], &body).status,
        415
    );
    let chunked = format!("{:x}\r\n{}\r\n0\r\n\r\n", 600_000, " ".repeat(600_000));
    assert_eq!(
        api.send("POST /api/v1/links", &[&user, "Transfer-Encoding: chunked"], &chunked).status,
        413
    );
    assert_eq!(server.client().number("DBSIZE"), 1);
}

#[test]
fn an_outage_is_503_and_passes() {
    let (mut server, api) = start();
    api.expect(200, "GET /links", Null);
    server.kill();
    for line in ["GET /links", "GET /links/docs"] {
        assert_eq!(api.expect(503, line, Null)["error"], "UNAVAILABLE");
    }
    server.restart();
    drop(server.user("app", "+@all ~*"));
    shorten_testkit::wait_until("it lists again", || api.call("app", "GET /links", Null).0 == 200);
}

#[test]
fn a_cursor_is_refused_once_slots_have_moved() {
    let cluster = Cluster::with(2, &["user app on >secret ~* +@all"]);
    let (slot, api) = (cluster.slot("a"), Api::start(&cluster.nodes[0].url(), &[]));
    for n in 0..60 {
        api.expect(201, "POST /links", json!({"url": format!("{E}/{n}")}));
    }
    let next = format!(
        "GET /links?cursor={}",
        api.expect(200, "GET /links?count=5", Null)["cursor"].as_str().unwrap()
    );
    let from = cluster.owner(slot);
    cluster.begin_migration(slot, from, 1 - from);
    assert_eq!(api.expect(503, &next, Null)["error"], "TRYAGAIN");
    cluster.finish_migration(slot, from, 1 - from);
    assert_eq!(api.expect(409, &next, Null)["error"], "STALE");
}

#[test]
fn the_openapi_document_has_every_route_and_every_field_of_a_link() {
    let (server, api) = start();
    let text = api.send("GET /api/v1/openapi.json", &[], "").body;
    let document: Value = serde_json::from_str(&text).unwrap();
    let keys = |object: &Value| {
        Vec::from_iter(object.as_object().into_iter().flatten().map(|(key, _)| key.clone()))
    };
    let routes = keys(&document["paths"])
        .into_iter()
        .map(|path| format!("{path} {}", keys(&document["paths"][&path]).join(" ")));
    assert_eq!(
        Vec::from_iter(routes),
        [
            "/links delete get patch post",
            "/links/{code} delete get patch",
            "/links/{code}/stats get",
            "/namespaces get",
            "/stats get",
            "/tags get"
        ]
    );
    for reference in text.split("\"$ref\":\"#").skip(1) {
        assert!(
            document.pointer(reference.split('"').next().unwrap()).is_some(),
            "{reference:.50}"
        );
    }

    let mut client = server.client();
    client.run("CONFIG SET shorten.base-url https://s.example.com/");
    client.run(format!("SHORTEN.RESTORE a {E} ID a CREATOR ann SHARED EX 900 NOTBEFORE 1 NOTAFTER 2 MAXVISITS 3 TITLE t TAG t FALLBACK {E} TARGET device:ios {E} NOCASE EXACT PASSWORD p"));
    let schemas = &document["components"]["schemas"];
    let described =
        [keys(&schemas["Link"]["allOf"][1]["properties"]), keys(&schemas["Rules"]["properties"])]
            .concat();
    let sent = [
        keys(&api.expect(200, "GET /links/a", Null)),
        keys(&api.expect(200, "GET /links", Null)["links"][0]),
        vec!["error".into()],
    ];
    assert_eq!(BTreeSet::from_iter(described), BTreeSet::from_iter(sent.concat()));
}

#[test]
fn the_public_listener_has_neither_api_nor_console() {
    let server = Server::start();
    let gateway = Gateway::start(&server.url(), &[LISTEN[0], LISTEN[1], "--admin-open"]);
    for target in ["/api/v1/openapi.json", "/links", "/sign-in"] {
        gateway.refuses(target, 404);
    }
}

#[test]
fn a_new_link_is_described_at_its_location() {
    let (_server, api) = start();
    let (user, body) = (basic("app", "secret"), json!({"url": E, "code": "é+"}).to_string());
    for query in ["", "?ns=acme"] {
        let created = api.send(&format!("POST /api/v1/links{query}"), &[&user], &body);
        assert_eq!(created.headers["location"], format!("/api/v1/links/%C3%A9%2B{query}"));
        assert_eq!(
            api.send(&format!("GET {}", created.headers["location"]), &[&user], "").body,
            created.body
        );
    }
}

#[test]
fn the_limits_in_the_openapi_document_are_the_modules() {
    let (_server, api) = start();
    let document = api.expect(200, "GET /openapi.json", Null);
    let schemas = &document["components"]["schemas"];
    let own = &schemas["NewLink"]["allOf"][1]["properties"];
    let fields = [own, &schemas["Rules"]["properties"]].map(|it| it.as_object().unwrap());
    let mut checked = 0;
    for (name, schema) in fields.into_iter().flatten() {
        let item = |n| match &**name {
            "targets" => json!({"condition": format!("language:fr-{n}"), "url": E}),
            _ => json!(format!("t{n}")),
        };
        for (bound, past) in [("minimum", -1), ("maximum", 1), ("maxLength", 1), ("maxItems", 1)] {
            let Some(limit) = schema[bound].as_i64().map(i128::from) else { continue };
            let status = |size: i128| {
                let value = match bound {
                    "maxLength" if name == "code" => {
                        json!("a".repeat(size as usize - 200) + &"/a".repeat(100))
                    }
                    "maxLength" => json!("a".repeat(size as usize)),
                    "maxItems" => (0..size).map(item).collect(),
                    _ => json!(size),
                };
                api.call("app", "POST /links", json!({"url": E, name: value})).0
            };
            // The least expiry depends on the clock.
            let at_limit = if (&**name, bound) == ("expires", "minimum") { 400 } else { 201 };
            assert_eq!([limit, limit + past].map(status), [at_limit, 400], "{name} {bound}");
            checked += 1;
        }
    }
    assert_eq!(checked, 16);
    assert_eq!(schemas["NewLink"]["unevaluatedProperties"], false);
}

#[test]
fn a_page_of_large_links_ends_at_a_few_megabytes() {
    let (server, api) = start();
    let url = |bytes| format!("{E}/{}", "a".repeat(bytes));
    let targets: String =
        ('A'..='P').map(|it| format!(" TARGET country:A{it} {}", url(4000))).collect();
    let rules = format!("{} FALLBACK {} {targets}", url(32_000), url(32_000));
    server.client().batch::<String>((0..150).map(|n| format!("SHORTEN.ALIAS {n} {rules}")));
    let page = api.send("GET /api/v1/links?count=1000", &[&basic("app", "secret")], "");
    assert!((1..6_000_000).contains(&page.body.len()), "{}", page.body.len());
    assert_eq!(list_all(&api, "count=1000").len(), 150);
}
