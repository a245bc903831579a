//! The connection to Redis breaks after a write of the API has run.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;

use serde_json::Value::Null;
use serde_json::json;
use shorten_testkit::{Cluster, Server};

use crate::api_client::Api;

const E: &str = "https://example.com";

/// Leads to `port`, and breaks each connection in place of the reply to a write of the module.
fn lossy_proxy(port: u16) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own = listener.local_addr().unwrap().port();
    let relay = |mut from: TcpStream, mut to: TcpStream, goes_on: &dyn Fn(&str) -> bool| {
        let mut bytes = [0; 65_536];
        while let Ok(length @ 1..) = from.read(&mut bytes)
            && goes_on(&String::from_utf8_lossy(&bytes[..length]))
            && to.write_all(&bytes[..length]).is_ok()
        {}
        to.shutdown(Shutdown::Both).ok();
    };
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { return };
            let [from, to] = [&client, &server].map(|it| it.try_clone().unwrap());
            let (wrote, has_written) = mpsc::channel();
            thread::spawn(move || {
                let writes = ["\nSHORTEN\r", ".ALIAS", ".EDIT", ".DEL"];
                relay(from, to, &|text| {
                    !writes.iter().any(|it| text.contains(it)) || wrote.send(()).is_ok()
                })
            });
            thread::spawn(move || relay(server, client, &|_| has_written.try_recv().is_err()));
        }
    });
    own
}

#[test]
fn a_write_whose_reply_is_lost_is_not_sent_again() {
    let user = "user app on >secret ~* +@all";
    for server in [&Server::with(&[user]), &Cluster::with(1, &[user]).nodes[0]] {
        let (port, mut client) = (lossy_proxy(server.port), server.client());
        client.run(format!("CONFIG SET cluster-announce-port {port}"));
        let api = Api::start(&format!("redis://127.0.0.1:{port}"), &[]);
        for (line, body, command) in [
            ("POST /links", json!({"url": E, "title": "t"}), "shorten"),
            ("POST /links", json!({"url": E, "code": "a"}), "shorten.alias"),
            ("PATCH /links/a", json!({"title": "t"}), "shorten.edit"),
            ("DELETE /links/a", Null, "shorten.del"),
        ] {
            assert_eq!(api.expect(503, line, body)["error"], "UNAVAILABLE");
            assert!(
                client.info("commandstats", &format!("cmdstat_{command}")).starts_with("calls=1,")
            );
        }
        assert_eq!(api.expect(200, "GET /links/a", Null)["status"], "deleted");
        assert_eq!(client.number("DBSIZE"), 2);
    }
}
