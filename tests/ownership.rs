//! A command does to a code only what its caller may expect: it is shared, another's or no link.

use redis::Value;
use shorten_testkit::{Server, cmd};

use crate::support::{E, scan};

#[test]
fn a_repeated_alias_succeeds_only_with_the_same_state_and_rules() {
    let server = Server::start();
    let mut client = server.client();
    let target = format!("TARGET device:ios {E}/ios");
    for (code, (first, second, differences)) in [
        ("", "MAXVISITS 1 EX 60", "EX, MAXVISITS"),
        ("PLAIN", "PX 60000", "PX"),
        ("MAXVISITS 1", "", "MAXVISITS"),
        ("MAXVISITS 1", "MAXVISITS 2", "MAXVISITS"),
        ("EX 60", "", "EX"),
        ("EXAT 4000000000", "PXAT 4000000000001", "PXAT"),
        ("", "DISABLED", "DISABLED"),
        ("DISABLED", "", "DISABLED"),
        ("NOTBEFORE 1 NOTAFTER 2", "NOTBEFORE 0 NOTAFTER 3", "NOTBEFORE, NOTAFTER"),
        (&target, &format!("FALLBACK {E}"), "FALLBACK, TARGET"),
        ("EXAT 4000000000", "PXAT 4000000000000", ""),
        ("EXAT 4000000000", "EX 60", ""),
        ("MAXVISITS 1 VISITS 1 TITLE a", "MAXVISITS 1 TAG b", ""),
        (&format!("{target} DISABLED"), &format!("DISABLED {target}"), ""),
    ]
    .into_iter()
    .enumerate()
    {
        client.run(format!("SHORTEN.RESTORE {code} {E} {first}"));
        let (digest, repeat) =
            (client.text("DEBUG DIGEST"), format!("SHORTEN.ALIAS {code} {E} {second}"));
        if differences.is_empty() {
            assert_eq!(client.text(repeat), code.to_string());
        } else {
            client.refuses(repeat, "TAKEN", &format!("differs in {differences};"));
        }
        assert_eq!(client.text("DEBUG DIGEST"), digest);
    }
}

#[test]
fn deleting_a_plain_link_needs_force() {
    let server = Server::start();
    let mut client = server.client();
    for (number, how) in ["", "ERASE", "PURGE"].into_iter().enumerate() {
        let code = client.text(format!("SHORTEN {E}/{number}"));
        client.run(cmd!("SHORTEN.VISIT", code));
        let digest = client.text("DEBUG DIGEST");
        client.refuses(format!("SHORTEN.DEL {code} {how}"), "SHARED", "FORCE");
        assert_eq!(client.text("DEBUG DIGEST"), digest);
        assert_eq!(client.number(format!("SHORTEN.DEL {code} {how} FORCE")), 1);
        assert_eq!(client.optional_text(cmd!("EXPAND", code)), None);
    }
}

#[test]
fn another_programs_string_is_neither_served_nor_changed() {
    let server = Server::start();
    let mut client = server.client();
    let changes = ["DEL 43", "DEL 43 FORCE", "DEL 43 PURGE FORCE", "EDIT 43 FORCE DISABLE"];
    for value in [r#"{"a":1}"#, "12345", "", "example.com/p"] {
        client.run(cmd!("SET", "link:{43}", value));
        let digest = client.text("DEBUG DIGEST");
        assert_eq!(client.batch::<u8>(changes.map(|line| format!("SHORTEN.{line}"))), [0; 4]);
        for name in ["EXPAND", "SHORTEN.VISIT", "SHORTEN.INFO", "SHORTEN.STATS"] {
            assert_eq!(client.get::<Value>(cmd!(name, 43)), Value::Nil);
        }
        client.refuses(format!("SHORTEN.ALIAS 43 {E}"), "TAKEN", "not a link");
        assert_eq!(scan(&mut client, "HOST example.com").len(), 0);
        assert_eq!(client.text("DEBUG DIGEST"), digest);
    }
    for value in ["user:42", r#"a:1:{i:0;s:1:"x";}"#, "tel:42"] {
        client.run(cmd!("SET", "link:{43}", value));
        for line in changes {
            client.refuses(format!("SHORTEN.{line}"), "ERR", "another program's value");
        }
        assert_eq!(client.text("GET link:{43}"), value);
    }
    client.run("CONFIG SET shorten.schemes https,tel");
    assert_eq!(client.number("SHORTEN.DEL 43 FORCE"), 1);
}

#[test]
fn a_whole_short_url_is_looked_up_in_the_namespace_of_its_base() {
    let server = Server::with(&[
        "shorten.base-url acme=https://go.acme.example/ deep=https://go.acme.example/deep/ \
         a=https://both.example/ b=https://both.example/ query=https://q.example/r?c=",
    ]);
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS sale {E}/default"));
    for name in ["acme", "deep", "a", "b", "query", "bare"] {
        client.run(format!("SHORTEN.ALIAS sale {E}/{name} NS {name}"));
    }
    for (typed, namespace) in [
        ("https://go.acme.example/sale", Some("acme")),
        ("http://GO.acme.example./s%61le/?utm=1#top", Some("acme")),
        ("https://go.acme.example/sale NS acme", Some("acme")),
        ("https://go.acme.example/sale NS bare", None),
        ("https://go.acme.example/other/sale", None),
        ("https://go.acme.example/deep/sale", Some("deep")),
        ("https://go.acme.example/deep/sale NS acme", None),
        ("https://both.example/sale", None),
        ("https://both.example/sale NS b", Some("b")),
        ("https://q.example/r?c=sale&utm=1", Some("query")),
        ("https://other.example/sale", Some("default")),
        ("https://other.example/sale NS bare", Some("bare")),
        ("https://other.example/sale NS acme", None),
    ] {
        let url = namespace.map(|name| format!("{E}/{name}"));
        assert_eq!(client.optional_text(format!("EXPAND {typed}")), url, "{typed}");
        assert_eq!(client.optional_text(format!("SHORTEN.VISIT {typed}")), url, "{typed}");
    }
    for name in ["SHORTEN.INFO", "SHORTEN.STATS"] {
        assert_eq!(client.entry::<u64>(cmd!(name, "https://go.acme.example/sale"), "visits"), 3);
    }
    let mut tenant = server.user("deep", "~link:deep:* +expand");
    assert_eq!(tenant.text("EXPAND https://go.acme.example/deep/sale"), format!("{E}/deep"));
    tenant.refuses("EXPAND https://go.acme.example/sale", "NOPERM", "key");

    client.run("CONFIG SET shorten.base-url https://s.example/");
    let answers: Vec<Option<String>> =
        client.batch(["EXPAND https://s.example/sale", "EXPAND https://other.example/sale"]);
    assert_eq!(answers, [Some(format!("{E}/default")), None]);
}
