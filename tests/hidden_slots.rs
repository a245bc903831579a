//! A cluster node's scan skips a slot that the node does not serve for a moment.

use std::collections::BTreeSet;

use shorten_testkit::{Client, Cluster, cmd, wait_until};

use crate::support::{Crowd, start_rebuild};

/// Each command lets the server run about one slice of the rebuild.
fn let_the_scan_enter_the_slot(client: &mut Client) {
    start_rebuild(client);
    wait_until("the rebuild runs", || client.info("shorten", "shorten_bloom_state") == "building");
    (0..60).for_each(|_| client.run("PING"));
}

fn let_the_scan_end(client: &mut Client) {
    wait_until("the rebuild ends", || client.info("shorten", "shorten_bloom_state") == "ready");
}

#[test]
fn a_slot_that_is_given_up_and_taken_back_during_a_rebuild_keeps_its_links() {
    let cluster = Cluster::with(1, &["cluster-require-full-coverage no"]);
    let (mut client, slot) = (cluster.nodes[0].client(), cluster.slot("t"));
    let crowd = Crowd::plant(&mut client, "t", 300_000);
    client.wait_for_background_work();

    let_the_scan_enter_the_slot(&mut client);
    client.run(cmd!("CLUSTER", "DELSLOTSRANGE", slot, slot));
    let_the_scan_end(&mut client);
    client.run(cmd!("CLUSTER", "ADDSLOTSRANGE", slot, slot));
    assert_eq!(crowd.hidden(&mut client, None), 0);
    client.wait_for_background_work();
    assert_eq!(crowd.hidden(&mut client, None), 0);
}

#[test]
fn an_import_that_is_stopped_and_resumed_during_a_rebuild_keeps_its_links() {
    let cluster = Cluster::start(2);
    let slot = cluster.slot("t");
    let (from, to) = (cluster.owner(slot), 1 - cluster.owner(slot));
    let (mut source, mut target) = (cluster.nodes[from].client(), cluster.nodes[to].client());
    let crowd = Crowd::plant(&mut source, "t", 100_000);
    cluster.begin_migration(slot, from, to);
    let keys: Vec<String> = source.get(cmd!("CLUSTER", "GETKEYSINSLOT", slot, 100_000));
    for keys in keys.chunks(5000) {
        let port = cluster.nodes[to].port;
        source.run(cmd!("MIGRATE", "127.0.0.1", port, "", 0, 60_000, "KEYS", keys));
    }
    target.wait_for_background_work();

    let_the_scan_enter_the_slot(&mut target);
    target.run(cmd!("CLUSTER", "SETSLOT", slot, "STABLE"));
    let_the_scan_end(&mut target);
    target.run(cmd!("CLUSTER", "SETSLOT", slot, "IMPORTING", cluster.id(from)));
    assert_eq!(crowd.hidden(&mut target, Some("ASKING")), 0);
    cluster.finish_migration(slot, from, to);
    assert_eq!(crowd.hidden(&mut target, None), 0);
}

#[test]
fn an_undisturbed_rebuild_answers_for_nearly_every_slot() {
    let cluster = Cluster::start(1);
    let mut client = cluster.nodes[0].client();
    client.batch::<()>((0..100_000).map(|n| format!("SET link:{{{n}}} https://example.com/")));
    start_rebuild(&mut client);
    client.wait_for_background_work();
    let before = client.stat("bloom_rejections");
    let answers = client.batch::<Option<String>>((0..5000).map(|n| format!("EXPAND absent{n}")));
    assert_eq!(BTreeSet::from_iter(answers), BTreeSet::from([None]));
    let rejections = client.stat("bloom_rejections") - before;
    assert!(rejections > 4000, "{rejections}");
}
