//! The connection to Redis breaks after a write of the API has run.

use serde_json::Value::Null;
use serde_json::json;
use shorten_testkit::{Cluster, Server};

use crate::api_client::Api;
use crate::relay::{Fault, Relay};

const E: &str = "https://example.com";

#[test]
fn a_write_whose_reply_is_lost_is_not_sent_again() {
    let user = "user app on >secret ~* +@all";
    for server in [&Server::with(&[user]), &Cluster::with(1, &[user]).nodes[0]] {
        let (relay, mut client) = (Relay::before(server), server.client());
        let api = Api::start(&relay.url(), &[]);
        for (line, body, command) in [
            ("POST /links", json!({"url": E, "title": "t"}), "shorten"),
            ("POST /links", json!({"url": E, "code": "a"}), "shorten.alias"),
            ("PATCH /links/a", json!({"title": "t"}), "shorten.edit"),
            ("DELETE /links/a", Null, "shorten.del"),
        ] {
            relay.on_next(&command.to_uppercase(), Fault::LoseReply);
            assert_eq!(api.expect(503, line, body)["error"], "UNAVAILABLE");
            assert!(
                client.info("commandstats", &format!("cmdstat_{command}")).starts_with("calls=1,")
            );
        }
        assert_eq!(api.expect(200, "GET /links/a", Null)["status"], "deleted");
        assert_eq!(client.number("DBSIZE"), 2);
    }
}
