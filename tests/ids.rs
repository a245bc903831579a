//! No id is issued twice.

use std::collections::HashSet;

use shorten_testkit::{Client, Server, cmd};

use crate::support::{E, ID_STRATEGIES, Load, now_ms};

fn minting(strategy: &str) -> String {
    format!("SHORTEN {E} USING {strategy} ENCODING decimal")
}

fn mint(client: &mut Client, strategy: &str, count: usize) -> Vec<u64> {
    client.batch(vec![minting(strategy); count])
}

/// Mints with each strategy and purges the links, so that only the counters remember the ids.
fn mint_and_purge(client: &mut Client, issued: &mut HashSet<u64>) {
    let (first, last): (u64, u64) = client.get("SHORTEN.LEASE 5");
    let minted =
        ID_STRATEGIES.iter().flat_map(|strategy| mint(client, strategy, 12)).collect::<Vec<_>>();
    client.batch::<u8>(minted.iter().map(|id| cmd!("SHORTEN.DEL", id, "PURGE", "FORCE")));
    for id in minted.into_iter().chain(first..=last) {
        assert!(issued.insert(id), "{id} was issued twice");
    }
}

#[test]
fn counter_segment_stride_and_lease_draw_on_one_counter() {
    let server =
        Server::with(&["shorten.segment-size 3", "shorten.stride 10", "shorten.worker-id 4"]);
    let mut client = server.client();
    assert_eq!(mint(&mut client, "counter", 2), [1, 2]);
    assert_eq!(mint(&mut client, "segment", 2), [3, 4]);
    assert_eq!(client.get::<(u64, u64)>("SHORTEN.LEASE 10"), (6, 15));
    assert_eq!(mint(&mut client, "stride", 2), [24, 34]);
    assert_eq!(mint(&mut client, "segment", 3), [5, 35, 36]);
    assert_eq!(client.text(format!("SHORTEN {E} USING counter")), "C");
    assert_eq!(client.text(format!("SHORTEN {E} USING counter NS other")), "1");
    client.run("SELECT 1");
    assert_eq!(mint(&mut client, "segment", 1), [1]);
}

#[test]
fn a_segment_costs_one_counter_write() {
    let server = Server::start();
    let mut client = server.client();
    assert!(mint(&mut client, "segment", 2500).into_iter().eq(1..=2500));
    assert_eq!(client.info("persistence", "rdb_changes_since_last_save"), "2503");
}

#[test]
fn a_segment_is_dropped_when_its_counter_is_replaced() {
    for replacement in ["FLUSHALL", "SWAPDB 0 1", "DEBUG RELOAD NOSAVE"] {
        let server = Server::start();
        let mut client = server.client();
        client.run("SAVE");
        mint(&mut client, "segment", 1);
        client.run(replacement);
        assert_eq!(client.get::<(u64, u64)>("SHORTEN.LEASE 5000"), (1, 5000));
        assert_eq!(mint(&mut client, "segment", 1), [5001], "{replacement}");
    }
}

#[test]
fn no_id_returns_after_kill_9() {
    let mut server =
        Server::with(&["appendonly yes", "appendfsync always", "shorten.segment-size 50"]);
    let mut issued = HashSet::new();
    for _ in 0..3 {
        let mut client = server.client();
        mint_and_purge(&mut client, &mut issued);
        let load = Load::start(issued, move |issued, step| {
            let Ok(id) = client.try_query::<u64>(minting(ID_STRATEGIES[step % 4])) else {
                return false;
            };
            assert!(issued.insert(id), "{id} was issued twice");
            client.try_query::<u8>(cmd!("SHORTEN.DEL", id, "PURGE", "FORCE")).is_ok()
        });
        load.wait_for_steps(50);
        server.kill();
        issued = load.finish();
        server.restart();
    }
    mint_and_purge(&mut server.client(), &mut issued);
}

#[test]
fn no_id_returns_after_a_failover_and_back() {
    let servers = [Server::start(), Server::with(&["shorten.worker-id 1", "shorten.stride 2"])];
    let mut issued = HashSet::new();
    for round in 0..3 {
        let (primary, replica) = (&servers[round % 2], &servers[1 - round % 2]);
        replica.follow(primary);
        mint_and_purge(&mut primary.client(), &mut issued);
        replica.catch_up(primary);
        replica.client().run("REPLICAOF NO ONE");
    }
}

#[test]
fn snowflake_ids_carry_the_time_and_the_worker() {
    let server = Server::with(&["shorten.worker-id 513"]);
    let before = now_ms();
    let id = mint(&mut server.client(), "snowflake", 1)[0];
    assert!((before..=now_ms()).contains(&((id >> 22) + 1_735_689_600_000)));
    assert_eq!(id >> 12 & 1023, 513);
}

#[test]
fn snowflake_survives_a_clock_that_stepped_back_over_a_restart() {
    let mut server = Server::with(&["appendonly yes", "appendfsync always"]);
    let mut client = server.client();
    // The last id is an hour ahead, as it is when the clock has lost an hour.
    let last = mint(&mut client, "snowflake", 1)[0] + (3_600_000 << 22);
    client.run(cmd!("SET", "link:{ids}:snowflake", last));
    let mut ids = [vec![last], mint(&mut client, "snowflake", 10_000)].concat();
    server.restart();
    ids.extend(mint(&mut server.client(), "snowflake", 10));
    assert!(ids.is_sorted_by(|earlier, later| earlier < later));
    // All were minted in what is one millisecond to the module, which holds only 4,096.
    assert_eq!((ids[ids.len() - 1] >> 22) - (last >> 22), 2);
}

#[test]
fn unconnected_servers_never_mint_the_same_code() {
    let servers = [0, 1, 2]
        .map(|worker| Server::with(&["shorten.stride 3", &format!("shorten.worker-id {worker}")]));
    let mut issued = HashSet::new();
    for (index, server) in servers.iter().enumerate() {
        let mut client = server.client();
        // One shared millisecond, and counters that other strategies have moved.
        client.run(cmd!("SET", "link:{ids}:snowflake", 1_u64 << 62));
        client.run(cmd!("SHORTEN.LEASE", index + 1));
        let ids = [mint(&mut client, "stride", 500), mint(&mut client, "snowflake", 5000)].concat();
        assert!(ids.into_iter().all(|id| issued.insert(id)));
    }
    let mut client = servers[2].client();
    client.run("CONFIG SET shorten.stride 2");
    client.refuses(minting("stride"), "ERR", "worker-id (2) below shorten.stride (2)");
}

#[test]
fn taken_ids_are_passed_in_bounded_steps() {
    let server = Server::start();
    let mut client = server.client();
    crate::support::plant(&mut client, 100);
    assert_eq!(mint(&mut client, "counter", 1), [100]);
    crate::support::plant(&mut client, 100_000);
    for strategy in ["segment", "counter"] {
        client.run("SET link:{ids}:counter 0");
        assert!(mint(&mut client, strategy, 1)[0] >= 100_000);
    }
    assert!(client.stat("collisions") < 700);
}

#[test]
fn overflow_is_an_error_and_writes_nothing() {
    let server = Server::start();
    let mut client = server.client();
    client.run(cmd!("SHORTEN.LEASE", i64::MAX - 1));
    client.refuses("SHORTEN.LEASE 2", "ERR", "overflow");
    assert_eq!(mint(&mut client, "segment", 1), [i64::MAX as u64]);
    client.run(cmd!("SET", "link:{ids}:snowflake", i64::MAX));
    let digest = client.text("DEBUG DIGEST");
    for strategy in ID_STRATEGIES {
        client.refuses(minting(strategy), "ERR", "overflow");
    }
    client.refuses("SHORTEN.LEASE 0", "ERR", "from 1");
    assert_eq!(client.text("DEBUG DIGEST"), digest);
}

#[test]
fn a_namespace_in_use_keeps_its_segment_among_any_number_of_others() {
    let server = Server::start();
    let mut client = server.client();
    let mint_in = |namespace: &str| format!("{} NS {namespace}", minting("segment"));
    client.batch::<u64>((0..33_000).map(|n| mint_in(&format!("z{n}"))));
    let ids = client.batch::<u64>(["a", "y1", "a", "y2", "a"].map(mint_in));
    assert_eq!(ids, [1, 1, 2, 1, 3]);
}
