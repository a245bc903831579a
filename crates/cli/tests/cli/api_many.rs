//! The API's routes for many links.

use serde_json::Value::Null;
use serde_json::{Value, json};
use shorten_testkit::Server;

use crate::api_client::{Api, LISTEN, documented_rules};
use crate::deployment::Deployment;
use crate::listing::{LINKS, campaign, most_visited, newest, visits_of};

const E: &str = "https://example.com";

fn on_each_deployment(test: impl Fn(&Deployment, &Api)) {
    Deployment::each(&[], |site| {
        let rules = format!("{} +cluster|slots +cluster|nodes +asking", documented_rules());
        site.add_user("app", &rules);
        site.fill(campaign());
        test(site, &Api::of(site.gateway_with(&LISTEN)));
    });
}

fn start() -> (Server, Api) {
    let server = Server::with(&["user app on >secret ~* +@all"]);
    server.client().batch::<redis::Value>(campaign());
    let api = Api::start(&server.url(), &[]);
    (server, api)
}

/// The entries of every page, where `what` is `links` or `tags`.
fn all(api: &Api, what: &str, query: &str, count: usize) -> Vec<Value> {
    let (mut found, mut cursor) = (Vec::new(), json!(""));
    while let Some(text) = cursor.as_str() {
        let line = format!("GET /{what}?ns=acme&{query}&count={count}&cursor={text}");
        let page = api.expect(200, &line, Null);
        let entries = page[what].as_array().unwrap();
        assert!(entries.len() <= count);
        found.extend(entries.iter().cloned());
        cursor = page["cursor"].clone();
    }
    found
}

fn codes(api: &Api, query: &str) -> Vec<String> {
    all(api, "links", query, 37).iter().map(|it| it["code"].as_str().unwrap().into()).collect()
}

#[test]
fn lists_and_sums_are_whole_and_in_order() {
    on_each_deployment(|site, api| {
        assert_eq!(codes(api, "sort=created"), newest(|_| true));
        assert_eq!(codes(api, "sort=visits"), most_visited());
        assert_eq!(codes(api, "search=pAGE-29"), newest(|n| n == 29 || n >= 290));
        let unvisited = newest(|n| n % 2 == 0 && visits_of(n) == 0);
        assert_eq!(codes(api, "tag=sms&unvisited=true"), unvisited);

        let visit = |n: u64| format!("SHORTEN.VISIT c{n} NS acme REFERRER r{}.example", n.min(60));
        site.fill((0..LINKS).map(visit));
        let sum = api.expect(200, "GET /stats?ns=acme&days=2", Null);
        let visits = LINKS + (0..LINKS).map(visits_of).sum::<u64>();
        assert_eq!(["links", "visited", "visits"].map(|it| &sum[it]), [LINKS, LINKS, visits]);
        assert_eq!(sum["referrers"].as_object().unwrap().len(), 50);
        assert_eq!(sum["referrers"]["r60.example"], LINKS - 60);
        assert_eq!(api.expect(200, "GET /stats?ns=acme&tag=sms", Null)["links"], 150);

        site.fill((0..40).map(|n| format!("SHORTEN.EDIT c{n} NS acme TAG t{:02}", n / 2)));
        let tags = all(api, "tags", "", 3);
        let sizes = [("mail".into(), 130), ("sms".into(), 130)].into_iter();
        let sizes = sizes.chain((0..20).map(|n| (format!("t{n:02}"), 2)));
        assert_eq!(
            Vec::from_iter(tags.iter().map(|it| json!([it["tag"], it["links"]]))),
            Vec::from_iter(sizes.map(|it| json!(it)))
        );

        assert_eq!(api.expect(200, "GET /namespaces", Null), json!({"namespaces": ["acme"]}));
        for route in ["links?sort=created&", "stats?", "tags?"] {
            assert_eq!(api.expect(403, &format!("GET /{route}ns=other"), Null)["error"], "NOPERM");
        }
    });
}

#[test]
fn a_campaign_is_changed_and_purged_once_that_is_confirmed() {
    on_each_deployment(|site, api| {
        let repoint = json!({"url": format!("{E}/new")});
        for (method, body) in [("PATCH", repoint.clone()), ("DELETE", Null)] {
            let problem = api.expect(428, &format!("{method} /links?ns=acme&tag=sms"), body);
            assert!(problem["message"].as_str().unwrap().contains("150 links"), "{problem}");
        }
        assert_eq!(codes(api, "search=/page").len(), 300);

        let sms = "/links?ns=acme&tag=sms&confirm=true";
        site.fill([format!("SHORTEN.RESTORE shared {E} NS acme TAG sms SHARED")]);
        let done = api.expect(200, &format!("PATCH {sms}"), repoint);
        assert_eq!([&done["changed"], &done["refused"]], [150, 1]);
        assert_eq!(["code", "error"].map(|it| &done["refusals"][0][it]), ["shared", "SHARED"]);
        assert_eq!(done["cursor"], Null);
        assert_eq!(codes(api, "search=/new"), newest(|n| n % 2 == 0));

        assert_eq!(api.expect(200, &format!("DELETE {sms}"), Null)["changed"], 150);
        assert_eq!(api.expect(200, "GET /links/c0?ns=acme", Null)["status"], "deleted");
        let problem = api.expect(428, "DELETE /links?ns=acme&tag=sms&purge=true", Null);
        assert!(problem["message"].as_str().unwrap().contains("1 link, and all retired codes"));
        for changed in [152, 0] {
            let done = api.expect(200, &format!("DELETE {sms}&purge=true&force=true"), Null);
            assert_eq!(done["changed"], changed);
        }
        api.expect(404, "GET /links/gone?ns=acme", Null);
        assert_eq!(codes(api, "sort=created"), newest(|n| n % 2 == 1));
        assert!(site.send::<Option<String>>(["EXPAND c0 NS other"])[0].is_some());
    });
}

#[test]
fn a_bulk_change_goes_on_from_a_cursor() {
    let (_server, api) = start();
    let rest = |list: &str, change: &str| {
        let page = api.expect(200, &format!("GET /links?ns=acme&count=40&{list}"), Null);
        let cursor = page["cursor"].as_str().unwrap();
        let line = format!("DELETE /links?ns=acme&confirm=true&cursor={cursor}&{change}");
        let changed = api.expect(200, &line, Null)["changed"].as_u64().unwrap();
        changed + page["links"].as_array().unwrap().len() as u64
    };
    assert_eq!(rest("tag=sms&sort=created", "tag=sms"), 150);
    assert_eq!(codes(&api, "tag=sms&sort=created"), newest(|n| n % 2 == 0)[..40]);
    assert_eq!(rest("tag=mail", "tag=mail&purge=true"), 150);
}

#[test]
fn an_array_makes_each_link_on_its_own() {
    on_each_deployment(|_, api| {
        let link = |n| json!({"url": format!("{E}/{n}"), "id": format!("m{n}"), "tags": ["new"]});
        let many = |count| Value::from_iter((0..count).map(link));
        let made = api.expect(201, "POST /links?ns=acme", many(1000));
        assert!((0..1000).all(|n| made[n]["id"] == format!("m{n}")));

        let mixed = json!([link(7), {"url": "example"}, {"url": E, "code": "c0"}, link(1000)]);
        let answers = api.expect(207, "POST /links?ns=acme", mixed);
        assert_eq!(answers[0], made[7]);
        assert_eq!([&answers[1]["error"], &answers[2]["error"]], ["BADURL", "TAKEN"]);
        assert_eq!(answers[3]["id"], "m1000");

        api.expect(413, "POST /links?ns=acme", many(1002));
        let misspelt = json!([link(1002), {"url": E, "maxvists": 1}]);
        let problem = api.expect(400, "POST /links?ns=acme", misspelt);
        assert!(problem["message"].as_str().unwrap().contains("[1]: unknown field"), "{problem}");
        assert_eq!(api.expect(200, "GET /stats?ns=acme&tag=new", Null)["links"], 1001);
    });
}

#[test]
fn bad_requests_name_the_cause_and_change_nothing() {
    let (_server, api) = start();
    let disable = json!({"disabled": true});
    for (line, body, cause) in [
        ("GET /links?sort=best", Null, "created"),
        ("GET /links?sort=visits&host=example.com", Null, "cannot be combined"),
        ("GET /links?sort=created&cursor=1-0-5", Null, "cursor"),
        ("GET /tags?count=0", Null, "count"),
        ("GET /stats?days=0", Null, "DAYS"),
        ("GET /stats?tags=sms", Null, "tags"),
        ("DELETE /links?confirm=true", Null, "tag"),
        ("DELETE /links?confirm=true&tag=", Null, "tag"),
        ("DELETE /links?confirm=true&tag=sms&unvisited=true", Null, "unvisited"),
        ("PATCH /links?confirm=true&tag=sms&cursor=x", disable, "cursor"),
        ("PATCH /links?confirm=true&tag=sms", json!({}), "nothing to change"),
        ("PATCH /links?confirm=true&tag=sms", json!({"url": "example"}), "URL"),
    ] {
        let problem = api.expect(400, &format!("{line}&ns=acme"), body);
        assert!(problem["message"].as_str().unwrap().contains(cause), "{line}: {problem}");
    }
    let links = all(&api, "links", "sort=created", 1000);
    assert_eq!(links.iter().filter(|link| link["status"] == "active").count(), 300);
}
