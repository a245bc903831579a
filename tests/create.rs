//! SHORTEN.CREATE, and the options of SHORTEN.ALIAS that go with it.

use std::collections::{HashMap, HashSet};

use shorten_testkit::{Cluster, Server, cmd, wait_until};

use crate::support::{E, at_once, keys, now_ms, scan, url};

#[test]
fn a_repeat_gives_the_same_code_and_changes_nothing_even_after_an_edit() {
    let server = Server::with(&["shorten.base-url https://s.example.com/"]);
    let mut client = server.client();
    let create = format!("SHORTEN.CREATE sms-1 {E} MAXVISITS 2");
    let codes = at_once(&server, 20, |client, _| client.text(format!("{create} TITLE First")));
    let code = &codes[0];
    assert!(codes.iter().all(|other| other == code) && code.len() == 15, "{codes:?}");
    assert_eq!(client.entry::<String>(cmd!("SHORTEN.INFO", code), "id"), "sms-1");
    client.run(format!("SHORTEN.EDIT {code} URL {E}/new MAXVISITS 9 DISABLE"));

    let changes = client.info("persistence", "rdb_changes_since_last_save");
    assert_eq!(&client.text(format!("{create} TITLE Second LENGTH 16")), code);
    assert_eq!(client.text(format!("{create} FULL")), format!("https://s.example.com/{code}"));
    client.refuses(format!("SHORTEN.CREATE sms-1 {E}/new MAXVISITS 2"), "TAKEN", "another URL");
    for limit in ["", "MAXVISITS 9"] {
        client.refuses(format!("SHORTEN.CREATE sms-1 {E} {limit}"), "TAKEN", "another MAXVISITS");
    }
    assert_eq!(client.info("persistence", "rdb_changes_since_last_save"), changes);
    assert_ne!(&client.text(format!("{create} NS acme")), code);
}

#[test]
fn a_repeat_is_not_held_to_what_has_changed_since() {
    let server = Server::start();
    let (mut client, end) = (server.client(), now_ms() + 2000);
    let create = format!("SHORTEN.CREATE order {E} PXAT {end}");
    let code = client.text(create.as_str());
    client.run(format!("SHORTEN.EDIT {code} CLEAR EX"));
    client.run("CONFIG SET shorten.deny-hosts example.com");
    wait_until("the first expiry has passed", || now_ms() > end);
    assert_eq!(client.text(create), code);
}

#[test]
fn an_id_lasts_as_long_as_its_link() {
    let server = Server::start();
    let mut client = server.client();
    let create = format!("SHORTEN.CREATE order {E}");
    for ending in ["EDIT CODE PX 1", "DEL CODE PURGE"] {
        let code = client.text(create.as_str());
        client.run(format!("SHORTEN.{}", ending.replace("CODE", &code)));
        wait_until("nothing is left", || keys(&mut server.client()).is_empty());
    }
    client.run(format!("{create} PX 1"));
    wait_until("nothing is left", || keys(&mut server.client()).is_empty());

    let code = client.text(format!("{create} EX 1000"));
    for change in ["EDIT CODE CLEAR EX", "DEL CODE"] {
        client.run(format!("SHORTEN.{}", change.replace("CODE", &code)));
        assert_eq!(
            keys(&mut client).iter().map(|key| client.number(cmd!("TTL", key))).collect::<Vec<_>>(),
            [-1, -1]
        );
    }
    client.refuses(create.as_str(), "TAKEN", "retired");
    let code = scan(&mut client, "").pop_first().unwrap();
    client.run(cmd!("SHORTEN.DEL", code, "ERASE"));
    assert_eq!(keys(&mut client), [format!("link:{{{code}}}")]);
    assert_eq!(client.entry::<Option<String>>(cmd!("SHORTEN.INFO", code), "id"), None);
}

#[test]
fn an_id_whose_link_was_lost_never_gets_a_strangers_link() {
    let server = Server::start();
    let mut client = server.client();
    let create = format!("SHORTEN.CREATE order {E}");
    let lost = client.text(create.as_str());
    client.run(format!("DEL link:{{{lost}}}"));
    client.run(format!("SHORTEN.ALIAS {lost} {E}"));
    let second = client.text(create.as_str());
    assert_ne!(second, lost);

    // Nor does a link that has lost its id's key take the key of the next.
    let id_key = keys(&mut client).into_iter().find(|key| key.contains(":id:")).unwrap();
    client.run(cmd!("DEL", id_key));
    let third = client.text(create.as_str());
    client.run(cmd!("SHORTEN.DEL", second, "PURGE"));
    assert_eq!(client.text(create), third);
}

#[test]
fn any_bytes_are_an_id_of_their_own_in_their_slot() {
    let cluster = Cluster::start(1);
    let mut client = cluster.nodes[0].client();
    client.run(format!("SHORTEN.CREATE a {E}"));
    let mut ids: Vec<Vec<u8>> = keys(&mut client).into_iter().map(Vec::from).collect();
    ids.extend(
        [
            &b"A"[..],
            b"%61",
            b"a\0",
            b"\xff",
            b"x}",
            b"{}",
            b"{a}:stats",
            b" a",
            b"NS",
            &[b'{'; 256],
        ]
        .map(Vec::from),
    );
    for id in &ids {
        let code = client.text(cmd!("SHORTEN.CREATE", id, E));
        assert_eq!(client.text(cmd!("SHORTEN.CREATE", id, E, "TITLE", "NS")), code);
        assert_eq!(&client.entry::<Vec<u8>>(cmd!("SHORTEN.INFO", code), "id"), id);
        assert_eq!(cluster.slot(&code), client.get::<u16>(cmd!("CLUSTER", "KEYSLOT", id)));
    }
    for id in [String::new(), "a".repeat(257)] {
        client.refuses(cmd!("SHORTEN.CREATE", id, E), "ERR", "1 to 256 bytes");
    }
    assert_eq!(scan(&mut client, "COUNT 100").len(), ids.len() + 1);
}

#[test]
fn a_refused_call_leaves_its_id_free() {
    let server = Server::with(&["shorten.deny-hosts bad.example", "shorten.max-links full=0"]);
    let mut client = server.client();
    for (rest, word, cause) in [
        ("example.com", "BADURL", "scheme"),
        ("https://bad.example/", "DENIED", "deny-hosts"),
        (&format!("{E} NS full"), "QUOTA", "max-links"),
        (&format!("{E} FULL"), "ERR", "base-url"),
        (&format!("{E} ENCODING hex"), "ERR", "base62 or base32"),
        (&format!("{E} USING counter"), "ERR", "unknown option"),
    ] {
        client.refuses(format!("SHORTEN.CREATE order {rest}"), word, cause);
    }
    assert_eq!(client.number("DBSIZE"), 0);
}

#[test]
fn one_urls_links_spread_over_a_cluster_and_standalone_codes_are_steered_too() {
    let (cluster, standalone) = (Cluster::start(3), Server::start());
    let create = |n| cmd!("SHORTEN.CREATE", format!("sms-{n}"), E);
    let mut connection = cluster.connect();
    let codes: HashSet<String> =
        (0..3000).map(|n| create(n).query(&mut connection).unwrap()).collect();
    assert_eq!(codes.len(), 3000);
    for node in &cluster.nodes {
        let mut client = node.client();
        assert!((900..1100).contains(&scan(&mut client, "COUNT 1000").len()));
        assert_eq!(client.info("errorstats", "errorstat_MOVED"), "");
    }
    for (n, code) in standalone.client().batch::<String>((0..50).map(create)).iter().enumerate() {
        assert_eq!((code.len(), cluster.slot(code)), (10, cluster.slot(&format!("sms-{n}"))));
    }
}

/// Stored receipts depend on this.
#[test]
fn an_ids_key_is_stored_as_documented_and_no_two_servers_draw_the_same_code() {
    let codes = [(); 2].map(|()| {
        let server = Server::start();
        let mut client = server.client();
        let code = client.text(cmd!("SHORTEN.CREATE", "order 1%", E, "MAXVISITS", 3));
        assert_eq!(
            client.text("GET link:{S1L}:id:order%201%25"),
            format!("{code} 3 15321622532927326148 M 0")
        );
        code
    });
    assert_ne!(codes[0], codes[1]);
}

#[test]
fn with_nx_a_code_has_one_owner() {
    let server = Server::start();
    let won = at_once(&server, 20, |client, _| {
        client.try_query::<String>(format!("SHORTEN.ALIAS sale {E} NX")).is_ok()
    });
    assert_eq!(won.iter().filter(|&&won| won).count(), 1);
    let mut client = server.client();
    client.refuses(format!("SHORTEN.ALIAS sale {E} NX"), "TAKEN", "in use");
    assert_eq!(client.text(format!("SHORTEN.ALIAS sale {E}")), "sale");
    client.run("SHORTEN.DEL sale");
    client.refuses(format!("SHORTEN.RESTORE sale {E} NX RETIRED"), "TAKEN", "retired");
}

#[test]
fn alias_restores_a_link_with_its_id() {
    let (old, new) = (Server::start(), Server::start());
    let create = format!("SHORTEN.CREATE order {E} MAXVISITS 3");
    let (code, mut client) = (old.client().text(create.as_str()), new.client());
    client.refuses(format!("SHORTEN.RESTORE docs {E} ID order"), "ERR", "slot");
    client.refuses(format!("SHORTEN.RESTORE order {E} ID order PLAIN"), "ERR", "PLAIN");
    for _ in 0..2 {
        assert_eq!(client.text(format!("SHORTEN.RESTORE {code} {E} MAXVISITS 3 ID order")), code);
    }
    assert_eq!(client.text(create), code);
    client.refuses(format!("SHORTEN.RESTORE order {E} ID order"), "TAKEN", "another link");
    client.run(format!("SHORTEN.RESTORE gone {E} ID gone RETIRED"));
    client.refuses(format!("SHORTEN.CREATE gone {E}"), "TAKEN", "retired");
    client.run(format!("SHORTEN.ALIAS mine {E}"));
    client.refuses(format!("SHORTEN.RESTORE mine {E} ID mine"), "TAKEN", "without that id");
    assert_eq!(client.number("DBSIZE"), 5);
}

#[test]
fn random_calls_match_a_map_from_id_to_first_call() {
    let server = Server::start();
    let (mut client, mut random) = (server.client(), fastrand::Rng::with_seed(14));
    // For each id: its code, and its first call unless it is retired.
    let mut ids: HashMap<u8, (String, Option<String>)> = HashMap::new();
    let mut marks = 0;
    for _ in 0..4000 {
        let id = random.u8(..12);
        let call = format!(
            "{} {}",
            url(random.u8(..2)),
            ["", "MAXVISITS 1", "EX 9000"][random.usize(..3)]
        );
        let create = format!("SHORTEN.CREATE {id} {call} {}", ["", "TAG a"][random.usize(..2)]);
        match (random.u8(..10), ids.get(&id).cloned()) {
            (_, None) => drop(ids.insert(id, (client.text(create), Some(call)))),
            (0..5, Some((code, first))) if first == Some(call) => {
                assert_eq!(client.text(create), code)
            }
            (0..5, Some(_)) => client.refuses(create, "TAKEN", "the id"),
            (5..8, Some((code, _))) => {
                let edits =
                    ["EX 5000", "CLEAR EX", "CLEAR MAXVISITS", "DISABLE", &format!("URL {E}")];
                client.run(format!("SHORTEN.EDIT {code} {}", random.choice(edits).unwrap()));
            }
            (_, Some((code, _))) => {
                let how = random.choice(["", "PURGE", "ERASE"]).unwrap();
                client.run(format!("SHORTEN.DEL {code} {how}"));
                marks += usize::from(how == "ERASE");
                if how.is_empty() {
                    ids.insert(id, (code, None))
                } else {
                    ids.remove(&id)
                };
            }
        }
        assert_eq!(client.number("DBSIZE") as usize, 2 * ids.len() + marks);
    }
    for (id, (code, _)) in ids {
        let id_key: Vec<String> = client.get(format!("KEYS *:id:{id}"));
        assert_eq!(
            client.number(cmd!("PEXPIRETIME", id_key)),
            client.number(format!("PEXPIRETIME link:{{{code}}}"))
        );
    }
}

#[test]
fn a_personal_code_is_long_unless_length_says_otherwise() {
    for (setting, lengths) in [(5, [10, 12, 7]), (14, [14, 12, 7])] {
        let server = Server::with(&[&format!("shorten.length {setting}")]);
        let calls = [("a", ""), ("b", "ENCODING base32"), ("c", "LENGTH 7")];
        let length = |(id, options)| {
            server.client().text(format!("SHORTEN.CREATE {id} {E} {options}")).len()
        };
        assert_eq!(calls.map(length), lengths);
    }
}

#[test]
fn a_repeat_must_have_the_same_rules_but_may_compute_its_times_again() {
    let server = Server::start();
    let mut client = server.client();
    let target = format!("TARGET device:ios {E}/ios");
    let code = client.text(format!("SHORTEN.CREATE a {E} EX 60 NOTAFTER 5 {target} TAG a"));
    client.run(format!("SHORTEN.EDIT {code} CLEAR EX"));
    let repeat = format!("SHORTEN.CREATE a {E} PXAT 1 NOTAFTER 6 {target} TITLE b");
    assert_eq!(client.text(&*repeat), code);
    client.run(format!("SHORTEN.CREATE b {E}"));
    for (line, cause) in [
        (format!("SHORTEN.CREATE b {E} EX 60"), "without EX"),
        (repeat.replace("NOTAFTER 6", ""), "with NOTAFTER"),
        (format!("{repeat} NOTBEFORE 1"), "without NOTBEFORE"),
        (format!("{repeat} FALLBACK {E}"), "without FALLBACK"),
        (repeat.replace("/ios", "/other"), "another FALLBACK or TARGET"),
    ] {
        client.refuses(line, "TAKEN", cause);
    }
}

#[test]
fn find_gives_an_ids_code_and_writes_nothing() {
    let (primary, replica) = (Server::start(), Server::start());
    replica.follow(&primary);
    let mut client = primary.client();
    client.run("SHORTEN.POLICY SET base-url acme=https://s.example/");
    let code = client.text(format!("SHORTEN.CREATE NS {E} NS acme"));
    replica.catch_up(&primary);
    let mut reader = replica.user("reader", "%R~link:acme:* +shorten.find");
    assert_eq!(reader.text("SHORTEN.FIND NS NS acme"), code);
    assert_eq!(reader.optional_text("SHORTEN.FIND other NS acme"), None);
    reader.refuses("SHORTEN.FIND NS", "NOPERM", "key");
    assert_eq!(client.text("SHORTEN.FIND NS FULL NS acme"), format!("https://s.example/{code}"));
    client.refuses(cmd!("SHORTEN.FIND", ""), "ERR", "1 to 256");
    client.run(format!("SHORTEN.DEL {code} NS acme"));
    assert_eq!(client.text("SHORTEN.FIND NS NS acme"), code);
    client.run(format!("DEL link:acme:{{{code}}}"));
    assert_eq!(client.optional_text("SHORTEN.FIND NS NS acme"), None);

    let cluster = shorten_testkit::Cluster::start(2);
    let connection = &mut cluster.connect();
    for id in 0..8 {
        let code: String = cmd!("SHORTEN.CREATE", id, E).query(connection).unwrap();
        assert_eq!(cmd!("SHORTEN.FIND", id).query(connection), Ok(code));
    }
}
