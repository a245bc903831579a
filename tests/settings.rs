//! CONFIG, redis.conf and MODULE LOADEX.

use std::collections::HashMap;

use shorten_testkit::{Server, cmd, module};

use crate::support::{E, keys};

#[test]
fn the_defaults_are_the_documented_ones() {
    let server = Server::start();
    let settings: HashMap<String, String> = server.client().get("CONFIG GET shorten.*");
    let manual = concat!(
        include_str!("../docs/configuration.md"),
        include_str!("../docs/policy.md"),
        include_str!("../docs/strategies.md"),
    );
    assert_eq!(settings.len(), 25);
    for (name, value) in settings {
        let default = if value.is_empty() { "empty".into() } else { format!("`{value}`") };
        let row = format!("| `{}` | {default} |", name.strip_prefix("shorten.").unwrap());
        assert!(manual.contains(&row), "{row}");
    }
}

#[test]
fn what_decides_a_code_is_fixed_at_load_and_fingerprinted() {
    let server = Server::start();
    let mut usual = server.client();
    let fingerprint = usual.info("shorten", "shorten_fingerprint");
    for (name, value, key) in [
        ("prefix", "u/", "u/{TlvtlK8}"),
        ("strategy", "counter", "link:{1}"),
        ("length", "9", "link:{Tlvt"),
        ("seed", "1", "link:{"),
        ("polynomial-modulus", "101", "link:{TlvtlK8}"),
    ] {
        usual.refuses(format!("CONFIG SET shorten.{name} {value}"), "ERR", "immutable");
        let other = Server::without_module(&[]);
        let mut client = other.client();
        client.run(cmd!(
            "MODULE",
            "LOADEX",
            module().to_str().unwrap(),
            "CONFIG",
            format!("shorten.{name}"),
            value
        ));
        let code = client.text(format!("SHORTEN {E}/p"));
        assert_eq!(code == "TlvtlK8", key.contains("TlvtlK8"), "{name}");
        assert!(keys(&mut client)[0].starts_with(key), "{name}");
        assert_ne!(client.info("shorten", "shorten_fingerprint"), fingerprint);
    }
}

#[test]
fn a_bad_value_is_refused_and_changes_nothing() {
    let server = Server::start();
    let mut client = server.client();
    let before: HashMap<String, String> = client.get("CONFIG GET shorten.*");
    for (name, value, cause) in [
        ("schemes", "https JavaScript", "never be allowed"),
        ("schemes", "https://", "not a scheme"),
        ("schemes", "", "at least one"),
        ("base-url", "s.example.com", "scheme is missing"),
        ("base-url", "https://a.example/ https://b.example/", "second URL"),
        ("base-url", "a/b=https://a.example/", "namespace"),
        ("deny-hosts", "https://bad.example/", "not a host name"),
        ("reserved", "a//b", "not a code"),
        ("bloom-error-rate", "NaN", "0.000001 to 0.5"),
        ("worker-id", "1024", "1023"),
    ] {
        let command = cmd!(
            "CONFIG",
            "SET",
            "shorten.allow-hosts",
            "only.example",
            format!("shorten.{name}"),
            value
        );
        client.refuses(command, "ERR", cause);
    }
    assert_eq!(client.get::<HashMap<String, String>>("CONFIG GET shorten.*"), before);
    client.run(format!("SHORTEN {E}"));
}

#[test]
fn a_bad_setting_or_argument_stops_the_load_with_its_cause() {
    let log = Server::try_custom(Some(module()), &["shorten.prefix a{b"]).err().unwrap();
    assert!(log.contains("without spaces or braces"), "{log}");

    let server = Server::without_module(&[]);
    let (mut client, path) = (server.client(), module().to_str().unwrap());
    client.error(cmd!("MODULE", "LOAD", path, "length", 8));
    assert!(server.log().contains("takes no arguments"));
    client.error(cmd!("MODULE", "LOADEX", path, "CONFIG", "shorten.strategy", "md5"));
    assert!(server.log().contains("unknown strategy"));
    client.run("SET still alive");
    client.run(cmd!("MODULE", "LOAD", path));
    assert_eq!(client.text(format!("SHORTEN {E}/p")), "TlvtlK8");
}

#[test]
fn a_host_entry_that_can_never_match_fails_the_load_and_config_set_alike() {
    let server = Server::start();
    for (setting, start) in
        [("deny-hosts", ""), ("allow-hosts", ""), ("ns-deny-hosts", "a="), ("ns-allow-hosts", "a=")]
    {
        for entry in ["https://bad.example/", "b=bad.example", "a..example", "a.example;b.example"]
        {
            let (name, list) =
                (format!("shorten.{setting}"), format!("{start}ok.example,{start}{entry}"));
            server.client().refuses(cmd!("CONFIG", "SET", name, list), "ERR", "not a host name");
            let log = Server::try_custom(Some(module()), &[&format!("{name} {list}")]).err();
            assert!(log.is_some_and(|log| log.contains(&format!("'{entry}' is not a host name"))));
        }
    }
}

#[test]
fn base_urls_for_very_many_namespaces_are_taken_and_each_is_found() {
    let server = Server::start();
    let mut client = server.client();
    let list: String = (0..100_000).map(|n| format!("n{n}=https://s.example/{n}/ ")).collect();
    client.run(cmd!("CONFIG", "SET", "shorten.base-url", list));
    assert_eq!(client.text(format!("SHORTEN {E}/p NS n77 FULL")), "https://s.example/77/TlvtlK8");
    client.refuses("SHORTEN https://s.example/99999/abc", "BADURL", "loop");
    let long = "x".repeat(32_000);
    client.batch::<String>((0..100).map(|n| format!("SHORTEN https://s.example/{long}{n}")));
}

#[test]
fn the_policy_fingerprint_covers_every_changeable_setting_but_the_worker_id() {
    let (one, other) = (Server::start(), Server::with(&["shorten.worker-id 7", "shorten.seed 1"]));
    let fingerprint =
        |server: &Server| server.client().info("shorten", "shorten_policy_fingerprint");
    one.client().run(cmd!("CONFIG", "SET", "shorten.deny-hosts", "a.example b.example"));
    other.client().run(cmd!("CONFIG", "SET", "shorten.deny-hosts", "b.example,a.example"));
    let mut seen = vec![fingerprint(&one)];
    assert_eq!(seen, [fingerprint(&other)]);
    for change in [
        "allow-hosts a.example",
        "ns-allow-hosts a=a.example",
        "ns-deny-hosts a=a.example",
        "deny-existing no",
        "allow-eviction yes",
        "audit yes",
        "max-links a=1",
        "base-url https://s.example/",
        "stats-days 7",
    ] {
        one.client().run(format!("CONFIG SET shorten.{change}"));
        assert!(!seen.contains(&fingerprint(&one)), "{change}");
        seen.push(fingerprint(&one));
    }
}
