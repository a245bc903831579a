//! That the commands behave like the server's own.

use std::collections::HashMap;

use redis::Value;
use shorten_testkit::{Client, Server, cmd};

use crate::index_support::ask;
use crate::support::{E, keys, writes};

/// Those that work on links.
fn commands(client: &mut Client) -> Vec<String> {
    let mut names: Vec<String> = client.get("COMMAND LIST FILTERBY MODULE shorten");
    names.retain(|name| name != "shorten.acl-probe" && !name.starts_with("shorten.policy"));
    names
}

pub struct Described {
    arity: i64,
    flags: Vec<String>,
    key_range: [i64; 3],
    pub categories: Vec<String>,
    key_specs: usize,
}

pub fn describe(client: &mut Client, name: &str) -> Described {
    type Row = (String, i64, Vec<String>, i64, i64, i64, Vec<String>, Value, Vec<Value>, Value);
    let [row]: [Value; 1] = client.get(cmd!("COMMAND", "INFO", name));
    let (_, arity, flags, first, last, step, categories, _, specs, _): Row =
        redis::from_redis_value(row).unwrap();
    Described { arity, flags, key_range: [first, last, step], categories, key_specs: specs.len() }
}

#[test]
fn arity_flags_keys_and_categories_are_true() {
    let server = Server::start();
    let mut client = server.client();
    let table = [
        ("shorten", -2, "write denyoom module fast", true),
        ("expand", -2, "readonly module fast", true),
        ("shorten.lookup", -2, "readonly module fast", true),
        ("shorten.create", -3, "write denyoom module fast", true),
        ("shorten.alias", -3, "write denyoom module fast", true),
        ("shorten.restore", -3, "write denyoom module", true),
        ("shorten.find", -2, "readonly module fast", true),
        ("shorten.edit", -2, "write denyoom module fast", true),
        ("shorten.del", -2, "write module fast", true),
        ("shorten.visit", -2, "write denyoom module fast", true),
        ("shorten.redirect", -2, "write module fast", true),
        ("shorten.redirect_ro", -2, "readonly module fast", true),
        ("shorten.info", -2, "readonly module fast", true),
        ("shorten.stats", -2, "readonly module", true),
        ("shorten.scan", -2, "readonly module movablekeys", false),
        ("shorten.list", -1, "readonly module movablekeys", false),
        ("shorten.totals", -1, "readonly module movablekeys", false),
        ("shorten.sumstats", -1, "readonly module movablekeys", false),
        ("shorten.tags", -1, "readonly module movablekeys", false),
        ("shorten.namespaces", -1, "readonly module movablekeys", false),
        ("shorten.lease", -2, "write denyoom module fast movablekeys", false),
    ];
    assert_eq!(commands(&mut client).len(), table.len());
    for (name, arity, flags, is_keyed) in table {
        let described = describe(&mut client, name);
        assert_eq!((described.arity, described.flags.join(" ")), (arity, flags.into()), "{name}");
        assert_eq!((described.key_range, described.key_specs), ([is_keyed.into(); 3], 1), "{name}");
        if server.is_at_least(7, 2) {
            let category = if flags.contains("write") { "@write" } else { "@read" };
            assert!(described.categories.contains(&category.into()), "{name}");
        }
        if arity < -1 {
            client.refuses(name, "ERR", "wrong number of arguments");
        }
    }
}

#[test]
fn the_policy_is_for_administrators_and_takes_no_key() {
    let server = Server::start();
    let mut client = server.client();
    for (name, arity, is_write) in [
        ("get", -2, false),
        ("dump", -2, false),
        ("add", -4, true),
        ("remove", -4, true),
        ("set", -4, true),
        ("restore", -3, true),
    ] {
        let described = describe(&mut client, &format!("shorten.policy|{name}"));
        let has = |flag: &str| described.flags.contains(&flag.into());
        assert_eq!((described.arity, described.key_specs), (arity, 0), "{name}");
        assert_eq!([has("admin"), has("write"), has("denyoom")], [true, is_write, false], "{name}");
        assert_eq!(described.categories.contains(&"@admin".into()), server.is_at_least(7, 2));
    }
}

#[test]
fn every_writing_command_is_among_the_specimens() {
    let server = Server::start();
    let mut client = server.client();
    for name in commands(&mut client) {
        let is_used =
            writes().iter().any(|line| line.to_lowercase().starts_with(&format!("{name} ")));
        assert_eq!(is_used, describe(&mut client, &name).flags.contains(&"write".into()), "{name}");
    }
}

#[test]
fn command_docs_name_every_option() {
    let server = Server::start();
    let mut client = server.client();
    for name in commands(&mut client) {
        let docs: HashMap<String, HashMap<String, Value>> =
            client.get(cmd!("COMMAND", "DOCS", name));
        assert!(
            ["summary", "complexity", "since"].iter().all(|field| docs[&name].contains_key(*field))
        );
        let arguments = format!("{:?}", docs[&name]["arguments"]);
        let second = if describe(&mut client, &name).arity == -3 { E } else { "" };
        let complaint = client.error(format!("{name} a {second} NONSENSE"));
        let options = complaint.split_once("the options are ").expect(&complaint).1;
        assert!(
            options.split(", ").all(|token| arguments.contains(&format!("\"{token}\""))),
            "{name}"
        );
    }
}

#[test]
fn maps_are_maps_in_resp3_and_flat_in_resp2() {
    let server = Server::start();
    let (mut old, mut new) = (server.client(), server.resp3_client());
    new.run(format!("SHORTEN.ALIAS docs {E} TAG a"));
    // Each with the way to a map in its reply.
    for (command, path) in [
        ("SHORTEN.INFO docs", &[][..]),
        ("SHORTEN.STATS docs", &[]),
        ("SHORTEN.TOTALS", &[]),
        ("SHORTEN.SUMSTATS", &[1]),
        ("SHORTEN.LIST", &[1, 0]),
        ("SHORTEN.TAGS", &[1, 0]),
    ] {
        let [Value::Map(pairs), Value::Array(flat)] = [&mut new, &mut old].map(|client| {
            let inner = |reply: Value, &at: &usize| reply.as_sequence().unwrap()[at].clone();
            path.iter().fold(ask(client, command), inner)
        }) else {
            panic!("{command}")
        };
        assert_eq!(flat.len(), 2 * pairs.len());
    }
    for client in [&mut old, &mut new] {
        assert_eq!(client.get::<Value>("EXPAND docs"), Value::BulkString(E.into()));
        let names: (Value, Vec<String>) = ask(client, "SHORTEN.NAMESPACES");
        assert_eq!(names, (Value::Nil, vec![String::new()]));
        for name in ["EXPAND", "SHORTEN.VISIT", "SHORTEN.INFO", "SHORTEN.STATS"] {
            assert_eq!(client.get::<Value>(cmd!(name, "missing")), Value::Nil);
        }
    }
}

#[test]
fn commands_work_in_transactions_scripts_and_any_database() {
    let server = Server::start();
    let mut client = server.client();
    client.run("SELECT 5");
    for line in
        ["MULTI", &format!("SHORTEN {E}/p"), "EXPAND TlvtlK8", "SHORTEN.VISIT TlvtlK8 VISITOR a"]
    {
        client.run(line);
    }
    assert_eq!(
        client.get::<Vec<String>>("EXEC"),
        ["TlvtlK8".into(), format!("{E}/p"), format!("{E}/p")]
    );
    let script = "for n = 1, 50 do redis.call('SHORTEN', ARGV[1], 'NS', 'a') end \
                  return redis.call('SHORTEN.VISIT', redis.call('SHORTEN', ARGV[1]))";
    assert_eq!(client.text(cmd!("EVAL", script, 0, E)), E);

    client.run("SELECT 0");
    assert_eq!((client.optional_text("EXPAND TlvtlK8"), keys(&mut client).len()), (None, 0));
}

#[test]
fn changes_emit_keyspace_events() {
    let server = Server::with(&["notify-keyspace-events KA"]);
    let (mut client, mut listener) = (server.client(), server.client());
    let mut channel = listener.connection.as_pubsub();
    channel.psubscribe("__keyspace@0__:link:{*}").unwrap();
    let steps = [
        (format!("SHORTEN {E}/p"), "set shorten.create"),
        (format!("SHORTEN {E}/p"), ""),
        (format!("SHORTEN.ALIAS docs {E} EX 100"), "set expire shorten.create"),
        (format!("SHORTEN.ALIAS docs {E} EX 100"), ""),
        ("SHORTEN.VISIT docs".into(), "shorten.visit"),
        ("SHORTEN.VISIT docs BOT".into(), "shorten.bot"),
        ("SHORTEN.EDIT docs DISABLE CLEAR EX".into(), "set persist shorten.edit"),
        ("SHORTEN.DEL docs".into(), "set shorten.del"),
        ("SHORTEN.DEL docs PURGE".into(), "del shorten.del"),
    ];
    for (line, expected) in steps {
        client.run(line.as_str());
        client.run("PUBLISH __keyspace@0__:link:{} end");
        let events = std::iter::repeat_with(|| {
            channel.get_message().unwrap().get_payload::<String>().unwrap()
        });
        assert_eq!(
            events.take_while(|event| event != "end").collect::<Vec<_>>().join(" "),
            expected,
            "{line}"
        );
    }
}

#[test]
fn only_a_change_counts_toward_a_snapshot() {
    let server = Server::start();
    let mut client = server.client();
    for _ in 0..2 {
        client.run(format!("SHORTEN {E}"));
        assert_eq!(client.info("persistence", "rdb_changes_since_last_save"), "1");
    }
}

#[test]
fn watch_is_tripped_by_a_change_and_not_by_a_repeat() {
    let server = Server::start();
    let (mut watcher, mut other) = (server.client(), server.client());
    let shorten = format!("SHORTEN {E}/p");
    for (line, trips) in [
        (shorten.as_str(), true),
        (&shorten, false),
        (&format!("SHORTEN.ALIAS TlvtlK8 {E}/p"), false),
        ("SHORTEN.VISIT TlvtlK8", false),
        ("SHORTEN.EDIT TlvtlK8 FORCE DISABLE", true),
        (&shorten, false),
    ] {
        watcher.run("WATCH link:{TlvtlK8}");
        other.run(line);
        watcher.run("MULTI");
        assert_eq!(watcher.get::<Value>("EXEC") == Value::Nil, trips, "{line}");
    }
}

#[test]
fn a_cached_expand_is_invalidated() {
    let server = Server::start();
    let (mut cacher, mut writer) = (server.resp3_client(), server.client());
    let (sender, pushes) = std::sync::mpsc::channel();
    cacher.connection.set_push_sender(sender);
    cacher.run("CLIENT TRACKING ON");
    for change in [
        format!("SHORTEN {E}/p"),
        format!("SHORTEN.EDIT TlvtlK8 FORCE URL {E}"),
        "SHORTEN.DEL TlvtlK8 FORCE".into(),
    ] {
        cacher.run("EXPAND TlvtlK8 NS acme");
        writer.run(format!("{change} NS acme"));
        cacher.run("PING");
        let invalidated: Vec<_> = pushes.try_iter().flat_map(|push| push.data).collect();
        assert_eq!(
            invalidated,
            [Value::Array(vec![Value::BulkString("link:acme:{TlvtlK8}".into())])],
            "{change}"
        );
    }
}
