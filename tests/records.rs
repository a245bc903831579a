//! The record of an owned link: its size, its history, damage to it, and the hashes before it.

use std::collections::HashMap;

use redis::Value;
use serde_json::json;
use shorten_core::link::RECORD_MARKER;
use shorten_core::packed::Packer;
use shorten_testkit::{Client, Cluster, Server, cmd, wait_until};

use crate::support::{E, keys, output_of, python_script, scan};

fn info(client: &mut Client, code: &str) -> HashMap<String, Value> {
    client.get(cmd!("SHORTEN.INFO", code))
}

#[test]
fn the_storage_page_is_enough_to_read_one_without_the_module() {
    let mut server = Server::start();
    let url = format!("{E}/{}", "é".repeat(100));
    server.client().batch::<Value>([
        format!(
            "SHORTEN.RESTORE all {url} DISABLED NOTBEFORE 5 NOTAFTER 4000000000 MAXVISITS 300 VISITS 2 \
             FALLBACK {E}/over TARGET country:FR {E}/fr TARGET device:ios {E}/ios TITLE Guide TAG a \
             TAG b CREATED_US 1700000000000001 CREATOR ann ID {{all}}1 SHARED"
        ),
        format!("SHORTEN.ALIAS erased {E}"),
        "SHORTEN.DEL erased ERASE".into(),
        "SAVE".into(),
    ]);
    server.restart_without_module();
    let mut script = python_script("read_record.py");
    let output = output_of(script.args([&server.port.to_string(), "link:{all}", "link:{erased}"]));
    let links = output.lines().map(|line| line.parse::<serde_json::Value>().unwrap());
    let all = json!({
        "url": url, "state": "disabled", "notbefore": 5, "notafter": 4_000_000_000_u64,
        "maxvisits": 300, "visits": 2, "fallback": format!("{E}/over"),
        "targets": [format!("country:FR {E}/fr"), format!("device:ios {E}/ios")],
        "title": "Guide", "tags": ["a", "b"], "created_us": 1_700_000_000_000_001_u64,
        "creator": "ann", "id": "{all}1", "shared": 1,
    });
    assert_eq!(Vec::from_iter(links), [all, json!({"url": "", "state": "deleted"})]);
}

#[test]
fn its_memory_follows_its_length_without_a_step_also_after_it_has_grown() {
    let server = Server::start();
    let mut client = server.client();
    let mut sizes = Vec::new();
    for length in 60..70 {
        let code = client.text(format!("SHORTEN.CREATE {length} {E}/{}", "a".repeat(length - 20)));
        let memory = cmd!("MEMORY", "USAGE", format!("link:{{{code}}}"));
        sizes.push(client.number(memory.clone()));
        client.run(format!("SHORTEN.EDIT {code} TITLE {}", "t".repeat(40)));
        assert!(client.number(memory) <= sizes.last().unwrap() + 80);
    }
    assert!(sizes.windows(2).all(|pair| pair[1] - pair[0] <= 16), "{sizes:?}");
}

#[test]
fn it_has_its_creator_and_a_time_that_rises_strictly() {
    let server = Server::start();
    let (mut client, mut ann) = (server.client(), server.user("ann", "~* +@all"));
    let starts = ["SHORTEN.ALIAS a#", "SHORTEN.CREATE #", "SHORTEN.RESTORE r#", "SHORTEN"];
    let line = |n: usize| format!("{} {E} TAG t", starts[n % 4].replace('#', &n.to_string()));
    let codes: Vec<String> = ann.batch((0..400).map(line));
    let times =
        codes.iter().map(|code| client.entry::<u64>(cmd!("SHORTEN.INFO", code), "created_us"));
    let times = Vec::from_iter(times);
    assert!(times.is_sorted_by(|earlier, later| earlier < later));
    for (code, time) in codes.iter().zip(times).take(4) {
        client.batch::<u8>([cmd!("SHORTEN.EDIT", code, "TITLE", "t"), cmd!("SHORTEN.DEL", code)]);
        let link = info(&mut client, code);
        assert_eq!(link["creator"], Value::BulkString("ann".into()));
        let shown = [&link["created_us"], &link["created"]];
        assert_eq!(shown, [time, time / 1_000_000].map(|it| Value::Int(it as i64)).each_ref());
    }
    client.run(format!("SHORTEN.ALIAS mine {E}"));
    ann.run(format!("SHORTEN.RESTORE old {E} CREATED 5"));
    assert!(["mine", "old"].iter().all(|code| !info(&mut client, code).contains_key("creator")));
}

#[test]
fn a_plain_link_stays_shared_after_a_forced_edit() {
    let server = Server::start();
    let mut client = server.client();
    let code = client.text(cmd!("SHORTEN", E));
    client.run(format!("SHORTEN.EDIT {code} TITLE x FORCE"));
    assert_eq!(info(&mut client, &code)["shared"], Value::Int(1));
    client.refuses(format!("SHORTEN.EDIT {code} URL {E}/other"), "SHARED", "FORCE");
    client.refuses(format!("SHORTEN.DEL {code}"), "SHARED", "FORCE");
    assert_eq!(client.text(cmd!("EXPAND", code)), E);
    client.run(format!("SHORTEN.ALIAS own {E}"));
    assert!(!info(&mut client, "own").contains_key("shared"));
}

#[test]
fn a_retired_link_keeps_its_tags_and_goes_at_its_expiry() {
    let server = Server::start();
    let mut client = server.client();
    let code = client.text(format!("SHORTEN.CREATE order {E}/?token=1 EX 60000 TAG c TITLE t"));
    client.run(cmd!("SHORTEN.DEL", code));
    assert_eq!(Vec::from_iter(scan(&mut client, "TAG c")), [&*code]);
    assert!(!info(&mut client, &code).contains_key("title"));
    let expiries = keys(&mut client).into_iter().map(|key| cmd!("TTL", key));
    let expiries: Vec<i64> = client.batch(Vec::from_iter(expiries));
    assert!(expiries.len() == 2 && expiries.iter().all(|&seconds| seconds > 50_000));

    client.run("FLUSHALL");
    let lines = ["MULTI", &format!("SHORTEN.ALIAS t {E} PX 50"), "SHORTEN.DEL t", "EXEC"];
    client.batch::<Value>(lines);
    wait_until("it has gone", || keys(&mut client).is_empty());
}

#[test]
fn a_damaged_record_is_closed_named_and_can_be_deleted() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E} NOTAFTER 5 FALLBACK {E}/over"));
    let record: Vec<u8> = client.get("GET link:{docs}");
    for place in 0..record.len() {
        let mut changed = record.clone();
        changed[place] ^= 0x41;
        for value in [&changed[..], &record[..place]] {
            client.run(cmd!("SET", "link:{docs}", value));
            assert_eq!(
                client.batch::<Value>(["EXPAND docs", "SHORTEN.VISIT docs"]),
                vec![Value::Nil; 2]
            );
        }
    }
    client.refuses("SHORTEN.INFO docs", "ERR", "damaged");
    client.refuses("SHORTEN.EDIT docs ENABLE", "ERR", "damaged");
    client.refuses(format!("SHORTEN.ALIAS docs {E}"), "TAKEN", "damaged");
    assert_eq!(client.number("SHORTEN.DEL docs"), 1);
    assert_eq!(client.entry::<String>("SHORTEN.INFO docs", "status"), "deleted");
}

#[test]
fn a_required_field_of_a_newer_release_closes_the_link_and_another_survives_an_edit() {
    let server = Server::start();
    let mut client = server.client();
    for (code, tag) in [("optional", b'z'), ("required", b'Z')] {
        let mut packer = Packer::new(RECORD_MARKER, 0);
        packer.field(b'U', E.as_bytes());
        packer.field(tag, b"later");
        client.run(cmd!("SET", format!("link:{{{code}}}"), packer.finish()));
    }
    assert_eq!(client.optional_text("SHORTEN.VISIT required"), None);
    assert_eq!(client.entry::<String>("SHORTEN.INFO required", "status"), "disabled");
    client.refuses("SHORTEN.EDIT required ENABLE", "ERR", "newer release");
    client.run("SHORTEN.EDIT optional TITLE t");
    assert_eq!(client.text("EXPAND optional"), E);
    assert!(client.get::<Vec<u8>>("GET link:{optional}").windows(5).any(|part| part == b"later"));
}

/// A visited link with an id, as format 2 stored it.
fn plant_old_link(client: &mut Client) {
    client.batch::<Value>([
        format!(
            "HSET link:{{old}} format 2 url {E} created 1700000000 maxvisits 9 visits 2 tags a \
             notafter 4000000000 id {{old}}1"
        ),
        "HSET link:{old}:stats visits 3 bots 1 r:a.example 3".into(),
        "PFADD link:{old}:visitors a b".into(),
    ]);
    client.batch::<u8>(
        ["", ":stats", ":visitors"].map(|it| format!("EXPIREAT link:{{old}}{it} 4100000000")),
    );
}

fn description(client: &mut Client) -> Vec<Value> {
    client.batch(["SHORTEN.INFO old", "SHORTEN.STATS old", "PEXPIRETIME link:{old}"])
}

#[test]
fn an_old_link_is_the_same_after_its_next_change_has_rewritten_it_also_on_a_replica() {
    let (primary, replica) = (Server::start(), Server::start());
    replica.follow(&primary);
    let mut client = primary.client();
    plant_old_link(&mut client);
    replica.catch_up(&primary);
    let before = description(&mut client);
    assert_eq!(description(&mut replica.client()), before);
    assert_eq!(client.text("TYPE link:{old}"), "hash", "reading has changed it");

    client.run("SHORTEN.EDIT old TAG a");
    assert_eq!(
        (client.text("TYPE link:{old}"), description(&mut client)),
        ("string".into(), before)
    );
    client.run("FLUSHALL");
    plant_old_link(&mut client);
    let urls: Vec<Option<String>> = client.batch(["SHORTEN.VISIT old VISITOR c"; 5]);
    assert_eq!(urls.iter().flatten().count(), 4);
    assert_eq!(client.entry::<u64>("SHORTEN.STATS old", "visitors"), 3);
    replica.catch_up(&primary);
    assert_eq!(description(&mut replica.client()), description(&mut client));
    assert_eq!(replica.client().text("DEBUG DIGEST"), client.text("DEBUG DIGEST"));
}

#[test]
fn an_old_link_can_be_rewritten_on_either_side_of_a_slot_migration() {
    let cluster = Cluster::start(2);
    let slot = cluster.slot("old");
    for rewrites_first in [true, false] {
        let from = cluster.owner(slot);
        let (mut source, mut target) =
            (cluster.nodes[from].client(), cluster.nodes[1 - from].client());
        source.run("FLUSHALL");
        plant_old_link(&mut source);
        let before = description(&mut source);
        cluster.begin_migration(slot, from, 1 - from);
        if rewrites_first {
            source.run("SHORTEN.EDIT old TAG a");
        }
        cluster.move_key("link:{old}", from, 1 - from);
        target.batch::<Value>(["ASKING", "SHORTEN.EDIT old TAG a"]);
        target.run("ASKING");
        target.refuses("SHORTEN.VISIT old", "TRYAGAIN", "");
        cluster.finish_migration(slot, from, 1 - from);
        cluster.wait_until_agreed();
        // MIGRATE can move an expiry by a millisecond.
        let without_expiry = |mut replies: Vec<Value>| {
            let mut link: HashMap<String, Value> =
                redis::from_redis_value(replies.remove(0)).unwrap();
            (
                link.remove("expires_ms").and(link.remove("expires")).is_some(),
                link,
                replies.remove(0),
            )
        };
        assert_eq!(without_expiry(description(&mut target)), without_expiry(before));
    }
}
