//! A cluster in motion.

use std::collections::HashSet;

use redis::cluster::ClusterConnection;
use redis::{Cmd, FromRedisValue, Value};
use shorten_testkit::{Client, Cluster, IntoCommand, cmd, skip, wait_until};

use crate::support::{
    E, Load, STRATEGIES, block_candidates, keys, output_of, redis_cli, start_rebuild, url,
};

/// Retries the errors that a cluster may give while it changes, and no other.
fn ask<T: FromRedisValue>(connection: &mut ClusterConnection, command: Cmd) -> T {
    let mut reply = None;
    wait_until("the cluster answers", || {
        match command.query(connection) {
            Ok(value) => reply = Some(value),
            Err(error) => assert!(
                matches!(error.code(), Some("TRYAGAIN" | "MOVED" | "ASK" | "CLUSTERDOWN")),
                "{error}"
            ),
        }
        reply.is_some()
    });
    reply.unwrap()
}

struct Traffic {
    connection: ClusterConnection,
    /// Code, URL and visits.
    links: Vec<(String, String, u64)>,
    codes: HashSet<String>,
}

/// A few hash tags keep the traffic on the slots that move.
const TAGS: [&str; 4] = ["a", "b", "c", "d"];

fn start_traffic(cluster: &Cluster) -> Load<Traffic> {
    let client =
        redis::cluster::ClusterClient::builder(cluster.nodes.iter().map(|node| node.url()));
    let connection =
        client.min_retry_wait(1).max_retry_wait(10).build().unwrap().get_connection().unwrap();
    let mut random = fastrand::Rng::with_seed(6);
    let load = Load::start(
        Traffic { connection, links: Vec::new(), codes: HashSet::new() },
        move |traffic, step| {
            let Traffic { connection, links, codes } = traffic;
            let target = url(format!("{{{}}}/{step}", TAGS[step % TAGS.len()]));
            let strategy =
                if random.bool() { "murmur" } else { random.choice(STRATEGIES).unwrap() };
            let shorten = match step % 3 {
                0 => cmd!("SHORTEN.CREATE", target, target),
                _ => cmd!("SHORTEN", target, "USING", strategy, "DEDUPE"),
            };
            let code: String = ask(connection, shorten.clone());
            assert_eq!(ask::<String>(connection, shorten), code);
            assert!(codes.insert(code.clone()), "{code} was issued twice");
            links.push((code, target, 0));

            let index = random.usize(..links.len());
            let (code, target, visits) = &mut links[index];
            assert_eq!(
                ask::<Option<String>>(connection, cmd!("EXPAND", code)).as_ref(),
                Some(&*target)
            );
            if index.is_multiple_of(3) {
                assert_eq!(
                    &ask::<String>(connection, cmd!("SHORTEN.CREATE", target, target)),
                    code
                );
            }
            if step % 4 == 0 {
                assert_eq!(
                    &ask::<String>(connection, cmd!("SHORTEN.VISIT", code, "VISITOR", step)),
                    target
                );
                *visits += 1;
            }
            if step % 4 == 2 {
                let (_, location, outcome, ..): (u16, String, String, Value, Value) =
                    ask(connection, cmd!("SHORTEN.REDIRECT", code, "AGENT", step));
                assert_eq!(&location, target);
                *visits += u64::from(outcome == "counted");
            }
            true
        },
    );
    load.wait_for_steps(400);
    load
}

fn assert_nothing_lost(cluster: &Cluster, load: Load<Traffic>, primaries: &[usize]) {
    load.wait_for_steps(100);
    let Traffic { mut connection, links, .. } = load.finish();
    cluster.wait_until_agreed();
    cluster.nodes.iter().for_each(|node| node.client().wait_for_background_work());
    for (code, target, visits) in &links {
        let info: std::collections::HashMap<String, Value> =
            ask(&mut connection, cmd!("SHORTEN.INFO", code));
        assert_eq!(
            (&info["url"], &info["visits"]),
            (&Value::BulkString(target.clone().into()), &Value::Int(*visits as i64))
        );
    }
    let all: Vec<String> =
        primaries.iter().flat_map(|&index| keys(&mut cluster.nodes[index].client())).collect();
    assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len(), "a key is on two nodes");
    assert_eq!(all.iter().filter(|key| key.ends_with('}')).count(), links.len());
}

fn asking<T: FromRedisValue>(client: &mut Client, command: impl IntoCommand) -> Result<T, String> {
    client.run("ASKING");
    client.try_query(command).map_err(|error| error.code().unwrap().into())
}

#[test]
fn a_classic_migration_under_load_loses_and_doubles_nothing() {
    let mut cluster = Cluster::start(3);
    let load = start_traffic(&cluster);
    let added = cluster.add_node();
    for tag in TAGS {
        let slot = cluster.slot(tag);
        let from = cluster.owner(slot);
        cluster.begin_migration(slot, from, added);
        cluster.finish_migration(slot, from, added);
        load.wait_for_steps(50);
    }
    assert_nothing_lost(&cluster, load, &[0, 1, 2, 3]);
}

#[test]
fn redis_cli_reshards_under_load() {
    let mut cluster = Cluster::start(3);
    let load = start_traffic(&cluster);
    let added = cluster.add_node();
    // The slots from 0 up include the one of the tag `b`.
    let (entry, slots) =
        (format!("127.0.0.1:{}", cluster.nodes[0].port), (cluster.slot("b") + 1).to_string());
    let ends = ["--cluster-from", &cluster.id(0), "--cluster-to", &cluster.id(added)];
    output_of(
        redis_cli()
            .args(["--cluster", "reshard", &entry, "--cluster-slots", &slots, "--cluster-yes"])
            .args(ends),
    );
    assert_nothing_lost(&cluster, load, &[0, 1, 2, 3]);
    assert_eq!(cluster.owner(cluster.slot("b")), added);
    output_of(redis_cli().args(["--cluster", "check", &entry]));
}

#[test]
fn an_atomic_migration_under_load_hides_nothing_from_a_filter_built_meanwhile() {
    let mut cluster = Cluster::start(2);
    if !cluster.has_atomic_migration() {
        return skip("this server has no atomic slot migration");
    }
    let load = start_traffic(&cluster);
    let (added, slot) = (cluster.add_node(), cluster.slot("a"));
    let from = cluster.owner(slot);
    let (mut source, mut target) = (cluster.nodes[from].client(), cluster.nodes[added].client());
    // About five seconds in all, however much the traffic has written by now.
    let keys = source.number(cmd!("CLUSTER", "COUNTKEYSINSLOT", slot));
    source.run(cmd!("CONFIG", "SET", "rdb-key-save-delay", 5_000_000 / keys));
    cluster.begin_atomic_migration(slot, from, added);
    let mut rebuilds = 0;
    wait_until("the slot has moved", || {
        rebuilds += 1;
        let scans = target.stat("bloom_scans");
        start_rebuild(&mut target);
        // Settling can take long, since to so small a filter the traffic is a bulk change.
        wait_until("it is rebuilt", || {
            (target.stat("bloom_scans") > scans || target.stat("bloom_work_pending") == 0)
                && target.info("shorten", "shorten_bloom_state") == "ready"
        });
        cluster.owner(slot) == added
    });
    assert!(rebuilds > 2);
    assert_nothing_lost(&cluster, load, &[0, 1, 2]);
}

#[test]
fn a_failover_under_load_loses_nothing_and_replicas_serve_reads() {
    let mut cluster = Cluster::start(3);
    let primary = cluster.owner(cluster.slot("a"));
    let replica = cluster.add_replica(primary);
    let load = start_traffic(&cluster);

    let target = url("{a}/read");
    let code = cluster.nodes[primary].client().text(cmd!("SHORTEN", target, "NS", "reads"));
    let mut reader = cluster.nodes[replica].client();
    assert!(reader.error(cmd!("EXPAND", code, "NS", "reads")).starts_with("MOVED"));
    reader.run("READONLY");
    wait_until("the replica has the link", || {
        reader.optional_text(cmd!("EXPAND", code, "NS", "reads")) == Some(target.clone())
    });
    cluster.nodes[primary].client().run(cmd!("SHORTEN.DEL", code, "PURGE", "FORCE", "NS", "reads"));

    for promoted in [replica, primary] {
        let mut client = cluster.nodes[promoted].client();
        wait_until("it follows its primary", || {
            client.info("replication", "master_link_status") == "up"
        });
        wait_until("it has taken over", || {
            // A request that comes before the others know of its new role lapses.
            client.try_query::<()>("CLUSTER FAILOVER").ok();
            (0..300).any(|_| {
                std::thread::sleep(std::time::Duration::from_millis(20));
                client.info("replication", "role") == "master"
            })
        });
        load.wait_for_steps(200);
    }
    assert_nothing_lost(&cluster, load, &[0, 1, 2]);
}

#[test]
fn a_replica_that_rebuilds_its_filter_while_a_slot_arrives_hides_nothing() {
    let mut cluster = Cluster::start(2);
    let slot = cluster.slot("docs");
    let (from, to) = (cluster.owner(slot), 1 - cluster.owner(slot));
    let replica = cluster.add_replica(to);
    cluster.nodes[from].client().run(format!("SHORTEN.ALIAS docs {E}"));
    cluster.begin_migration(slot, from, to);
    cluster.move_key("link:{docs}", from, to);
    cluster.nodes[replica].catch_up(&cluster.nodes[to]);

    let mut reader = cluster.nodes[replica].client();
    reader.run("CONFIG SET shorten.bloom-error-rate 0.001");
    reader.wait_for_background_work();
    cluster.finish_migration(slot, from, to);
    cluster.wait_until_agreed();
    reader.run("READONLY");
    assert_eq!(reader.text("EXPAND docs"), E);
}

#[test]
fn a_link_and_its_statistics_on_two_nodes_give_tryagain_and_no_wrong_answer() {
    for first_to_move in ["link:{docs}", "link:{docs}:stats"] {
        let cluster = Cluster::start(2);
        let slot = cluster.slot("docs");
        let (from, to) = (cluster.owner(slot), 1 - cluster.owner(slot));
        let mut source = cluster.nodes[from].client();
        source.run(format!("SHORTEN.ALIAS docs {E}"));
        source.run("SHORTEN.VISIT docs");
        cluster.begin_migration(slot, from, to);
        cluster.move_key(first_to_move, from, to);

        let link_has_moved = first_to_move == "link:{docs}";
        assert_eq!(
            source
                .try_query::<String>("EXPAND docs")
                .is_err_and(|error| error.code() == Some("ASK")),
            link_has_moved
        );
        let mut holder = cluster.nodes[if link_has_moved { to } else { from }].client();
        assert_eq!(asking(&mut holder, "EXPAND docs"), Ok(E.to_owned()));
        for line in [
            "SHORTEN.VISIT docs",
            "SHORTEN.INFO docs",
            "SHORTEN.STATS docs",
            "SHORTEN.DEL docs",
            "SHORTEN.EDIT docs EX 100",
        ] {
            assert_eq!(asking::<Value>(&mut holder, line), Err("TRYAGAIN".into()), "{line}");
        }
        cluster.finish_migration(slot, from, to);
        assert_eq!(cluster.nodes[to].client().entry::<u64>("SHORTEN.INFO docs", "visits"), 1);
    }
}

#[test]
fn a_second_candidate_or_a_counter_on_the_other_node_gives_tryagain() {
    let cluster = Cluster::start(2);
    let slot = cluster.slot(E);
    let (from, to) = (cluster.owner(slot), 1 - cluster.owner(slot));
    let (mut source, mut target) = (cluster.nodes[from].client(), cluster.nodes[to].client());
    let (shorten, counted) = (format!("SHORTEN {E}"), format!("SHORTEN {E} USING counter"));
    let blocked = block_candidates(&mut source, &shorten, 1).remove(0);
    let (code, purged) = (source.text(shorten.as_str()), source.text(counted.as_str()));
    source.run(cmd!("SHORTEN.DEL", purged, "PURGE", "FORCE"));

    cluster.begin_migration(slot, from, to);
    assert_eq!(source.text(shorten.as_str()), code);
    cluster.move_key(&format!("link:{{{blocked}}}"), from, to);
    for line in [&shorten, &counted, &format!("SHORTEN.LOOKUP {E}")] {
        assert!(source.error(line.as_str()).starts_with("ASK"));
        assert_eq!(asking::<Value>(&mut target, line.as_str()), Err("TRYAGAIN".into()), "{line}");
    }
    cluster.finish_migration(slot, from, to);
    assert_eq!(target.text(shorten), code);
    assert_ne!(target.text(counted), purged);
}

#[test]
fn an_id_and_its_link_on_two_nodes_never_give_a_second_link() {
    for id_moves_first in [true, false] {
        let cluster = Cluster::start(2);
        let slot = cluster.slot("order-1");
        let (from, to) = (cluster.owner(slot), 1 - cluster.owner(slot));
        let (mut source, mut target) = (cluster.nodes[from].client(), cluster.nodes[to].client());
        let create = format!("SHORTEN.CREATE order-1 {E}");
        let code = source.text(create.as_str());
        let mut names = keys(&mut source);
        names.sort_by_key(|name| name.contains(":id:") != id_moves_first);

        cluster.begin_migration(slot, from, to);
        assert_eq!(source.text(create.as_str()), code);
        cluster.move_key(&names[0], from, to);
        assert!(source.error(create.as_str()).starts_with(if id_moves_first {
            "ASK"
        } else {
            "TRYAGAIN"
        }));
        assert_eq!(asking::<Value>(&mut target, create.as_str()), Err("TRYAGAIN".into()));
        cluster.move_key(&names[1], from, to);
        assert_eq!(asking(&mut target, create.as_str()), Ok(code.clone()));
        cluster.finish_migration(slot, from, to);
        assert_eq!((target.text(create), keys(&mut target).len()), (code, 2));
    }
}

#[test]
fn a_script_that_reaches_the_slots_next_node_early_makes_no_second_link() {
    let cluster = Cluster::start(2);
    let slot = cluster.slot("docs");
    let (from, to) = (cluster.owner(slot), 1 - cluster.owner(slot));
    let lines = [
        format!("SHORTEN {E}/{{docs}}"),
        format!("SHORTEN.ALIAS docs {E}"),
        format!("SHORTEN.CREATE docs {E}"),
    ];
    let scripts = lines.map(|line| {
        cmd!(
            "EVAL",
            "return redis.call(unpack(ARGV))",
            1,
            "{docs}",
            Vec::from_iter(line.split(' '))
        )
    });
    let codes: Vec<String> = cluster.nodes[from].client().batch(scripts.clone());

    cluster.begin_migration(slot, from, to);
    let mut target = cluster.nodes[to].client();
    for script in scripts.clone() {
        assert_eq!(asking::<Value>(&mut target, script), Err("TRYAGAIN".into()));
    }
    cluster.finish_migration(slot, from, to);
    assert_eq!(target.batch::<String>(scripts), codes);
}
