//! The strategy table: known answers, options, and strategies side by side.

use std::collections::{HashMap, HashSet};

use shorten_testkit::{Cluster, Server, cmd};

use crate::support::{
    E, ID_STRATEGIES, STRATEGIES, block_candidates, keys, output_of, python_script, url,
};

#[test]
fn known_answers_hold() {
    let server = Server::start();
    let mut client = server.client();
    let limiter = "https://github.com/wangzheng0822/ratelimiter4j";
    for (arguments, code) in [
        (format!("{limiter} USING murmur32 ENCODING decimal"), "181338494"),
        (format!("{limiter} USING murmur32 ENCODING hex"), "acf017e"),
        (format!("{limiter} USING murmur32 ENCODING base32"), "5cy0by"),
        (format!("{limiter} using MURMUR32 encoding Base62"), "cgSqq"),
        ("https://www.xdull.cn/tinyurl.html USING polynomial".into(), "opaqE"),
        ("https://www.xdull.cn/Tinyurl.html USING polynomial".into(), "fxMk9"),
    ] {
        assert_eq!(client.text(format!("SHORTEN {arguments}")), code);
        assert_eq!(client.text(format!("SHORTEN.LOOKUP {arguments}")), code);
    }
}

/// These never change: stored links depend on them.
#[test]
fn the_frozen_murmur_vectors_hold_here_and_in_another_language() {
    let manual = include_str!("../docs/storage.md");
    let rows = manual.lines().filter(|line| line.starts_with("| `https://"));
    let mut checked = 0;
    for row in rows {
        let cells: Vec<&str> = row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        let [_, url, encoding, seed, length, attempt, code, _] = cells[..] else { panic!("{row}") };
        let server = Server::with(&[&format!("shorten.seed {seed}")]);
        let command = format!("SHORTEN {url} LENGTH {length} ENCODING {encoding}");
        let codes =
            block_candidates(&mut server.client(), &command, attempt.parse::<usize>().unwrap() + 1);
        assert_eq!(codes.last().unwrap(), code);
        assert_eq!(
            output_of(python_script("derive.py").args([url, encoding, seed, length, attempt]))
                .trim(),
            code
        );
        checked += 1;
    }
    assert_eq!(checked, 13);
}

#[test]
fn base32_codes_have_no_lookalike_digit_on_any_strategy_or_server() {
    let (standalone, cluster) = (Server::with(&["shorten.length 11"]), Cluster::start(1));
    for (mut client, tail) in [(standalone.client(), 0), (cluster.nodes[0].client(), 4)] {
        for n in 0..20 {
            let lines = STRATEGIES.map(|name| (format!("SHORTEN {} USING {name}", url(n)), None));
            for (line, length) in lines.into_iter().chain([
                (format!("SHORTEN {}", url(n)), Some(8)),
                (format!("SHORTEN {} FRESH LENGTH 5", url(n)), Some(5)),
                (format!("SHORTEN {} MAXVISITS 1 USING counter", url(n)), Some(15 + tail)),
                (format!("SHORTEN.CREATE {n} {}", url(n)), Some(12)),
                (format!("SHORTEN.CREATE limited-{n} {} MAXVISITS 1", url(n)), Some(19)),
            ]) {
                let code = client.text(format!("{line} ENCODING base32"));
                assert!(
                    code.chars().all(|digit| "0123456789abcdefghjkmnpqrstvwxyz".contains(digit)),
                    "{line}: {code}"
                );
                assert!(length.is_none_or(|length| code.len() == length), "{line}: {code}");
                assert!(
                    tail == 0
                        || cluster.slot(&code) == cluster.slot(line.split(' ').nth(1).unwrap())
                );
                assert_eq!(client.text(cmd!("SHORTEN.VISIT", code)), url(n));
            }
        }
    }
}

#[test]
fn options_that_make_no_sense_together_are_refused_by_name() {
    let server = Server::start();
    let mut client = server.client();
    for (options, cause) in [
        ("USING md5", "murmur, murmur32, polynomial"),
        ("USING counter ENCODING base64", "base62, base32, hex or decimal"),
        ("USING counter LENGTH 8", "LENGTH cannot be combined with USING counter"),
        ("USING polynomial LENGTH 8", "LENGTH cannot be combined with USING polynomial"),
        ("ENCODING hex", "ENCODING hex cannot be combined with USING murmur"),
        (
            "USING counter ENCODING hex MAXVISITS 1",
            "ENCODING hex cannot be combined with MAXVISITS",
        ),
        ("DEDUPE FRESH", "DEDUPE cannot be combined with FRESH"),
        ("USING counter DEDUPE TITLE x", "DEDUPE cannot be combined with TITLE"),
        ("EX 5 PXAT 5", "EX cannot be combined with PXAT"),
        ("LENGTH 7 LENGTH 8", "LENGTH is given twice"),
        ("USING", "USING needs a value"),
    ] {
        client.refuses(format!("SHORTEN {E} {options}"), "ERR", cause);
    }
    assert_eq!(client.number("DBSIZE"), 0);
}

#[test]
fn strategies_and_aliases_share_a_namespace_without_overwriting() {
    // So small a modulus puts polynomial codes right among the counter's.
    let server = Server::with(&[
        "shorten.polynomial-modulus 3001",
        "shorten.segment-size 7",
        "shorten.stride 3",
    ]);
    let mut client = server.client();
    let (mut links, mut random) = (HashMap::new(), fastrand::Rng::with_seed(5));
    for n in 0..2500 {
        let strategy = random.choice(STRATEGIES).unwrap();
        let encoding = if strategy == "murmur" {
            "base62"
        } else {
            random.choice(["base62", "hex", "decimal"]).unwrap()
        };
        let code = match random.u8(..8) {
            0 => client.try_query(cmd!("SHORTEN.ALIAS", random.u32(..3000), url(n))).ok(),
            1 => Some(client.text(cmd!(
                "SHORTEN",
                url(n),
                "USING",
                strategy,
                "ENCODING",
                encoding,
                "FRESH"
            ))),
            _ => {
                Some(client.text(cmd!("SHORTEN", url(n), "USING", strategy, "ENCODING", encoding)))
            }
        };
        assert!(code.is_none_or(|code: String| links.insert(code, url(n)).is_none()));
    }
    assert!(client.stat("collisions") > 50);
    let answers: Vec<String> = client.batch(links.keys().map(|code| cmd!("EXPAND", code)));
    assert!(answers.iter().eq(links.values()));
}

#[test]
fn polynomial_probing_wraps_and_a_full_table_is_an_error() {
    let server = Server::with(&["shorten.polynomial-modulus 101"]);
    let mut client = server.client();
    let shorten = |n| cmd!("SHORTEN", url(n), "USING", "polynomial", "ENCODING", "decimal");
    let numbers: Vec<u32> = client.batch((0..101).map(shorten));
    assert_eq!(numbers.iter().copied().collect::<HashSet<_>>(), (0..101).collect());
    assert_eq!(client.batch::<u32>((0..101).map(shorten)), numbers);
    client.refuses(shorten(101), "ERR", "is full");
    client.refuses(shorten(101).arg("FRESH").clone(), "ERR", "is full");
}

#[test]
fn polynomial_probing_stays_short_on_sequential_urls_and_a_crowded_table() {
    for (modulus, most_probes_per_link) in [(1_000_000_007, 0.01), (25_013, 5.0)] {
        let server = Server::with(&[&format!("shorten.polynomial-modulus {modulus}")]);
        let mut client = server.client();
        client.batch::<String>((0..20_000).map(|n| cmd!("SHORTEN", url(n), "USING", "polynomial")));
        let probes = client.stat("collisions") as f64 / 20_000.0;
        assert!(probes < most_probes_per_link, "{probes} probes with modulus {modulus}");
    }
}

#[test]
fn ids_repeat_for_a_url_only_with_dedupe() {
    let server = Server::start();
    let mut client = server.client();
    for strategy in ID_STRATEGIES {
        let [plain, deduped, lookup] = ["SHORTEN URL", "SHORTEN URL DEDUPE", "SHORTEN.LOOKUP URL"]
            .map(|line| format!("{} USING {strategy}", line.replace("URL", E)));
        assert_ne!(client.text(plain.as_str()), client.text(plain.as_str()));
        assert_eq!(client.optional_text(lookup.as_str()), None);
        let code = client.text(deduped.as_str());
        assert_eq!(client.batch::<String>([deduped.as_str(), &lookup]), [code.as_str(); 2]);
        assert_ne!(client.text(format!("{deduped} ENCODING hex")), code);
    }
}

#[test]
fn dedupe_never_returns_a_code_that_has_changed() {
    let server = Server::start();
    let mut client = server.client();
    let (shorten, lookup) =
        (format!("SHORTEN {E} USING counter DEDUPE"), format!("SHORTEN.LOOKUP {E} USING counter"));
    for (change, leaves_no_entry) in [
        (format!("SHORTEN.EDIT CODE FORCE URL {E}/other"), true),
        ("SHORTEN.EDIT CODE FORCE TITLE mine".into(), true),
        ("SHORTEN.DEL CODE FORCE".into(), true),
        ("SHORTEN.DEL CODE PURGE FORCE".into(), true),
        ("PEXPIREAT link:{CODE} 1".into(), false),
        (format!("SET link:{{CODE}} {E}/other"), false),
    ] {
        let code = client.text(shorten.as_str());
        client.run(change.replace("CODE", &code));
        assert_eq!(
            keys(&mut client).iter().all(|key| !key.contains(":url:")),
            leaves_no_entry,
            "{change}"
        );
        assert_eq!(client.optional_text(lookup.as_str()), None, "{change}");
        assert_ne!(client.text(shorten.as_str()), code, "{change}");
    }
}
