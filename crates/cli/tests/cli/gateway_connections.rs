//! Clients that hold connections.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use shorten_testkit::{Server, wait_until};

use crate::gateway::{E, start, start_held};
use crate::support::{Answer, BROWSER, Gateway, ask};

fn hold(address: &str, sent: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(sent.as_bytes()).unwrap();
    stream.set_nonblocking(true).unwrap();
    stream
}

fn is_closed(mut stream: &TcpStream) -> bool {
    match stream.read(&mut [0; 4096]) {
        Ok(length) => length == 0,
        Err(error) => error.kind() != ErrorKind::WouldBlock,
    }
}

#[test]
fn a_client_that_never_reads_is_dropped() {
    let (_server, _client, gateway) = start(&["--client-timeout", "0.5"]);
    let mut stream = TcpStream::connect(&gateway.address).unwrap();
    stream.set_write_timeout(Some(Duration::from_secs(60))).unwrap();
    let requests = "GET /docs/qr.svg HTTP/1.1\r\nHost: s\r\n\r\n".repeat(100);
    let error = std::iter::repeat_with(|| stream.write_all(requests.as_bytes()));
    let error = error.filter_map(Result::err).next().unwrap();
    assert!([ErrorKind::ConnectionReset, ErrorKind::BrokenPipe].contains(&error.kind()), "{error}");
}

#[test]
fn an_answer_under_way_outlasts_the_timeout_and_keeps_its_permit() {
    let (_server, relay, gateway) =
        start_held(&["--client-timeout", "1", "--redis-timeout", "600", "--max-connections", "2"]);
    let request = ask(&gateway.address, "GET", "/docs", &[BROWSER]);
    relay.wait_until_holding();
    let [displaced, timed_out] = [(); 2].map(|()| hold(&gateway.address, ""));
    wait_until("both are dropped", || is_closed(&displaced) && is_closed(&timed_out));
    relay.release();
    assert_eq!(Answer::read(request).status, 302);
}

#[test]
fn a_form_that_never_arrives_is_dropped() {
    let (_server, _client, gateway) = start(&["--client-timeout", "0.5"]);
    let stalled =
        hold(&gateway.address, "POST /docs HTTP/1.1\r\nHost: s\r\nContent-Length: 9\r\n\r\nto");
    wait_until("it is dropped", || is_closed(&stalled));
}

#[test]
fn at_the_cap_a_visitor_takes_the_permit_that_has_been_idle_longest() {
    let (_server, _client, gateway) = start(&["--max-connections", "3", "--client-timeout", "600"]);
    let held = [(); 3].map(|()| hold(&gateway.address, "GET /do"));
    assert_eq!(gateway.location("/docs"), format!("{E}/p"));
    assert_eq!(held.each_ref().map(is_closed), [true, false, false]);
}

#[test]
fn a_client_that_is_never_idle_takes_turns() {
    let (_server, _client, gateway) = start(&["--max-connections", "1"]);
    let mut busy = TcpStream::connect(&gateway.address).unwrap();
    let mut is_told_to_leave = || {
        let mut answer = [0; 1024];
        busy.write_all(b"GET /favicon.ico HTTP/1.1\r\nHost: s\r\n\r\n").is_err()
            || busy.read(&mut answer).is_ok_and(|length| length == 0)
            || String::from_utf8_lossy(&answer).contains("Connection: close")
    };
    assert!(!is_told_to_leave());
    let newcomer = ask(&gateway.address, "GET", "/docs", &[BROWSER]);
    wait_until("the busy client makes room", is_told_to_leave);
    assert_eq!(Answer::read(newcomer).status, 302);
}

#[test]
fn a_full_public_listener_leaves_descriptors_for_the_others_and_for_redis() {
    let server = Server::start();
    server.client().run(format!("SHORTEN.ALIAS docs {E}"));
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -n 96; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_shorten-cli")]);
    command.args(["serve", "--threads", "1", "--client-timeout", "600"]);
    for flag in ["--listen", "--metrics-listen", "--admin-listen"] {
        command.args([flag, "127.0.0.1:0"]);
    }
    let mut gateway = Gateway::spawn(command.env("REDIS_URL", server.url()));
    let (monitoring, admin) = (gateway.next_address(), gateway.next_address());
    let held = Vec::from_iter((0..120).map(|_| hold(&gateway.address, "GET /do")));

    assert_eq!(Answer::read(ask(&monitoring, "GET", "/healthz", &[])).status, 200);
    assert!(Answer::read(ask(&admin, "GET", "/", &[])).status < 500);
    assert_eq!(gateway.location("/docs"), E);
    assert!(held.iter().filter(|stream| !is_closed(stream)).count() < 64);
}
