//! SHORTEN, EXPAND and SHORTEN.LOOKUP with the default strategy.

use std::collections::{HashMap, HashSet};

use shorten_testkit::{Server, cmd};

use crate::support::{E, at_once, block_candidates, keys, url, with_bloom};

#[test]
fn a_link_is_one_plain_string_key() {
    let server = with_bloom(&[]);
    let mut client = server.client();
    assert_eq!(client.optional_text(format!("SHORTEN.LOOKUP {E}/p")), None);
    assert_eq!(client.text(format!("SHORTEN {E}/p")), "TlvtlK8");
    assert_eq!(client.text(format!("shorten {E}/p")), "TlvtlK8");
    assert_eq!(client.text(format!("SHORTEN.LOOKUP {E}/p")), "TlvtlK8");
    assert_eq!(client.text("EXPAND TlvtlK8"), format!("{E}/p"));
    assert_eq!(client.text("GET link:{TlvtlK8}"), format!("{E}/p"));
    assert_eq!(client.optional_text("EXPAND tlvtlk8"), None);
    assert_eq!(keys(&mut client), ["link:{TlvtlK8}"]);
    assert_eq!((client.stat("created"), client.stat("collisions")), (1, 0));
}

#[test]
fn length_sets_the_length() {
    let server = Server::start();
    let mut client = server.client();
    for length in 5..=16 {
        let code = client.text(format!("SHORTEN {E} length {length}"));
        assert_eq!(code.len(), length);
        assert_eq!(client.text(format!("SHORTEN.LOOKUP {E} LENGTH {length}")), code);
        assert_eq!(client.text(cmd!("EXPAND", code)), E);
    }
    for length in ["4", "17", "-7", "seven"] {
        client.refuses(format!("SHORTEN {E} LENGTH {length}"), "ERR", "from 5 to 16");
    }
}

#[test]
fn namespaces_are_apart() {
    let server = Server::start();
    let mut client = server.client();
    let code = client.text(format!("SHORTEN {E} NS acme"));
    assert_eq!(keys(&mut client), [format!("link:acme:{{{code}}}")]);
    assert_eq!(client.text(format!("EXPAND {code} ns acme")), E);
    for elsewhere in [code.clone(), format!("{code} NS other"), format!("link:acme:{{{code}}}")] {
        assert_eq!(client.optional_text(format!("EXPAND {elsewhere}")), None);
    }
    for name in ["", "a:b", "a{b}", "*", &"n".repeat(65)] {
        client.refuses(cmd!("SHORTEN", E, "NS", name), "ERR", "namespace");
    }
}

#[test]
fn full_gives_a_short_url_that_expands() {
    let server = Server::start();
    let mut client = server.client();
    client.refuses(format!("SHORTEN {E}/p FULL"), "ERR", "base-url");
    assert_eq!(client.number("DBSIZE"), 0);

    client.run(cmd!(
        "CONFIG",
        "SET",
        "shorten.base-url",
        "https://s.example.com acme=https://a.example/go/"
    ));
    assert_eq!(client.text(format!("SHORTEN {E}/p FULL")), "https://s.example.com/TlvtlK8");
    assert_eq!(client.text(format!("SHORTEN {E}/p FULL NS acme")), "https://a.example/go/TlvtlK8");
    client.refuses(format!("SHORTEN {E}/p FULL NS other"), "ERR", "other=URL");
    assert_eq!(client.text("EXPAND https://s.example.com/TlvtlK8?utm=a/b#c"), format!("{E}/p"));
    assert_eq!(client.text("EXPAND https://a.example/go/TlvtlK8 NS acme"), format!("{E}/p"));
}

#[test]
fn whatever_sits_at_a_candidate_is_a_collision_and_stays() {
    let server = with_bloom(&[]);
    let mut client = server.client();
    let obstacles = [
        format!("SET KEY {E}/other"),
        "RPUSH KEY item".into(),
        format!("HSET KEY url {E}/p"),
        "SADD KEY member".into(),
        "SET KEY 12345".into(),
        format!("SHORTEN.ALIAS CODE {E}/p"),
    ];
    let mut dumps = Vec::new();
    for obstacle in &obstacles {
        let code = client.text(format!("SHORTEN {E}/p"));
        let key = format!("link:{{{code}}}");
        client.run(cmd!("DEL", key));
        client.run(obstacle.replace("KEY", &key).replace("CODE", &code));
        dumps.push((client.get::<Vec<u8>>(cmd!("DUMP", key)), key));
    }

    let collisions = client.stat("collisions");
    let code = client.text(format!("SHORTEN {E}/p"));
    assert_eq!(client.stat("collisions") - collisions, 6);
    assert_eq!(client.text(format!("SHORTEN {E}/p")), code);
    assert_eq!(client.text(format!("SHORTEN.LOOKUP {E}/p")), code);
    assert_eq!(client.text(cmd!("EXPAND", code)), format!("{E}/p"));
    assert_eq!(client.number("DBSIZE"), 7);
    for (index, (dump, key)) in dumps.iter().enumerate() {
        assert_eq!(&client.get::<Vec<u8>>(cmd!("DUMP", key)), dump);
        assert_eq!(client.optional_text(cmd!("EXPAND", key)).is_some(), [0, 5].contains(&index));
    }
}

#[test]
fn a_rehash_hashes_the_url_with_its_suffix() {
    let server = Server::start();
    let mut client = server.client();
    let codes = block_candidates(&mut client, &format!("SHORTEN {E}/p USING murmur32"), 5);
    for (code, suffix) in
        codes.iter().zip(["", "[DUP]", "[DUP_AGAIN]", "[DUP_AGAIN]3", "[DUP_AGAIN]4"])
    {
        assert_eq!(&client.text(format!("SHORTEN {E}/p{suffix} USING murmur32 NS other")), code);
    }
}

#[test]
fn when_attempts_run_out_the_code_is_random() {
    let server = Server::start();
    let mut client = server.client();
    block_candidates(&mut client, &format!("SHORTEN {E}"), 32);
    let codes = [(); 2].map(|()| client.text(format!("SHORTEN {E}")));
    assert_ne!(codes[0], codes[1]);
    for code in codes {
        assert_eq!((code.len(), client.text(cmd!("EXPAND", code))), (7, E.into()));
    }
}

#[test]
fn real_collisions_many_deep_lose_nothing() {
    // One hash tag confines these to a slot's 56,000 or so five-character codes.
    let urls: Vec<String> = (0..30_000).map(|n| url(format!("{{tag}}/{n}"))).collect();
    let server = with_bloom(&[]);
    let mut client = server.client();
    let shorten = || urls.iter().map(|url| cmd!("SHORTEN", url, "LENGTH", 5));
    let codes: Vec<String> = client.batch(shorten());
    assert!(client.stat("collisions") > 10_000);
    assert_eq!(codes.iter().collect::<HashSet<_>>().len(), urls.len());
    assert_eq!(client.batch::<String>(codes.iter().map(|code| cmd!("EXPAND", code))), urls);
    assert_eq!(client.batch::<String>(shorten()), codes);
}

/// Run at once, a command reuses what routing worked out. Queued in MULTI, it starts afresh.
#[test]
fn hashing_once_and_hashing_twice_give_the_same_codes() {
    let mut random = fastrand::Rng::with_seed(8);
    let options =
        ["", "LENGTH 5", "LENGTH 16", "USING murmur32", "USING polynomial", "USING counter DEDUPE"];
    let command = |_| {
        let padded = format!(
            "{}{}",
            " ".repeat(random.usize(..2)),
            url(format!("{{tag}}/{}", random.u32(..3000)))
        );
        cmd!("SHORTEN", padded, Vec::from_iter(random.choice(options).unwrap().split_whitespace()))
    };
    let commands: Vec<_> = (0..5000).map(command).collect();
    let servers = [(); 2].map(|()| Server::with(&["shorten.polynomial-modulus 2003"]));

    let at_once: Vec<String> = servers[0].client().batch(commands.clone());
    let mut client = servers[1].client();
    client.run("MULTI");
    client.batch::<String>(commands);
    assert_eq!(client.get::<Vec<String>>("EXEC"), at_once);
    assert!(client.stat("collisions") > 100);
}

#[test]
fn twenty_clients_at_once_make_one_link() {
    let server = Server::start();
    let codes = at_once(&server, 20, |client, _| client.text(format!("SHORTEN {E}")));
    assert!(codes.iter().all(|code| *code == codes[0]));

    let claims = at_once(&server, 20, |client, n| {
        client.try_query::<String>(format!("SHORTEN.ALIAS sale {}", url(n)))
    });
    let winners: HashMap<usize, _> =
        claims.into_iter().enumerate().filter(|(_, claim)| claim.is_ok()).collect();
    let mut client = server.client();
    assert_eq!(winners.keys().map(url).collect::<Vec<_>>(), [client.text("EXPAND sale")]);
    assert_eq!(client.number("DBSIZE"), 2);
}

#[test]
fn a_reserved_code_is_never_minted() {
    let server = Server::with(&["shorten.reserved TlvtlK8 1"]);
    let mut client = server.client();
    let code = client.text(format!("SHORTEN {E}/p"));
    assert_ne!(code, "TlvtlK8");
    assert_eq!(client.text(format!("SHORTEN.LOOKUP {E}/p")), code);
    assert_eq!(client.text(format!("SHORTEN {E}/p USING counter")), "2");
}
