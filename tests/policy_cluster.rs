//! The policy in a cluster, whose slots come and go.

use redis::Value;
use shorten_core::key::slot;
use shorten_testkit::{Client, Cluster, cmd, skip, wait_until};

use crate::support::{E, Takedown, output_of, policy_keys, redis_cli, wait_for_policy_state};

/// The takedown on both primaries. Returns the one that has the link too.
fn start(settings: &[&'static str]) -> (Cluster, usize) {
    let cluster = Cluster::with(2, settings);
    let owner = cluster.owner(cluster.slot("phish"));
    cluster.nodes[owner].client().run(Takedown::LINK);
    cluster.nodes.iter().for_each(|node| Takedown::apply(&mut node.client()));
    (cluster, owner)
}

fn policy_slots(client: &mut Client) -> Vec<u16> {
    policy_keys(client).iter().map(|key| slot::of(key.as_bytes())).collect()
}

fn assert_survives_a_restart(cluster: &mut Cluster, node: usize) {
    cluster.nodes[node].client().run("SAVE");
    cluster.nodes[node].restart();
    cluster.wait_until_agreed();
    Takedown::assert_holds(&mut cluster.nodes[node].client());
}

#[test]
fn each_primary_stores_it_and_its_replica_follows_it_from_slot_to_slot() {
    for bloom in ["shorten.bloom yes", "shorten.bloom no"] {
        let (mut cluster, owner) = start(&[bloom]);
        let replica = cluster.add_replica(owner);
        let (mut client, mut reader) =
            (cluster.nodes[owner].client(), cluster.nodes[replica].client());
        reader.run("READONLY");
        Takedown::assert_holds(&mut reader);

        client.batch::<Value>(["FLUSHALL", Takedown::LINK, "SHORTEN.VISIT phish"]);
        assert_eq!(policy_slots(&mut client), [cluster.slot("phish")]);
        client.run("SHORTEN.POLICY REMOVE deny-hosts bad.example");
        cluster.nodes[replica].catch_up(&cluster.nodes[owner]);
        wait_until("it has followed", || reader.optional_text("EXPAND phish").is_some());

        Takedown::apply(&mut client);
        cluster.nodes[replica].catch_up(&cluster.nodes[owner]);
        reader.run("CLUSTER FAILOVER");
        wait_until("it has taken over", || reader.info("replication", "role") == "master");
        Takedown::assert_holds(&mut reader);
        cluster.nodes[owner].catch_up(&cluster.nodes[replica]);
        cluster.nodes[owner].kill();
        cluster.nodes.remove(owner);
        let last = cluster.nodes.last_mut().unwrap();
        last.client().run("SAVE");
        last.restart();
        assert_eq!(last.client().stat("policy_version"), 6);
    }
}

#[test]
fn it_is_never_written_into_a_slot_that_is_moving() {
    let (mut cluster, from) = start(&[]);
    let to = 1 - from;
    let (mut source, mut target) = (cluster.nodes[from].client(), cluster.nodes[to].client());
    let key = policy_keys(&mut source).remove(0);
    let moving = slot::of(key.as_bytes());
    let code = String::from_utf8(slot::tag(moving).to_vec()).unwrap();
    source.run(cmd!("SHORTEN.ALIAS", code, E));

    cluster.begin_migration(moving, from, to);
    cluster.move_key(&key, from, to);
    wait_for_policy_state(&mut source, "unsaved");
    source.run(cmd!("SHORTEN.EDIT", code, "TITLE", "moving"));
    assert_eq!(policy_keys(&mut source).len(), 0);
    source.run("SHORTEN.POLICY ADD deny-hosts worse.example");
    assert_eq!(policy_slots(&mut source), [moving - 1]);
    cluster.finish_migration(moving, from, to);
    assert_survives_a_restart(&mut cluster, from);

    // The target has two copies, and its next change leaves one.
    assert_eq!(policy_keys(&mut target).len(), 2);
    target.run("SHORTEN.POLICY ADD deny-hosts worse.example");
    assert_eq!(policy_keys(&mut target).len(), 1);
}

#[test]
fn of_two_copies_the_higher_counts() {
    let (mut cluster, owner) = start(&["shorten.bloom no"]);
    let other = 1 - owner;
    let (mut client, mut ahead) = (cluster.nodes[owner].client(), cluster.nodes[other].client());
    ahead.run("SHORTEN.POLICY ADD deny-hosts worse.example");
    for (from, to) in [(owner, other), (other, owner)] {
        for slot in policy_slots(&mut cluster.nodes[from].client()) {
            cluster.begin_migration(slot, from, to);
            cluster.finish_migration(slot, from, to);
        }
        assert_eq!(ahead.entry::<u64>("SHORTEN.POLICY GET", "version"), 5);
    }
    wait_until("the later one is in force", || client.stat("policy_version") == 5);
    assert_survives_a_restart(&mut cluster, owner);
    assert_eq!(cluster.nodes[owner].client().stat("policy_version"), 5);
}

#[test]
fn a_copy_from_a_primary_that_missed_a_takedown_does_not_end_it() {
    for other_changes in 1..=2 {
        let (mut cluster, owner) = start(&[]);
        let other = 1 - owner;
        let (mut client, mut rival) =
            (cluster.nodes[owner].client(), cluster.nodes[other].client());
        client.run("SHORTEN.POLICY ADD deny-hosts worse.example");
        rival
            .batch::<u8>((0..other_changes).map(|n| format!("SHORTEN.POLICY ADD max-links a={n}")));
        let slot = policy_slots(&mut rival)[0];
        cluster.begin_migration(slot, other, owner);
        cluster.finish_migration(slot, other, owner);
        wait_for_policy_state(&mut client, "unsaved");
        client.run("SHORTEN.VISIT phish");
        assert_survives_a_restart(&mut cluster, owner);
        let dump = cluster.nodes[owner].client().text("SHORTEN.POLICY DUMP");
        assert!(dump.contains("worse.example") && dump.contains("max-links a="), "{dump}");
    }
}

#[test]
fn it_is_stored_again_after_an_atomic_migration() {
    let (mut cluster, from) = start(&[]);
    if !cluster.has_atomic_migration() {
        return skip("this server has no atomic slot migration");
    }
    let to = cluster.add_node();
    let (mut source, mut target) = (cluster.nodes[from].client(), cluster.nodes[to].client());
    let slot = policy_slots(&mut source)[0];
    source.run("CONFIG SET rdb-key-save-delay 500000");
    cluster.begin_atomic_migration(slot, from, to);
    std::thread::sleep(std::time::Duration::from_millis(200));
    source.run("SHORTEN.POLICY ADD deny-hosts worse.example");
    wait_until("the slot has moved", || cluster.owner(slot) == to);
    wait_until("it has come along", || target.stat("policy_version") > 0);
    wait_until("it is stored again", || {
        source.run("SHORTEN.VISIT phish");
        let slots = policy_slots(&mut source);
        !slots.is_empty() && !slots.contains(&slot)
    });
    source.run("CONFIG SET rdb-key-save-delay 0");
    assert_survives_a_restart(&mut cluster, from);
    assert_eq!(cluster.nodes[from].client().stat("policy_version"), 5);
}

#[test]
fn redis_cli_adds_drains_and_removes_a_node_that_has_it() {
    let (mut cluster, owner) = start(&[]);
    let node = shorten_testkit::Server::with(&[
        "cluster-enabled yes",
        "cluster-allow-replica-migration no",
    ]);
    let mut client = node.client();
    Takedown::apply(&mut client);
    assert_eq!(client.info("shorten", "shorten_policy_state"), "unsaved");
    let [entry, address] =
        [cluster.nodes[0].port, node.port].map(|port| format!("127.0.0.1:{port}"));
    let manage = |words: &[&str]| output_of(redis_cli().arg("--cluster").args(words));
    manage(&["add-node", &address, &entry]);
    cluster.nodes.push(node);

    let (new, old) = (cluster.id(2), cluster.id(owner));
    let reshard = |from: &str, to: &str| {
        cluster.wait_until_agreed();
        let ends = ["--cluster-from", from, "--cluster-to", to];
        manage(
            &[&["reshard", &entry, "--cluster-slots", "5", "--cluster-yes"][..], &ends].concat(),
        );
    };
    reshard(&old, &new);
    client.run("SHORTEN.POLICY ADD deny-hosts worse.example");
    assert_eq!(policy_keys(&mut client).len(), 1);
    reshard(&new, &old);
    client.run("SHORTEN.POLICY ADD deny-hosts worst.example");
    cluster.wait_until_agreed();
    manage(&["del-node", &entry, &new]);
    cluster.nodes.pop();
    assert_survives_a_restart(&mut cluster, owner);
}

#[test]
fn a_change_is_refused_in_a_transaction_and_works_while_the_cluster_is_down() {
    let (mut cluster, owner) = start(&[]);
    let mut client = cluster.nodes[owner].client();
    client.batch::<Value>(["MULTI", "EXPAND phish", "SHORTEN.POLICY ADD deny-hosts worse.example"]);
    assert!(client.try_query::<Value>("EXEC").unwrap_err().to_string().contains("in MULTI"));

    client.run(cmd!("CLUSTER", "DELSLOTS", 5 + 8192 * owner));
    wait_until("it is down", || client.text("CLUSTER INFO").contains("cluster_state:fail"));
    client.batch::<Value>(["SHORTEN.POLICY ADD deny-hosts worse.example", "SAVE"]);
    cluster.nodes[owner].restart();
    assert_eq!(cluster.nodes[owner].client().stat("policy_version"), 5);
}
