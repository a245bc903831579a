//! Bad input gets an error or a right answer. These run on the build with overflow checks.

use redis::{Cmd, Value};
use shorten_testkit::{Server, cmd, faulty_module};

use crate::index_support::try_ask;
use crate::support::{E, bloom_on, keys, outgrowing_visits, wait_for_bloom, writes};

fn checked_server() -> Server {
    Server::custom(Some(faulty_module()), &[bloom_on()])
}

#[test]
fn mangled_commands_cause_no_panic_and_touch_no_other_key() {
    let server = checked_server();
    let mut client = server.client();
    client.run("SET bystander intact");
    let mut lines = writes();
    lines.extend(
        [
            "EXPAND docs",
            "SHORTEN.REDIRECT_RO docs. SITE s.example TYPED docs.) LOWERCASE BASE32 TOKEN t VERBOSE",
            "SHORTEN.REDIRECT_RO plain QUERY a=1 OVERRIDE PATH /b",
            "SHORTEN.INFO docs",
            "SHORTEN.STATS docs DAYS 3",
            "SHORTEN.SCAN 0 MATCH * TAG a HOST example.com COUNT 5",
            "SHORTEN.SCAN 0 ALLNS WITHINFO URL https://example.com",
            "SHORTEN.LIST TAG a SEARCH guide BY visits AFTER 9:1:docs COUNT 5",
            "SHORTEN.LIST UNVISITED BY created AFTER 0:9223372036854775807:",
            "SHORTEN.TOTALS TAG a",
            "SHORTEN.SUMSTATS TAG a DAYS 3 AFTER 0:9223372036854775807:docs",
            "SHORTEN.TAGS AFTER a COUNT 5",
            "SHORTEN.NAMESPACES AFTER 0 COUNT 5",
        ]
        .map(String::from),
    );
    lines.push(format!("SHORTEN.LOOKUP {E} USING polynomial ENCODING hex NS acme LENGTH 8"));
    let (long, wide) = ("a".repeat(5000), "𐐀".repeat(64));
    let mut words: Vec<&[u8]> = vec![
        b"",
        b"\0",
        b"a\0b",
        b"\xff\xfe",
        b"\r\n+OK\r\n",
        b"%s%n",
        b"{",
        b"}",
        b"link:{docs}",
        b"link:{",
        b"bystander",
        b"[",
        b"\\",
        b"0",
        b"-1",
        b"1e9",
        b"253402300799",
        b"9223372036854775807",
        b"9223372036854775808",
        b"18446744073709551615",
        b"99999999999999999999999",
        b"https://s.example.com/%ff",
        b"NS",
        long.as_bytes(),
        wide.as_bytes(),
    ];
    words.extend(lines.iter().flat_map(|line| line.split(' ').skip(1)).map(str::as_bytes));

    let (mut random, mut accepted) = (fastrand::Rng::with_seed(4), 0);
    for _ in 0..20_000 {
        let mut command: Vec<&[u8]> =
            lines[random.usize(..lines.len())].split(' ').map(str::as_bytes).collect();
        for _ in 0..random.usize(..3) {
            let odd_only = random.bool();
            let (position, word) = (
                random.usize(1..=command.len()),
                words[random.usize(..if odd_only { 25 } else { words.len() })],
            );
            match random.u8(..4) {
                _ if position == command.len() => command.push(word),
                0 => command.insert(position, word),
                1 => drop(command.remove(position)),
                _ => command[position] = word,
            }
        }
        match try_ask::<Value>(&mut client, Cmd::new().arg(&command).clone()) {
            Ok(_) => accepted += 1,
            Err(error) => {
                let is_ours = ["ERR", "BADURL", "BADCODE", "TAKEN", "SHARED"]
                    .contains(&error.code().unwrap_or_default());
                assert!(is_ours && !error.to_string().contains("internal"), "{error}");
            }
        }
    }
    assert!((5000..15_000).contains(&accepted), "{accepted} were accepted");
    assert!(!server.log().contains("internal error"));
    assert_eq!(client.text("GET bystander"), "intact");
    let foreign =
        client.get::<Vec<Vec<u8>>>("KEYS *").into_iter().filter(|key| !key.starts_with(b"link:"));
    assert_eq!(foreign.count(), 1);
}

#[test]
fn huge_arguments_get_a_short_refusal() {
    let server = checked_server();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}"));
    let huge = format!("{E}/{}", "a".repeat(20_000_000));
    let cases = [
        (cmd!("SHORTEN", huge), "too long"),
        (cmd!("SHORTEN", " ".repeat(20_000_000)), "too long"),
        (cmd!("SHORTEN", E, huge), "unknown option"),
        (cmd!("SHORTEN", E, "NS", huge), "namespace"),
        (cmd!("SHORTEN", E, "TITLE", huge), "1024 bytes"),
        (cmd!("SHORTEN", E, "EX", "9".repeat(1_000_000)), "integer"),
        (cmd!("SHORTEN", E, ["TAG"; 100_000].as_slice()), "too many arguments"),
        (cmd!("SHORTEN.ALIAS", huge, E), "1 to 64"),
        (cmd!("SHORTEN.VISIT", "docs", "VISITOR", huge), "4096 bytes"),
        (cmd!("SHORTEN.SCAN", 0, "MATCH", huge), "256 bytes"),
        (cmd!("SHORTEN.LIST", "SEARCH", huge), "256 bytes"),
        (cmd!("SHORTEN.LIST", "BY", huge), "created or visits"),
        (cmd!("SHORTEN.LIST", "AFTER", format!("0:0:{huge}")), "cursor"),
        (cmd!("SHORTEN.TOTALS", "NS", huge), "namespace"),
        (cmd!("SHORTEN.SUMSTATS", "AFTER", huge), "cursor"),
        (cmd!("SHORTEN.TAGS", "COUNT", huge), "integer"),
        (cmd!("SHORTEN.NAMESPACES", "AFTER", huge), "integer"),
    ];
    for (command, cause) in cases {
        let error = client.error(command);
        assert!(error.contains(cause) && error.len() < 400, "{error}");
    }
    assert_eq!(client.optional_text(cmd!("EXPAND", huge)), None);
    assert_eq!(keys(&mut client), ["link:{docs}"]);
}

#[test]
fn urls_crafted_to_collide_each_get_their_own_link() {
    // With `+1117` on one character and `-1` on the next, all of these have one polynomial hash.
    let twins = ["\u{4e00}b", "\u{525d}a"];
    let urls = (0..2048).map(|bits: usize| {
        format!("{E}/{}", (0..11).map(|bit| twins[bits >> bit & 1]).collect::<String>())
    });
    let urls: Vec<String> = urls.collect();
    let server = Server::start();
    let mut client = server.client();
    let codes: Vec<String> =
        client.batch(urls.iter().map(|url| cmd!("SHORTEN", url, "USING", "polynomial")));
    assert_eq!(client.batch::<String>(codes.iter().map(|code| cmd!("EXPAND", code))), urls);
    // The first 1,024 fill a run of codes; each later one tries those and no more.
    assert!((1024 * 1023 / 2 + 1024 * 1024..1_600_000).contains(&client.stat("collisions")));
}

#[test]
fn foreign_values_in_the_modules_keys_are_named_and_left_alone() {
    let server = checked_server();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}"));
    client.batch::<Value>(outgrowing_visits("docs"));
    client.batch::<Value>([format!("SHORTEN.ALIAS new {E}"), "SHORTEN.VISIT new".into()]);
    for (setup, line, cause) in [
        ("APPEND link:{new}:stats x", "SHORTEN.VISIT new".into(), "damaged statistics"),
        ("SET link:{ids}:counter many", format!("SHORTEN {E} USING counter"), "link:{ids}:counter"),
        (
            "RPUSH link:{ids}:snowflake x",
            format!("SHORTEN {E} USING snowflake"),
            "link:{ids}:snowflake",
        ),
        ("SET link:{docs}:visitors text", "SHORTEN.VISIT docs VISITOR ann".into(), "HyperLogLog"),
        ("SET link:{docs}:stats x", "SHORTEN.VISIT docs".into(), "link:{docs}:stats"),
    ] {
        client.run(setup);
        let digest = client.text("DEBUG DIGEST");
        client.refuses(line, "ERR", cause);
        assert_eq!(client.text("DEBUG DIGEST"), digest);
    }
    for (field, value) in [
        ("maxvisits", "many"),
        ("notbefore", "-1"),
        ("notafter", "soon"),
        ("state", "unheard-of"),
        ("format", "3"),
    ] {
        client.run(format!("HSET link:{{{field}}} format 2 url {E} {field} {value}"));
        assert_eq!(
            client.batch::<Value>([cmd!("EXPAND", field), cmd!("SHORTEN.VISIT", field)]),
            [Value::Nil, Value::Nil]
        );
    }
}

#[test]
fn a_panic_is_logged_and_answered_and_the_module_goes_on() {
    let server = checked_server();
    let mut client = server.client();
    client.refuses("SHORTEN.FAULT PANIC", "ERR", "internal error");
    assert!(server.log().contains("SHORTEN.FAULT asked for it"));

    // The Bloom filter misses this key, so it must not be trusted until it has been rebuilt.
    client.run("SHORTEN.FAULT PANIC-IN-BLOOM");
    client.run(format!("SET link:{{unheard}} {E}"));
    assert_eq!(client.text("EXPAND unheard"), E);
    wait_for_bloom(&mut client);
    assert_eq!(client.text("EXPAND unheard"), E);
    client.run("MODULE UNLOAD shorten");
}
