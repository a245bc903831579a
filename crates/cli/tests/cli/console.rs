//! The console while Redis fails or is slow. tests/console has what needs a browser.

use std::io::Read;
use std::thread;
use std::time::Duration;

use regex::Regex;
use shorten_testkit::{Server, cmd};
use url::form_urlencoded::Serializer;

use crate::api_client::Api;
use crate::relay::{Fault, Relay};
use crate::support::{Answer, ask};

const E: &str = "https://example.com";

/// Sends the form of `page` to `target`, with what is `typed` over it.
fn submit(console: &Api, page: &Answer, target: &str, typed: &[(&str, &str)]) -> Answer {
    let input = Regex::new(r#"<input [^>]*name="([^"]+)" value="([^"]*)"[^>]*>"#).unwrap();
    let inputs = input.captures_iter(&page.body).filter(|it| !it[0].contains("checkbox"));
    let shown = inputs.map(|it| it.extract().1).map(|[name, value]| (name, value));
    let fields = Vec::from_iter(typed.iter().copied().chain(shown));
    let body = Serializer::new(String::new()).extend_pairs(fields).finish();
    console.send(&format!("POST {target}"), &[], &body)
}

fn get(console: &Api, target: &str) -> Answer {
    console.send(&format!("GET {target}"), &[], "")
}

#[test]
fn a_form_whose_reply_was_lost_does_its_work_once() {
    let server = Server::start();
    let (relay, mut client) = (Relay::to(&server), server.client());
    let console = Api::start(&relay.url(), &["--admin-open"]);
    for (target, typed, command, done) in [
        ("/new", &[("url", E)][..], "SHORTEN.CREATE", "?done=create"),
        ("/new", &[("url", E), ("code", "a")], "SHORTEN.ALIAS", "/a?done=create"),
        ("/links/a/edit", &[("title", "New")], "SHORTEN.EDIT", "/a?done=edit"),
        ("/links/a/delete", &[], "SHORTEN.DEL", "/a?done=delete"),
    ] {
        let form = get(&console, target);
        relay.on_next(command, Fault::LoseReply);
        let returned = submit(&console, &form, target, typed);
        assert!(returned.status == 503 && returned.body.contains("may not have been done"));
        let keys = client.number("DBSIZE");
        let again = submit(&console, &returned, target, &[]);
        assert!(again.headers["location"].ends_with(done), "{again:?}");
        assert_eq!(client.number("DBSIZE"), keys);
    }
}

#[test]
fn a_form_that_is_corrected_after_a_lost_reply_names_the_link_of_its_first_try() {
    let server = Server::start();
    let (relay, mut client) = (Relay::to(&server), server.client());
    let console = Api::start(&relay.url(), &["--admin-open"]);
    for (code, command) in [("", "SHORTEN.CREATE"), ("sale", "SHORTEN.ALIAS")] {
        let form = get(&console, "/new");
        relay.on_next(command, Fault::LoseReply);
        let typed = [("url", E), ("code", code), ("title", "Sael")];
        let returned = submit(&console, &form, "/new", &typed);
        let keys = client.number("DBSIZE");
        let corrected = submit(&console, &returned, "/new", &[("title", "Sale")]);
        assert!(corrected.body.contains("Your first try did make a link"), "{corrected:?}");
        assert_eq!(client.number("DBSIZE"), keys);
        assert_eq!(submit(&console, &corrected, "/new", &[("code", "")]).status, 303);
    }
}

#[test]
fn a_form_comes_back_while_redis_is_down() {
    let mut server = Server::start();
    let console = Api::start(&server.url(), &["--admin-open"]);
    let form = get(&console, "/new");
    server.kill();
    let returned = submit(&console, &form, "/new", &[("url", E), ("code", "kept")]);
    assert_eq!(returned.status, 503);
    assert!(get(&console, "/").body.contains("The database is not answering."));
    server.restart();
    shorten_testkit::wait_until("it is sent", || {
        submit(&console, &returned, "/new", &[]).status == 303
    });
    assert_eq!(server.client().text("EXPAND kept"), E);
}

fn add_campaign(server: &Server, links: usize) {
    let create = |n| cmd!("SHORTEN.ALIAS", format!("c{n}"), format!("{E}/{n:0>400}"), "TAG", "sms");
    server.client().batch::<String>((0..links).map(create));
}

#[test]
fn a_long_change_of_a_campaign_goes_on_in_the_next_request() {
    let server = Server::start();
    add_campaign(&server, 1500);
    let relay = Relay::to(&server);
    let console = Api::start(&relay.url(), &["--admin-open", "--redis-timeout", "60"]);
    let target = "/tags/disable?tag=sms";
    let question = get(&console, target);
    relay.on_next("SHORTEN.EDIT", Fault::HoldReply);
    let mut page = thread::scope(|scope| {
        let answer = scope.spawn(|| submit(&console, &question, target, &[]));
        relay.wait_until_holding();
        // Longer than one request works.
        thread::sleep(Duration::from_millis(5100));
        relay.release();
        answer.join().unwrap()
    });
    assert!(page.body.contains("data-continue"), "{page:?}");
    assert_eq!(server.client().text("EXPAND c0"), format!("{E}/{:0>400}", 0));
    while page.status == 200 {
        page = submit(&console, &page, target, &[]);
    }
    assert_eq!(page.headers["location"], "/?tag=sms&done=disable");
    let expand = |n| cmd!("EXPAND", format!("c{n}"));
    let urls = server.client().batch::<Option<String>>((0..1500).map(expand));
    assert!(urls.iter().all(Option::is_none));
}

#[test]
fn a_download_may_outlast_the_timeout_for_clients() {
    let server = Server::start();
    add_campaign(&server, 20_000);
    let console = Api::start(&server.url(), &["--admin-open", "--client-timeout", "3"]);
    shorten_testkit::wait_until("the index is built", || get(&console, "/tags").status == 200);
    let host = format!("Host: {}", console.address);
    let mut stream = ask(&console.address, "GET", "/links.csv?tag=sms", &[&host]);
    let mut file = Vec::new();
    // At 2 MB a second, it takes over four seconds.
    while std::io::copy(&mut stream.by_ref().take(100_000), &mut file).unwrap() > 0 {
        thread::sleep(Duration::from_millis(50));
    }
    let file = String::from_utf8(file).unwrap();
    assert_eq!(file.matches(",active,").count(), 20_000);
    assert!(file.ends_with("\r\n0\r\n\r\n"));
}
