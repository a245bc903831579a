//! No link is made that `maxmemory` could evict.

use redis::Value;
use shorten_testkit::Server;

use crate::support::{E, STRATEGIES, writes};

#[test]
fn a_server_that_evicts_any_key_takes_no_new_link_unless_that_is_allowed() {
    let server = Server::with(&["maxmemory-policy allkeys-lru"]);
    let mut client = server.client();
    let old = client.text(format!("SHORTEN {E}/old"));
    client.run("CONFIG SET maxmemory 20mb");
    let digest = client.text("DEBUG DIGEST");
    let others = [
        format!("SHORTEN.CREATE id {E}"),
        format!("SHORTEN.ALIAS a {E}"),
        format!("SHORTEN.RESTORE a {E} RETIRED"),
        "SHORTEN.LEASE 5".into(),
    ];
    for line in STRATEGIES.map(|name| format!("SHORTEN {E} USING {name}")).into_iter().chain(others)
    {
        client.refuses(line, "EVICTABLE", "allkeys-lru");
    }
    assert_eq!(client.text("DEBUG DIGEST"), digest);

    assert_eq!(client.text(format!("SHORTEN {E}/old")), old);
    assert_eq!(client.text(format!("SHORTEN.VISIT {old}")), format!("{E}/old"));
    let changes = [format!("SHORTEN.EDIT {old} FORCE EX 60"), format!("SHORTEN.DEL {old} FORCE")];
    assert_eq!(client.batch::<u8>(changes), [1, 1]);
    client.run("CONFIG SET shorten.allow-eviction yes");
    client.batch::<Value>(writes());
}

#[test]
fn a_volatile_policy_forbids_only_an_expiry() {
    let server = Server::with(&["maxmemory 20mb"]);
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS expiring {E} EX 900"));
    client.run("CONFIG SET maxmemory-policy volatile-ttl");
    client.run(format!("SHORTEN.ALIAS lasting {E} NOTAFTER 4000000000"));
    client.run("SHORTEN.LEASE 5");
    for start in
        [&format!("SHORTEN {E}"), &format!("SHORTEN.CREATE id {E}"), "SHORTEN.EDIT lasting"]
    {
        client.refuses(format!("{start} EX 60"), "EVICTABLE", "with an expiry");
    }
    assert_eq!(client.number("TTL link:{lasting}"), -1);
    assert_eq!(
        client.batch::<u8>(["SHORTEN.EDIT expiring EX 60", "SHORTEN.EDIT expiring CLEAR EX"]),
        [1, 1]
    );
}
