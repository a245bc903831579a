//! Ids, ends, fallbacks and targets through export and import.

use std::collections::BTreeMap;

use redis::{ConnectionLike, Value};
use shorten_testkit::{Cluster, IntoCommand, Server, cmd};

use crate::import::{info, status};
use crate::support::{contents, import, run};

const E: &str = "https://example.com/";
const IDS: [&[u8]; 10] = [
    b"order 7",
    b" padded ",
    b"a\r\n\n```\"b,",
    b"=1+1",
    b"'x",
    b"NULL",
    b"\xff\x00",
    b"{t}1",
    b"\0",
    b"gone",
];

fn create(redis: &mut dyn ConnectionLike, id: &[u8]) -> redis::RedisResult<String> {
    cmd!("SHORTEN.CREATE", id, E, "MAXVISITS", 3).query(redis)
}

fn assert_round_trips(url: &str, redis: &mut dyn ConnectionLike, nodes: &[Server]) {
    let mut codes = Vec::from(IDS.map(|id| create(redis, id).unwrap()));
    cmd!("SHORTEN.DEL", codes[9]).exec(redis).unwrap();
    for rules in [
        format!("ended {E} NOTAFTER 0 FALLBACK {E}a,b"),
        format!("+later= {E} NOTAFTER 4000000000 PXAT 4100000000001 FALLBACK {E}over"),
        format!(
            "aimed {E} TARGET language:fr {E}a|b TARGET device:ios {E}?q=[1],2 TARGET country:DE {E}"
        ),
    ] {
        codes.push(format!("SHORTEN.ALIAS {rules}").into_command().query(redis).unwrap());
    }
    let describe = |redis: &mut dyn ConnectionLike| -> Vec<BTreeMap<String, Value>> {
        codes.iter().map(|code| cmd!("SHORTEN.INFO", code).query(redis).unwrap()).collect()
    };
    let before = describe(redis);
    for format in ["csv", "jsonl"] {
        let export = run(url, &["export", "--format", format]).ends(0, &[]).out;
        nodes.iter().for_each(|node| node.client().run("FLUSHALL"));
        for _ in 0..2 {
            assert_eq!(import(url, &export, &["--dry-run"]).err, "Would import 13 links.\n");
            assert_eq!(import(url, &export, &[]).err, "Imported 13 links.\n");
        }
        assert_eq!(describe(redis), before, "{format}");
        for (id, code) in IDS.iter().zip(&codes).take(9) {
            assert_eq!(&create(redis, id).unwrap(), code);
        }
        assert_eq!(create(redis, b"gone").unwrap_err().code(), Some("TAKEN"));
    }
}

#[test]
fn every_rule_and_id_returns_from_an_export() {
    let servers = [Server::start()];
    assert_round_trips(&servers[0].url(), &mut servers[0].client().connection, &servers);
}

#[test]
fn every_rule_and_id_returns_from_an_export_of_a_cluster() {
    let cluster = Cluster::start(2);
    assert_round_trips(&cluster.nodes[0].url(), &mut cluster.connect(), &cluster.nodes);
}

#[test]
fn a_dry_run_foretells_what_the_server_says_to_rules_and_ids() {
    let server = Server::with(&["shorten.deny-hosts bad.example"]);
    let mut client = server.client();
    // Codes in the slot of an id, which is free again afterwards.
    let mut spare = |id: &str| {
        let code = client.text(cmd!("SHORTEN.CREATE", id, E));
        client.run(cmd!("SHORTEN.DEL", code, "PURGE"));
        code
    };
    let [rival, first, bare, heir] = ["held", "free", "late", "stale"].map(&mut spare);
    client.run(cmd!("SHORTEN.CREATE", "held", E));
    let evicted = client.text(cmd!("SHORTEN.CREATE", "stale", E));
    client.run(format!("DEL link:{{{evicted}}}"));
    for code in [&bare, "end", "back", "aim"] {
        client.run(cmd!("SHORTEN.ALIAS", code, E));
    }
    let target = |url: &str| format!(r#""targets":[{{"condition":"device:ios","url":"{url}"}}]"#);
    let rows = [
        ("a", r#""fallback":"nowhere""#, "BADURL FALLBACK"),
        ("b", r#""fallback":"ftp://example.com/""#, "BADURL FALLBACK"),
        ("c", &target("nowhere"), "BADURL TARGET"),
        ("d", &target(E).replace("ios", "watch"), "TARGET takes"),
        ("e", r#""targets":"ios""#, "not a list of conditions"),
        ("f", r#""id":"elsewhere""#, "not in the slot of the id"),
        ("g", r#""status":"deleted","fallback":"https://bad.example/""#, ""),
        (&rival, r#""id":"held""#, "belongs to another link"),
        (&first, r#""id":"free""#, ""),
        (&heir, r#""id":"stale""#, ""),
        (&bare, r#""id":"late""#, "is in use without that id"),
        ("end", r#""notafter":"2020-01-01T00:00:00Z""#, "differs in NOTAFTER"),
        ("back", &format!(r#""fallback":"{E}""#), "differs in FALLBACK"),
        ("aim", &target(E), "differs in TARGET"),
        ("h", r#""notafter":null"#, ""),
        ("h", r#""notafter":"2020-01-01T00:00:00Z""#, "refused"),
    ];
    let line = |(code, keys, _): &(&str, &str, &str)| {
        format!("{{\"kind\":\"link\",\"owned\":true,\"code\":\"{code}\",\"url\":\"{E}\",{keys}}}\n")
    };
    let file: String = rows.iter().map(line).collect();
    let before = contents(&server.url()).len();
    for (flags, added) in [(&["--dry-run"][..], 0), (&[], 4)] {
        let report = import(&server.url(), &file, flags).ends(1, &["4 links; 12 rows refused"]).err;
        let refused = rows.iter().zip(1..).filter(|((.., reason), _)| !reason.is_empty());
        for (message, ((.., reason), line)) in report.lines().zip(refused) {
            let is_right =
                message.starts_with(&format!("link {line}: refused")) && message.contains(reason);
            assert!(is_right, "wanted link {line} and {reason}, got: {message}");
        }
        assert_eq!(contents(&server.url()).len(), before + added);
    }
}

#[test]
fn a_dry_run_foretells_that_a_repeated_row_is_exhausted() {
    let server = Server::start();
    for (first, second, exit_code) in [(0, 1, 1), (1, 0, 0), (1, 1, 0)] {
        server.client().run("FLUSHALL");
        let file = format!("code,url,maxvisits,visits\na,{E},1,{first}\na,{E},1,{second}\n");
        for flags in [&["--dry-run"][..], &[]] {
            import(&server.url(), &file, flags).ends(exit_code, &[]);
        }
    }
}

#[test]
fn the_longest_urls_an_erased_total_and_a_link_to_a_short_url_return_from_an_export() {
    let server = Server::with(&["shorten.max-url-bytes 1048576"]);
    let mut client = server.client();
    let url = format!("{E}{}", "\"".repeat((1 << 20) - E.len()));
    client.run(cmd!("SHORTEN.ALIAS", "long", url, "FALLBACK", url));
    client.run(cmd!("SHORTEN.ALIAS", "rows", E, "TITLE", format!("```\n{E}{}\n", ",".repeat(40))));
    client.batch::<Value>([
        "SHORTEN.ALIAS total https://example.com/",
        "SHORTEN.DEL total ERASE",
        "SHORTEN.ALIAS chain https://s.example.com/long",
        "CONFIG SET shorten.base-url https://s.example.com/",
    ]);
    let before = contents(&server.url());
    for format in ["csv", "jsonl"] {
        let export = run(&server.url(), &["export", "--format", format]).ends(0, &[]).out;
        client.run("FLUSHALL");
        assert_eq!(import(&server.url(), export, &[]).err, "Imported 4 links.\n");
        assert!(contents(&server.url()) == before, "{format}");
    }
}

#[test]
fn a_rule_of_another_shortener_that_cannot_be_kept_never_costs_the_link() {
    let server = Server::with(&["shorten.deny-hosts bad.example"]);
    for (keys, said) in [
        (r#""ios":"myapp://x","android":"market://details?id=x""#, "BADURL TARGET"),
        (r#""fallback":"https://bad.example/""#, "DENIED FALLBACK"),
    ] {
        server.client().run("FLUSHALL");
        let file = format!(r#"{{"key":"a","url":"{E}","title":"Kept","clicks":7,{keys}}}"#);
        for flags in [&["--dry-run"][..], &[], &[]] {
            import(&server.url(), &file, flags).ends(0, &["1 link", said]);
        }
        let kept = (info::<String>(&server, "a", "title"), info::<u64>(&server, "a", "visits"));
        assert_eq!((&*status(&server, "a"), kept), ("disabled", ("Kept".into(), 7)), "{keys}");
    }
}
