//! What `serve` logs.

use std::fs;
use std::process::Stdio;

use jiff::Timestamp;
use shorten_testkit::Server;

use crate::gateway::E;
use crate::support::{Answer, BROWSER, Gateway, ask, cli};

const SECRET: &str = "Zq8secret";

/// The level and the text of a line, after checking its time.
#[track_caller]
fn level_and_text(line: &str) -> (&str, &str) {
    let (time, rest) = line.split_once(' ').expect("a time");
    assert!(time.parse::<Timestamp>().is_ok(), "{line}");
    rest.trim_start().split_once(' ').expect("a level")
}

#[test]
fn a_failure_is_logged_with_its_time_and_level_and_requests_are_not() {
    let mut server = Server::start();
    server.kill();
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut serve = cli(&server.url(), &["serve", "--listen", "127.0.0.1:0"]);
    let mut gateway = Gateway::spawn(serve.stderr(log.reopen().unwrap()));
    gateway.refuses("/docs", 503);

    let log = fs::read_to_string(&log).unwrap();
    let lines = log.lines().map(level_and_text);
    let starts = lines.map(|(level, text)| (level, text.split(" at ").next().unwrap()));
    assert_eq!(
        Vec::from_iter(starts),
        [("WARN", "Waiting for Redis"), ("ERROR", "Answering 503 for s.example.com: Redis")]
    );
    gateway.process.kill().unwrap();
    assert_eq!(gateway.next_line(), "");
}

#[test]
fn the_access_log_has_each_request_and_no_code() {
    let server = Server::start();
    server.client().run(format!("SHORTEN.ALIAS {SECRET} {E}/private MAXVISITS 5"));
    let flags = ["--access-log", "--client-ip-header", "X-Real-IP"];
    let admin_flags = ["--admin-listen", "127.0.0.1:0", "--admin-open"];
    let mut gateway = Gateway::start(&server.url(), &[&flags[..], &admin_flags].concat());
    let (links, admin) = (gateway.address.clone(), gateway.next_address());
    let referrer = format!("Referer: http://s.example.com/{SECRET}");
    let headers = [BROWSER, "Host: localhost", "X-Real-IP: 192.0.2.7", &referrer];

    for (address, method, target, route, status) in [
        (&links, "GET", "/CODE?token=CODE", "/{code}", 200),
        (&links, "POST", "/CODE", "/{code}", 303),
        (&links, "GET", "/CODEx/CODE", "/{code}", 404),
        (&links, "PUT", "/CODE", "/{code}", 405),
        (&links, "GET", "/CODE/qr.svg", "/{code}/qr.svg", 200),
        (&links, "GET", "/healthz?CODE", "/healthz", 200),
        (&admin, "GET", "/links/CODE", "/links/{code}", 200),
        (&admin, "GET", "/api/v1/links/CODE/stats", "/api/v1/links/{code}/stats", 200),
        (&admin, "GET", "/api/CODE", "-", 404),
        (&admin, "GET", "/CODE", "-", 404),
    ] {
        let answer = Answer::read(ask(address, method, &target.replace("CODE", SECRET), &headers));
        assert_eq!(answer.status, status, "{target}");
        let line = gateway.next_line();
        let (start, time) = line.rsplit_once(" us=").expect("a duration");
        let wanted = format!("client=192.0.2.7 method={method} route={route} status={status}");
        assert_eq!(level_and_text(start), ("INFO", &*wanted));
        assert!(time.parse::<u64>().is_ok(), "{line}");
    }
}

#[test]
fn the_gateway_outlives_the_reader_of_its_log() {
    let mut server = Server::start();
    let mut serve = cli(&server.url(), &["serve", "--listen", "127.0.0.1:0"]);
    let mut gateway = Gateway::spawn(serve.stderr(Stdio::piped()));
    drop(gateway.process.stderr.take());
    server.kill();
    gateway.refuses("/docs", 503);
}
