//! Who the admin server lets in, and as whom.

use serde_json::json;
use shorten_testkit::{Cluster, Server, wait_until};

use crate::api_client::{Api, LISTEN, basic};
use crate::deployment::Deployment;
use crate::support::{Answer, ask, run};

const FORM: &str = "Content-Type: application/x-www-form-urlencoded";
const LET_IN: &str = "404 NOTFOUND";
const REFUSED: &str = "401 NOAUTH";

#[test]
fn only_a_right_password_gets_in_and_never_as_the_gateways_user() {
    let server = Server::with(&[
        "user app on >secret ~* +@all",
        "user anyone on nopass ~* +@all",
        "user off off >secret ~* +@all",
    ]);
    let api = Api::start(&server.url().replace("//", "//app:secret@"), &[]);
    assert_eq!(api.probe(&[&basic("app", "secret")]), LET_IN);
    for (user, password) in [
        ("app", "wrong"),
        ("app", ""),
        ("", ""),
        ("", "x"),
        ("default", "x"),
        ("anyone", "x"),
        ("off", "secret"),
        ("a b\r\n", "x"),
    ] {
        assert_eq!(api.probe(&[&basic(user, password)]), REFUSED, "{user}:{password}");
    }
    for headers in [&[][..], &["Authorization: Bearer secret"], &["Authorization: Basic !"]] {
        assert_eq!(api.probe(headers), REFUSED);
    }
    assert!(
        api.send("GET /api/v1/links", &[], "").headers["www-authenticate"].starts_with("Basic ")
    );
    assert_eq!(api.send("GET /links", &[], "").headers["location"], "/sign-in?next=%2Flinks");
}

#[test]
fn a_changed_password_or_a_removed_user_takes_effect_while_requests_go_on() {
    Deployment::each(&[], |site| {
        let api = Api::of(site.gateway_with(&LISTEN));
        for (user, change) in
            [("a", "SETUSER a resetpass >other"), ("b", "SETUSER b off"), ("c", "DELUSER c")]
        {
            site.add_user(user, "+@all ~*");
            assert_eq!(api.probe(&[&basic(user, "secret")]), LET_IN);
            site.nodes().iter().for_each(|node| node.client().run(format!("ACL {change}")));
        }
        for user in ["a", "b", "c"] {
            let form = format!("user={user}&password=secret");
            wait_until("it is refused", || match user {
                "a" => api.probe(&[&basic(user, "secret")]) == REFUSED,
                _ => api.send("POST /sign-in", &[FORM], &form).status == 401,
            });
        }
        assert_eq!(api.probe(&[&basic("a", "other")]), LET_IN);
    });
}

#[test]
fn each_request_runs_as_its_user_over_a_bounded_pool() {
    let server = Server::with(&["shorten.audit yes"]);
    let (mut admin, api) = (server.client(), Api::start(&format!("{}/3", server.url()), &[]));
    for n in 0..100 {
        admin.run(format!("ACL SETUSER u{n} on >secret +@all ~link:u{n}:*"));
    }
    for n in (0..100).chain([0]) {
        let create = |namespace| {
            api.call(
                &format!("u{n}"),
                &format!("POST /links?ns=u{namespace}"),
                json!({"url": "https://example.com/"}),
            )
            .0
        };
        assert_eq!((create(n), create(n + 1)), (201, 403));
    }
    wait_until("the idlest are closed", || {
        admin.text("CLIENT LIST").matches(" user=u").count() == 64
    });
    admin.run("SELECT 3");
    assert_eq!(admin.number("DBSIZE"), 100);
}

#[test]
fn guessing_is_cut_off_even_against_an_open_connection_and_other_users_go_on() {
    let server = Server::with(&["user app on >secret ~* +@all", "user other on >secret ~* +@all"]);
    let api = Api::start(&server.url(), &[]);
    for user in ["app", "other"] {
        assert_eq!(api.probe(&[&basic(user, "secret")]), LET_IN);
    }
    let is_cut_off =
        |user: &str, password: &str| api.probe(&[&basic(user, password)]) == "429 TOOMANY";
    assert!((0..200).any(|n| is_cut_off("app", &n.to_string()) && is_cut_off("app", "secret")));
    assert!((0..200).any(|n| is_cut_off(&format!("user{n}"), "guess")));
    assert_eq!(api.probe(&[&basic("other", "secret")]), LET_IN);
    wait_until("the right password works again", || {
        api.probe(&[&basic("app", "secret")]) == LET_IN
    });
}

#[test]
fn guesses_count_before_redis_has_answered_and_a_burst_of_right_ones_does_not() {
    let server = Server::with(&["user app on >secret ~* +@all"]);
    let api = Api::start(&server.url(), &["--redis-timeout", "100"]);
    let send =
        |password: &str| ask(&api.address, "GET", "/api/v1/links/x", &[&basic("app", password)]);
    server.client().run("CLIENT PAUSE 300");
    let burst = Vec::from_iter((0..40).map(|_| send("secret")));
    assert!(burst.into_iter().all(|stream| Answer::read(stream).status == 404));

    server.client().run("CLIENT PAUSE 1000");
    assert!((0..5).any(|round| {
        let _unanswered = Vec::from_iter((0..40).map(|n| send(&format!("{round}-{n}"))));
        Answer::read(send("secret")).body.contains("TOOMANY")
    }));
}

#[test]
fn a_user_without_a_password_on_one_node_is_refused() {
    let cluster = Cluster::with(2, &["user app on >secret ~* +@all"]);
    for node in &cluster.nodes {
        node.client().run("ACL SETUSER app nopass");
        assert_eq!(Api::start(&node.url(), &[]).probe(&[&basic("app", "guess")]), REFUSED);
        node.client().run("ACL SETUSER app >secret");
    }
}

#[test]
fn another_site_changes_nothing() {
    let server = Server::with(&["user app on >secret ~* +@all"]);
    let api = Api::start(&server.url(), &["--admin-open"]);
    let (user, own) = (basic("app", "secret"), format!("Origin: http://{}", api.address));
    for source in [
        "Origin: https://evil.example",
        "Origin: http://127.0.0.1:1",
        "Origin: null",
        "Referer: https://evil.example/",
        "Sec-Fetch-Site: cross-site",
        "Sec-Fetch-Site: same-site",
    ] {
        assert_eq!(
            api.send("POST /api/v1/links", &[&user, source], r#"{"url": "https://example.com/"}"#)
                .status,
            403,
            "{source}"
        );
        assert_eq!(
            api.send("POST /new", &[FORM, source], "url=https://example.com/").status,
            403,
            "{source}"
        );
    }
    assert_eq!(server.client().number("DBSIZE"), 0);
    assert_eq!(api.send("POST /new", &[FORM, &own], "url=https://example.com/").status, 303);

    for next in [
        "//evil.example/",
        "https://evil.example/",
        "@evil.example/links",
        "/links/../%5Cevil.example",
        "/links%0d%0aX:1",
    ] {
        let answer =
            api.send("POST /sign-in", &[FORM], &format!("user=app&password=secret&next={next}"));
        let location = answer.headers["location"].strip_prefix('/').unwrap();
        assert!(!location.starts_with(['/', '\\']) && !answer.headers.contains_key("x"));
    }
}

#[test]
fn an_open_listener_answers_only_under_a_loopback_name_and_as_the_default_user() {
    let server = Server::with(&["user app on >secret ~* +@all"]);
    let api = Api::start(&server.url().replace("//", "//app:secret@"), &["--admin-open"]);
    for host in ["localhost:1", "127.0.0.1", "[::1]:8081"] {
        assert_eq!(api.probe(&[&format!("Host: {host}")]), LET_IN);
    }
    for host in ["evil.example:8081", "localhost.evil.example", "127.0.0.1.evil.example", ""] {
        assert_eq!(api.probe(&[&format!("Host: {host}")]), "403 CROSSSITE");
    }
    assert_eq!(
        [basic("default", "x"), basic("app", "wrong")].map(|user| api.probe(&[&user])),
        [LET_IN, REFUSED]
    );
    server.client().run("ACL SETUSER default >locked");
    wait_until("it asks for credentials", || api.probe(&[]) == REFUSED);

    let url = server.url().replace("//", "//app:secret@");
    run(&url, &["serve", "--listen", "127.0.0.1:0", "--admin-listen", "0.0.0.0:0", "--admin-open"])
        .ends(2, &["loopback"]);
}
