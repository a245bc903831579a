//! The rule `PASSWORD`.

use std::collections::HashMap;

use redis::Value;
use shorten_testkit::{Client, Server, cmd};

use crate::support::{Clock, E, answer, keys};

const ASK: &str = "200 - password - -";
const WRONG: &str = "403 - password - -";
const TOO_MANY: &str = "429 - password - -";

fn lock(server: &Server, rules: &str) -> Client {
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS plans {E}/secret PASSWORD sesame {rules}"));
    client
}

fn send(client: &mut Client, options: &str) -> String {
    answer(client, format!("SHORTEN.REDIRECT plans {options}")).replace(E, "")
}

#[test]
fn only_the_right_password_shows_the_url_or_counts() {
    let server = Server::start();
    let mut client = lock(&server, "");
    for line in ["EXPAND plans", "SHORTEN.VISIT plans"] {
        assert_eq!(client.optional_text(line), None);
    }
    assert_eq!(answer(&mut client, "SHORTEN.REDIRECT_RO plans"), ASK);
    assert_eq!(answer(&mut client, cmd!("SHORTEN.REDIRECT", "plans", "PASSWORD", "")), ASK);
    assert_eq!(send(&mut client, "CONFIRM t"), ASK);
    for wrong in ["Sesame", "sesam", &"x".repeat(100_000)] {
        assert_eq!(send(&mut client, &format!("PASSWORD {wrong} CONFIRM t")), WRONG);
    }
    client.refuses("SHORTEN.REDIRECT_RO plans PASSWORD sesame", "ERR", "unknown option");
    assert_eq!(keys(&mut client), ["link:{plans}"]);

    assert_eq!(send(&mut client, "PASSWORD sesame"), "302 /secret counted - -");
    assert_eq!(send(&mut client, "PASSWORD sesame CONFIRM t BOT"), "303 /secret counted - -");
    client.run("SHORTEN.EDIT plans PASSWORD other");
    assert_eq!(send(&mut client, "PASSWORD sesame"), WRONG);
    client.run("SHORTEN.EDIT plans DISABLE");
    for password in ["other", "sesame"] {
        assert_eq!(send(&mut client, &format!("PASSWORD {password}")), "410 - disabled - -");
    }
    client.run("SHORTEN.EDIT plans ENABLE CLEAR PASSWORD");
    assert_eq!(client.text("EXPAND plans"), format!("{E}/secret"));
}

#[test]
fn with_a_limit_a_wrong_password_spends_nothing_and_a_token_alone_opens_nothing() {
    let server = Server::start();
    let mut client = lock(&server, "MAXVISITS 1");
    for (options, expected) in [
        ("", ASK),
        ("PASSWORD guess CONFIRM t", WRONG),
        ("PASSWORD sesame", "200 - confirm - -"),
        ("PASSWORD sesame CONFIRM t", "303 /secret counted - -"),
        ("CONFIRM t", ASK),
        ("PASSWORD guess CONFIRM t", WRONG),
        ("PASSWORD sesame CONFIRM t", "303 /secret uncounted - -"),
        ("PASSWORD sesame CONFIRM u", "410 - exhausted - -"),
    ] {
        assert_eq!(send(&mut client, options), expected, "{options}");
    }
    assert_eq!(answer(&mut client, "SHORTEN.REDIRECT_RO plans TOKEN t"), "503 - busy - -");
    assert_eq!(client.entry::<u64>("SHORTEN.INFO plans", "visits"), 1);
}

#[test]
fn guessing_locks_out_one_network_and_then_is_forgiven() {
    let server = Clock::Stopped.server(&[]);
    let mut client = lock(&server, "");
    let mut from = |address: &str, password: &str| {
        send(&mut client, &format!("ADDRESS {address} PASSWORD {password}"))
    };
    let guesses = Vec::from_iter((0..500).map(|n| from(&format!("192.0.2.{}", n % 256), "guess")));
    assert_eq!(guesses, [vec![WRONG; 10], vec![TOO_MANY; 490]].concat());
    assert_eq!(from("192.0.2.1", "sesame"), TOO_MANY);
    assert_eq!(from("192.0.3.1", "sesame"), "302 /secret counted - -");

    let from_many = (0..500).map(|n| from(&format!("2001:db8:{n}::1"), "guess"));
    assert_eq!(from_many.filter(|it| it == WRONG).count(), 90);
    assert_eq!(from("192.0.3.1", "sesame"), TOO_MANY);

    // Each click reads the clock, which now gains a second at each reading.
    server.client().run("SHORTEN.FAULT CLOCK COUNT 1000000");
    assert!((0..60).any(|_| from("192.0.2.1", "sesame") != TOO_MANY));
    assert_eq!(from("192.0.2.1", "sesame"), "302 /secret counted - -");
}

#[test]
fn the_limits_take_the_same_memory_however_many_guess() {
    let server = Server::start();
    let mut client = server.client();
    client.batch::<Value>((0..500).map(|n| format!("SHORTEN.ALIAS p{n} {E} PASSWORD sesame")));
    let mut after_guesses = |range: std::ops::Range<u32>| {
        let guess = |n| format!("SHORTEN.REDIRECT p{} ADDRESS 2001:{n:x}::1 PASSWORD x", n % 500);
        client.batch::<Value>(range.map(guess));
        crate::support::used_memory(&mut client)
    };
    let first = after_guesses(0..1000);
    assert!(after_guesses(1000..30_000) - first < 100_000);
}

#[test]
fn a_full_or_paused_server_opens_it_only_for_a_checked_password() {
    let server = Server::start();
    let mut client = lock(&server, "");
    client.run("CONFIG SET maxmemory 1");
    assert_eq!(send(&mut client, "PASSWORD sesame"), "302 /secret uncounted - -");
    assert_eq!(send(&mut client, "PASSWORD guess"), WRONG);
    client.run("CONFIG SET maxmemory 0");
    client.run("CLIENT PAUSE 600000 WRITE");
    assert_eq!(send(&mut client, ""), ASK);
    for options in ["PASSWORD sesame CONFIRM t", "CONFIRM t PASSWORD guess BOT"] {
        assert_eq!(send(&mut client, options), "503 - busy - -");
    }
    assert_eq!(send(&mut client, "PASSWORD"), ASK);
}

#[test]
fn it_gets_a_secret_code_and_a_repeat_must_give_the_same_password() {
    let server = Server::start();
    let mut client = lock(&server, "");
    for command in ["SHORTEN", "SHORTEN.CREATE id"] {
        assert!(client.text(format!("{command} {E} PASSWORD sesame")).len() >= 12);
    }
    let code = client.text("SHORTEN.FIND id");
    client.run(format!("SHORTEN.EDIT {code} PASSWORD changed"));
    for start in [format!("SHORTEN.CREATE id {E}"), format!("SHORTEN.ALIAS plans {E}/secret")] {
        client.run(format!("{start} PASSWORD sesame"));
        client.refuses(format!("{start} PASSWORD changed"), "TAKEN", "PASSWORD");
        client.refuses(start, "TAKEN", "PASSWORD");
    }
    for bad in [&b""[..], b"a\nb", b"\xff", &[b'a'; 257]] {
        client.refuses(cmd!("SHORTEN", E, "PASSWORD", bad), "ERR", "1 to 256 bytes");
    }
    client.refuses(format!("SHORTEN {E} PASSWORD_HASH sesame"), "ERR", "WITHHASH");
}

#[test]
fn the_hash_is_salted_shown_only_on_request_and_enough_to_restore_the_link() {
    let server = Server::start();
    let mut client = lock(&server, "");
    client.run(format!("SHORTEN.ALIAS twin {E} PASSWORD sesame"));
    let [hash, other] = ["plans", "twin"].map(|code| {
        client.entry::<String>(format!("SHORTEN.INFO {code} WITHHASH"), "password_hash")
    });
    assert_ne!(hash, other);
    let info: HashMap<String, String> = client.get("SHORTEN.INFO plans");
    assert_eq!((&*info["password"], info.get("password_hash")), ("1", None));
    for list in ["SHORTEN.LIST", "SHORTEN.SCAN 0 WITHINFO COUNT 100"] {
        let listed = format!("{:?}", crate::index_support::ask::<Value>(&mut client, list));
        assert!(listed.contains("password") && !listed.contains("hmac"), "{listed}");
    }

    client.run("SHORTEN.DEL plans");
    assert!(
        !format!("{:?}", client.get::<Value>("SHORTEN.INFO plans WITHHASH")).contains("password")
    );
    client.run("SHORTEN.DEL plans PURGE");
    client.run(format!("SHORTEN.RESTORE plans {E}/back PASSWORD_HASH {hash}"));
    assert_eq!(send(&mut client, &format!("PASSWORD {hash}")), WRONG);
    assert_eq!(send(&mut client, "PASSWORD sesame"), "302 /back counted - -");
}

#[test]
fn the_password_reaches_no_log_and_no_file() {
    let server = Server::with(&[
        "shorten.audit yes",
        "appendonly yes",
        "appendfsync always",
        "slowlog-log-slower-than 0",
    ]);
    let mut monitor = server.client();
    monitor.run("MONITOR");
    let mut client = lock(&server, "");
    let hash: String = client.entry("SHORTEN.INFO plans WITHHASH", "password_hash");
    client.batch::<Value>([
        format!("SHORTEN {E} password sesame"),
        format!("SHORTEN.CREATE id {E} PASSWORD sesame"),
        format!("SHORTEN.RESTORE old {E} PASSWORD_HASH {hash}"),
        "MULTI".into(),
        "SHORTEN.EDIT plans PASSWORD sesame".into(),
        "EXEC".into(),
        "SHORTEN.REDIRECT plans PASSWORD sesame".into(),
    ]);
    for mistake in
        ["SHORTEN.ALIAS a", "SHORTEN.EDIT plans TYPO", "SHORTEN.REDIRECT_RO plans", "EXPAND plans"]
    {
        client.error(format!("{mistake} PASSWORD sesame"));
    }
    client.run("ECHO the-end");

    let mut seen = String::new();
    while !seen.contains("the-end") {
        seen += &format!("{:?}", monitor.connection.recv_response().unwrap());
    }
    let slow_log = format!("{:?}", client.get::<Value>("SLOWLOG GET -1"));
    for text in [&seen, &slow_log] {
        assert_eq!(text.matches("(redacted)").count(), 10, "{text}");
    }
    assert_eq!(server.log().matches("password=\"salt ").count(), 1, "{}", server.log());
    for text in [seen, slow_log, server.log()] {
        assert!(!text.contains("sesame") && !text.contains(&hash[hash.len() - 20..]), "{text}");
    }
    let files = std::fs::read_dir(server.directory().join("appendonlydir")).unwrap();
    let stored =
        Vec::from_iter(files.flat_map(|file| std::fs::read(file.unwrap().path()).unwrap()));
    let stored = String::from_utf8_lossy(&stored);
    assert!(stored.contains(&hash) && !stored.contains("sesame"));
}
