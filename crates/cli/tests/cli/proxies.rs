//! The gateway and the admin server behind a proxy.

use std::fs;

use shorten_testkit::Server;

use crate::api_client::{Api, basic};
use crate::gateway::{E, start};
use crate::support::{BROWSER, Gateway, cli};

const LET_IN: &str = "404 NOTFOUND";
const CUT_OFF: &str = "429 TOOMANY";

#[test]
fn the_forwarded_header_is_understood() {
    let (_server, mut client, gateway) = start(&["--client-ip-header", "Forwarded"]);
    for (header, visitors) in [
        ("for=192.0.2.1;proto=https", 1),
        (r#"for=198.51.100.9, proto=https; For="192.0.2.1:4711""#, 1),
        ("for=192.0.3.1", 2),
        (r#"by=192.0.2.9;for="[2001:db8::1]:4711""#, 3),
        (r#"for="[2001:db8::1]""#, 3),
    ] {
        gateway.send("GET", "/docs", &[BROWSER, &format!("Forwarded: {header}")]);
        assert_eq!(client.entry::<u64>("SHORTEN.STATS docs", "visitors"), visitors, "{header}");
    }
}

#[test]
fn a_proxys_header_that_gives_no_address_is_logged_once() {
    let server = Server::start();
    server.client().run(format!("SHORTEN.ALIAS docs {E}"));
    for (flags, lines) in [
        (&[][..], 1),
        (&["--client-ip-header", "X-Client"], 1),
        (&["--client-ip-header", "X-Forwarded-For"], 0),
    ] {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut serve = cli(&server.url(), &["serve", "--listen", "127.0.0.1:0"]);
        let gateway = Gateway::spawn(serve.args(flags).stderr(log.reopen().unwrap()));
        gateway.location("/docs");
        assert_eq!(fs::read_to_string(&log).unwrap(), "");
        (0..3).for_each(|_| {
            drop(gateway.send("GET", "/docs", &[BROWSER, "X-Forwarded-For: 192.0.2.1"]))
        });
        assert_eq!(fs::read_to_string(&log).unwrap().matches("--client-ip-header").count(), lines);
    }
}

fn behind_proxy() -> (Server, impl Fn(&str, &str, &str) -> String) {
    let server = Server::with(&["user app on >secret ~* +@all", "user other on >secret ~* +@all"]);
    let api = Api::start(&server.url(), &["--client-ip-header", "X-Forwarded-For"]);
    (server, move |address, user, password| {
        api.probe(&[&format!("X-Forwarded-For: {address}"), &basic(user, password)])
    })
}

#[test]
fn wrong_passwords_cut_off_only_their_address() {
    let (_server, sign_in) = behind_proxy();
    assert_eq!(sign_in("192.0.2.1", "app", "secret"), LET_IN);
    let guess =
        |n| sign_in("192.0.2.66", if n % 2 == 0 { "app" } else { "nobody" }, &format!("{n}"));
    assert!((0..1000).map(guess).filter(|answer| answer == CUT_OFF).count() > 500);
    for (address, user) in [("192.0.2.1", "app"), ("192.0.2.2", "app"), ("192.0.2.3", "other")] {
        assert_eq!(sign_in(address, user, "secret"), LET_IN);
    }
}

#[test]
fn guessing_from_many_addresses_is_cut_off_too_and_known_callers_go_on() {
    let (_server, sign_in) = behind_proxy();
    assert_eq!(sign_in("192.0.2.1", "app", "secret"), LET_IN);
    let is_cut_off =
        |n, password| sign_in(&format!("2001:db8:{n:x}::1"), "app", password) == CUT_OFF;
    assert!((0..20_000).any(|n| is_cut_off(n, "guess") && is_cut_off(n, "secret")));
    assert_eq!(sign_in("192.0.2.1", "app", "secret"), LET_IN);
}
