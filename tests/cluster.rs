//! A cluster at rest, with stock clients.

use std::collections::HashSet;

use redis::Value;
use shorten_testkit::{Cluster, IntoCommand, Server, cmd};

use crate::support::{E, STRATEGIES, keys, output_of, python_script, redis_cli, scan, url, writes};

fn redirects(cluster: &Cluster) -> Vec<String> {
    cluster
        .nodes
        .iter()
        .map(|node| node.client().info("errorstats", "errorstat_MOVED"))
        .filter(|count| !count.is_empty())
        .collect()
}

/// A key that was filed under another slot than its own cannot be found by its name.
fn assert_every_key_is_in_its_slot(cluster: &Cluster) {
    for node in &cluster.nodes {
        let mut client = node.client();
        let found: Vec<bool> =
            keys(&mut client).iter().map(|key| client.get(cmd!("EXISTS", key))).collect();
        assert!(found.iter().all(|&found| found));
    }
}

fn sample_urls() -> Vec<String> {
    let tagged = ["t/{id}/x", "{}/a", "{a}{b}", "a}b{c", "{{a}}"].map(|path| format!("{E}/{path}"));
    (0..200).map(url).chain(tagged).collect()
}

#[test]
fn stock_clients_reach_the_right_node_at_once_and_get_the_standalone_code() {
    let (cluster, standalone) = (Cluster::start(3), Server::start());
    let urls = sample_urls();
    let codes: Vec<String> = standalone.client().batch(urls.iter().map(|url| cmd!("SHORTEN", url)));

    let mut connection = cluster.connect();
    for (url, code) in urls.iter().zip(&codes) {
        assert_eq!(&cmd!("SHORTEN", url).query::<String>(&mut connection).unwrap(), code);
        assert_eq!(&cmd!("EXPAND", code).query::<String>(&mut connection).unwrap(), url);
    }
    let from_python = output_of(
        python_script("cluster_client.py").arg(cluster.nodes[0].port.to_string()).args(&urls),
    );
    assert_eq!(from_python.lines().collect::<Vec<_>>(), codes);
    assert_eq!(redirects(&cluster), [""; 0]);

    // redis-cli keeps no slot map: it asks any node, and follows at most one redirect.
    let cli = |words: [&str; 2]| {
        output_of(redis_cli().args(["-c", "-p", &cluster.nodes[0].port.to_string()]).args(words))
    };
    for (url, code) in urls.iter().zip(&codes).skip(190) {
        assert_eq!(
            (cli(["SHORTEN", url]).trim(), cli(["EXPAND", code]).trim()),
            (code.as_str(), url.as_str())
        );
    }
    assert_eq!(redirects(&cluster).len(), 1);
}

#[test]
fn every_command_and_strategy_stays_in_its_slot() {
    let cluster = Cluster::start(3);
    let mut connection = cluster.connect();
    let mut ask = |line: String| line.into_command().query::<Value>(&mut connection).unwrap();
    for line in writes().into_iter().filter(|line| !line.starts_with("SHORTEN.LEASE")) {
        ask(line);
    }
    let mut codes = HashSet::new();
    for strategy in STRATEGIES {
        for (n, options) in
            (0..20).zip(["", "DEDUPE", "FRESH", "MAXVISITS 9", "NS acme"].iter().cycle())
        {
            let target = url(format!("{}/{strategy}/{n}", if n % 2 == 0 { "{tag}" } else { "" }));
            let code: String = redis::from_redis_value(ask(format!(
                "SHORTEN {target} USING {strategy} {options}"
            )))
            .unwrap();
            let namespace = if options.starts_with("NS") { options } else { "" };
            assert_eq!(cluster.slot(&code), cluster.slot(&target));
            assert_eq!(
                ask(format!("SHORTEN.VISIT {code} VISITOR ann {namespace}")),
                Value::BulkString(target.clone().into())
            );
            if *options == "DEDUPE" {
                assert_eq!(
                    ask(format!("SHORTEN.LOOKUP {target} USING {strategy}")),
                    Value::BulkString(code.clone().into())
                );
            }
            assert!(codes.insert((code, namespace)));
        }
    }
    assert_eq!(redirects(&cluster), [""; 0]);
    assert_every_key_is_in_its_slot(&cluster);

    let listed = cluster.nodes.iter().map(|node| scan(&mut node.client(), "COUNT 1000 NS acme"));
    assert_eq!(listed.flatten().count(), 7 * 4);
    cluster.nodes[0].client().refuses("SHORTEN.LEASE 5", "ERR", "cluster");
}

#[test]
fn rehashes_transactions_and_scripts_stay_in_their_slot() {
    // One node serves every slot, so nothing but the module keeps a key in the right one.
    let cluster = Cluster::start(1);
    let mut client = cluster.nodes[0].client();
    let blocked = crate::support::block_candidates(&mut client, &format!("SHORTEN {E}"), 34);
    assert!(blocked.iter().all(|code| cluster.slot(code) == cluster.slot(E)));

    client.batch::<Value>([
        "MULTI",
        &format!("SHORTEN {E}/{{t}}/a"),
        &format!("SHORTEN {E}/{{t}}/b USING counter DEDUPE"),
        "SHORTEN.SCAN 0",
    ]);
    let replies = client
        .connection
        .send_packed_command(&cmd!("EXEC").get_packed_command())
        .and_then(|()| client.connection.recv_response());
    let Ok(Value::Array(replies)) = replies else { panic!("{replies:?}") };
    assert!(
        matches!(replies[..], [Value::BulkString(_), Value::BulkString(_), Value::ServerError(_)]),
        "{replies:?}"
    );

    client.batch::<Value>([
        "MULTI",
        &format!("SHORTEN {}", url(1)),
        &format!("SHORTEN {}", url(2)),
    ]);
    assert!(client.error("EXEC").starts_with("CROSSSLOT"));

    let script = "return redis.call('SHORTEN.VISIT', redis.call('SHORTEN', ARGV[1], 'USING', 'segment'), 'VISITOR', 'a')";
    assert_eq!(client.text(cmd!("EVAL", script, 1, url(3), url(3))), url(3));
    assert_eq!(client.text(cmd!("EVAL", script, 0, url(4))), url(4));
    client.refuses(format!("SHORTEN link:{{elsewhere}} {}", url(5)), "ERR", "must be the URL");
    assert_every_key_is_in_its_slot(&cluster);
}

#[test]
fn what_a_client_would_misroute_gets_an_error_not_a_redirect() {
    let cluster = Cluster::start(3);
    let mut connection = cluster.connect();
    for (command, cause) in [
        (cmd!("SHORTEN", format!(" {E}/p\n")), "trim the whitespace"),
        (cmd!("SHORTEN", format!("{E}/{}", "a".repeat(40_000))), "too long"),
        (cmd!("SHORTEN", E, "LENGTH", 99), "LENGTH"),
        (cmd!("SHORTEN", "example.com"), "scheme is missing"),
        (cmd!("EXPAND", "https://s.example.com/abc"), "bare code"),
        (cmd!("EXPAND", "https://s.example.com/{a}/abc"), "bare code"),
        (cmd!("SHORTEN.ALIAS", "a{b}c", E), "letters"),
    ] {
        let error = command.query::<Value>(&mut connection).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    for code in ["", "a}b", "{a}", "a b"] {
        assert_eq!(cmd!("EXPAND", code).query::<Value>(&mut connection), Ok(Value::Nil));
    }
    assert_eq!(redirects(&cluster), [""; 0]);
}

#[test]
fn standalone_data_moves_into_a_cluster_with_redis_cli() {
    let (standalone, cluster) = (Server::start(), Cluster::start(3));
    let mut client = standalone.client();
    client.batch::<Value>(writes());
    let codes = scan(&mut client, "COUNT 1000");
    let [to, from] =
        [cluster.nodes[0].port, standalone.port].map(|port| format!("127.0.0.1:{port}"));
    output_of(redis_cli().args([
        "--cluster",
        "import",
        &to,
        "--cluster-from",
        &from,
        "--cluster-copy",
    ]));

    let mut connection = cluster.connect();
    for code in &codes {
        for name in ["EXPAND", "SHORTEN.STATS"] {
            assert_eq!(
                cmd!(name, code).query(&mut connection),
                Ok(client.get::<Value>(cmd!(name, code)))
            );
        }
    }
    let again = cmd!("SHORTEN", format!("{E}/murmur"));
    assert_eq!(again.query(&mut connection), Ok(client.text(again.clone())));
    // Its old code is in another slot than its URL, so this URL gets a second one.
    let old = client.text(format!("SHORTEN.LOOKUP {E}/deduped USING counter"));
    let new: String = cmd!("SHORTEN", format!("{E}/deduped"), "USING", "counter", "DEDUPE")
        .query(&mut connection)
        .unwrap();
    assert!(!codes.contains(&new));
    assert_eq!(cmd!("SHORTEN.DEL", old, "FORCE").query(&mut connection), Ok(1));
    assert_eq!(redirects(&cluster), [""; 0]);
    assert_every_key_is_in_its_slot(&cluster);
}
