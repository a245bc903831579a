//! `TARGET share:N`, the kinds of desktop, and their statistics.

use std::collections::HashMap;

use shorten_testkit::{Client, Server};

use crate::support::{E, answer};

const SHARES: &str = "TARGET share:30 E/b TARGET share:30 E/c TARGET share:1 E/d";

fn start(links: &[(&str, &str)]) -> (Server, Client) {
    let server = Server::start();
    let mut client = server.client();
    for (code, targets) in links {
        let targets = targets.replace(" E/", &format!(" {E}/"));
        client.run(format!("SHORTEN.ALIAS {code} {E}/a {targets}"));
    }
    (server, client)
}

fn list(client: &mut Client, code: &str, name: &str) -> HashMap<String, usize> {
    client.entry(format!("SHORTEN.STATS {code}"), name)
}

/// The last letter of the URL for each visitor, whose number is put in place of `#`.
fn variants(client: &mut Client, command: &str, visitors: usize) -> String {
    // A script is ten times as fast as this client.
    let script = "local letters = {}
        for n = 1, ARGV[2] do
            local words = {}
            local name = string.format('%d.%d.%d', 1 + n / 65536, n / 256 % 256, n % 256)
            for word in string.gmatch(string.gsub(ARGV[1], '#', name), '%S+') do
                words[#words + 1] = word
            end
            local reply = redis.call(unpack(words))
            letters[n] = string.sub(type(reply) == 'table' and reply[2] or reply, -1)
        end
        return table.concat(letters)";
    client.text(shorten_testkit::cmd!("EVAL", script, 0, command, visitors))
}

#[track_caller]
fn assert_shares(got: &str, tolerance_percent: f64) {
    for (letter, percent) in [('a', 39.0), ('b', 30.0), ('c', 30.0), ('d', 1.0)] {
        let share = 100.0 * got.matches(letter).count() as f64 / got.len() as f64;
        assert!((share - percent).abs() < tolerance_percent, "{letter} got {share}%");
    }
}

#[test]
fn shares_are_met_within_one_percent_and_each_variant_is_counted() {
    let (_server, mut client) = start(&[("ab", SHARES)]);
    let got = variants(&mut client, "SHORTEN.REDIRECT ab ADDRESS #.7 AGENT Firefox", 100_000);
    assert_shares(&got, 1.0);
    let names = [("default", 'a'), ("share:30", 'b'), ("share:30#2", 'c'), ("share:1", 'd')];
    let counts = names.map(|(name, letter)| (name.into(), got.matches(letter).count()));
    assert_eq!(list(&mut client, "ab", "targets"), HashMap::from(counts));

    let again = variants(&mut client, "SHORTEN.REDIRECT_RO ab ADDRESS #.200 AGENT Firefox", 2000);
    assert_eq!(again, got[..2000]);
}

#[test]
fn a_visitor_keeps_a_variant_but_not_on_every_link() {
    let (_server, mut client) = start(&[("ab", SHARES), ("other", SHARES)]);
    let visited = variants(&mut client, "SHORTEN.VISIT ab VISITOR #", 5000);
    assert_shares(&visited, 2.5);
    assert_eq!(variants(&mut client, "EXPAND ab VISITOR #", 5000), visited);
    let elsewhere = variants(&mut client, "EXPAND other VISITOR #", 5000);
    let same = visited.chars().zip(elsewhere.chars()).filter(|(one, other)| one == other).count();
    assert!(same < 2000, "{same} of 5,000 got the same variant");

    // These are drawn at random, so the bound is seven standard deviations.
    assert_shares(&variants(&mut client, "SHORTEN.VISIT ab", 5000), 5.0);
    assert_eq!(variants(&mut client, "EXPAND ab", 50), "a".repeat(50));
}

#[test]
fn an_earlier_target_comes_before_the_shares() {
    let (_server, mut client) = start(&[("ab", "TARGET device:ios E/i TARGET share:100 E/b")]);
    assert_eq!(variants(&mut client, "SHORTEN.VISIT ab VISITOR # DEVICE ios", 9), "i".repeat(9));
    assert_eq!(variants(&mut client, "SHORTEN.VISIT ab VISITOR #", 500), "b".repeat(500));
    for (targets, cause) in [
        ("share:0", "share:30"),
        ("share:101", "share:30"),
        ("share:30%", "share:30"),
        (&format!("share:60 {E} TARGET share:41"), "101% in all"),
    ] {
        client.refuses(format!("SHORTEN.EDIT ab TARGET {targets} {E}"), "ERR", cause);
    }
}

#[test]
fn desktop_covers_its_kinds_and_devices_are_counted() {
    let (_server, mut client) =
        start(&[("app", "TARGET device:macOS E/m TARGET device:desktop E/d"), ("plain", "")]);
    for (device, letter) in [
        ("macos", 'm'),
        ("Windows", 'd'),
        ("windows", 'd'),
        ("linux", 'd'),
        ("desktop", 'd'),
        ("tv", 'a'),
    ] {
        let reply = answer(&mut client, format!("SHORTEN.REDIRECT app DEVICE {device}"));
        assert_eq!(reply, format!("302 {E}/{letter} counted - -"));
    }
    client.run("SHORTEN.VISIT app DEVICE macos BOT");
    client.run("SHORTEN.VISIT plain DEVICE ios");
    let map = |entries: &[(&str, usize)]| entries.iter().map(|it| (it.0.into(), it.1)).collect();
    let devices = [("windows", 2), ("macos", 1), ("linux", 1), ("desktop", 1), ("tv", 1)];
    assert_eq!(list(&mut client, "app", "devices"), map(&devices));
    let targets = [("device:desktop", 4), ("device:macOS", 1), ("default", 1)];
    assert_eq!(list(&mut client, "app", "targets"), map(&targets));
    assert_eq!(list(&mut client, "plain", "devices"), map(&[("ios", 1)]));
    assert_eq!(list(&mut client, "plain", "targets"), map(&[]));
}
