//! What keeps namespaces apart: their own host lists, and listing across them.

use std::collections::BTreeMap;

use redis::Value;
use shorten_testkit::{Client, Server, cmd};

use crate::support::{E, scan};

#[test]
fn a_namespaces_allow_list_replaces_the_general_one_and_deny_lists_add_up() {
    let server = Server::with(&[
        "shorten.allow-hosts example",
        "shorten.deny-hosts bad.example",
        "shorten.ns-allow-hosts \"acme=acme.test acme=bad.example\"",
        "shorten.ns-deny-hosts \"beta=rival.example =own.example\"",
    ]);
    let mut client = server.client();
    for (host, by_default, in_acme, in_beta) in [
        ("a.example", "", "ns-allow-hosts", ""),
        ("www.acme.test", "allow-hosts", "", "allow-hosts"),
        ("bad.example", "deny-hosts", "deny-hosts", "deny-hosts"),
        ("rival.example", "", "ns-allow-hosts", "ns-deny-hosts"),
        ("own.example", "ns-deny-hosts", "ns-allow-hosts", ""),
    ] {
        for (namespace, setting) in [("", by_default), ("NS acme", in_acme), ("NS beta", in_beta)] {
            for start in [
                "SHORTEN",
                "SHORTEN.LOOKUP",
                &format!("SHORTEN.ALIAS {host}"),
                "SHORTEN.EDIT x URL",
            ] {
                let line = format!("{start} https://{host}/ {namespace}");
                match setting {
                    "" => client.run(line),
                    _ if setting.contains("allow") => {
                        client.refuses(line, "DENIED", &format!("not in {setting}"))
                    }
                    _ => client.refuses(line, "DENIED", &format!("shorten.{setting}")),
                }
            }
        }
    }
    client.run("CONFIG SET shorten.deny-existing yes shorten.ns-deny-hosts beta=a.example");
    let answers = client.batch::<Option<String>>(["EXPAND a.example", "EXPAND a.example NS beta"]);
    assert_eq!(answers, [Some("https://a.example/".into()), None]);
    for (entry, cause) in [
        ("a.example", "names no namespace"),
        ("a/b=a.example", "bad namespace"),
        ("acme=", "not a host"),
    ] {
        client.refuses(cmd!("CONFIG", "SET", "shorten.ns-allow-hosts", entry), "ERR", cause);
    }
}

type Description = BTreeMap<String, Value>;

/// By `namespace/code`.
fn describe_all(client: &mut Client, options: &str) -> BTreeMap<String, Description> {
    let (mut cursor, mut all) = (0, BTreeMap::new());
    loop {
        let page: Vec<Description>;
        (cursor, page) = client.get(format!("SHORTEN.SCAN {cursor} COUNT 3 {options}"));
        for link in page {
            let [namespace, code] = ["namespace", "code"]
                .map(|name| redis::from_redis_value_ref::<String>(&link[name]).unwrap());
            all.insert(format!("{namespace}/{code}"), link);
        }
        if cursor == 0_u64 {
            return all;
        }
    }
}

#[test]
fn scan_describes_links_of_every_namespace_that_the_caller_may_read() {
    let server = Server::start();
    let mut client = server.client();
    client.batch::<Value>([
        format!("SHORTEN.RESTORE docs {E}/a PLAIN"),
        format!("SHORTEN.ALIAS docs {E}/a NS acme TAG x TITLE Guide EX 900 MAXVISITS 9"),
        format!("SHORTEN.ALIAS deal {E}/a/ NS acme"),
        format!("SHORTEN.RESTORE old {E}/a NS beta RETIRED"),
        "SHORTEN.VISIT docs".into(),
        "SHORTEN.VISIT docs NS acme".into(),
        format!("SET link:not:a:namespace:{{docs}} {E}/a"),
    ]);
    let names = |client: &mut Client, options: &str| {
        Vec::from_iter(describe_all(client, options).into_keys()).join(" ")
    };
    for (options, expected) in [
        ("WITHINFO", "/docs"),
        ("WITHINFO NS acme", "acme/deal acme/docs"),
        ("ALLNS", "/docs acme/deal acme/docs beta/old"),
        ("ALLNS MATCH do*", "/docs acme/docs"),
        ("ALLNS TAG x HOST example.com", "acme/docs"),
        ("ALLNS URL https://example.com/a", "/docs acme/docs beta/old"),
    ] {
        assert_eq!(names(&mut client, options), expected, "{options}");
    }
    assert_eq!(Vec::from_iter(scan(&mut client, &format!("NS acme URL {E}/a/"))), ["deal"]);
    for (name, mut listed) in describe_all(&mut client, "ALLNS") {
        let (namespace, code) = name.split_once('/').unwrap();
        let option = if namespace.is_empty() { "" } else { "NS" };
        listed.remove("namespace");
        assert_eq!(
            listed,
            client.get::<Description>(format!("SHORTEN.INFO {code} {option} {namespace}"))
        );
    }
    let mut tenant = server.user("acme", "~link:acme:* +shorten.scan");
    assert_eq!(names(&mut tenant, "ALLNS"), "acme/deal acme/docs");
    client.refuses("SHORTEN.SCAN 0 ALLNS NS acme", "ERR", "choose one");

    client.run("SET link:{docs}:stats damaged");
    let all = describe_all(&mut client, "ALLNS");
    assert!(all.len() == 4 && format!("{:?}", all["/docs"]["error"]).contains("link:{docs}:stats"));
}
