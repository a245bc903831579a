//! The Bloom filter is built from what the server announces, without a scan wherever it can be.

use redis::Value;
use shorten_testkit::{Client, Cluster, Server, cmd, wait_until};

use crate::support::{
    Clock, E, assert_planted, bloom_on, load_module, plant, wait_for_bloom, with_bloom,
};

const LINKS: usize = 30_000;

#[track_caller]
fn assert_built(client: &mut Client, links: usize, scans: u64) {
    wait_for_bloom(client);
    assert_planted(client, 0..links);
    let before = client.stat("bloom_rejections");
    client.batch::<Value>((0..1000).map(|n| format!("EXPAND absent{n}")));
    assert!(client.stat("bloom_rejections") - before > 950);
    assert!(client.stat("bloom_bytes") < 3 * links as u64, "the key list is freed");
    assert_eq!(client.stat("bloom_scans"), scans);
}

#[test]
fn a_restart_needs_no_scan() {
    for (settings, save) in [(&[][..], "SAVE"), (&["appendonly yes", "appendfsync always"], "PING")]
    {
        let mut server = with_bloom(settings);
        plant(&mut server.client(), LINKS);
        server.client().run(save);
        server.restart();
        assert_built(&mut server.client(), LINKS, 0);
    }
}

#[test]
fn a_full_sync_needs_no_scan() {
    for (sends, loads) in [("no", "disabled"), ("yes", "swapdb")] {
        let primary = with_bloom(&[&format!("repl-diskless-sync {sends}")]);
        let replica = with_bloom(&[&format!("repl-diskless-load {loads}")]);
        let mut client = replica.client();
        plant(&mut primary.client(), LINKS);
        client.run(format!("SET link:{{replaced}} {E}"));
        wait_for_bloom(&mut client);
        replica.follow(&primary);
        assert_built(&mut client, LINKS, 0);
    }
}

#[test]
fn a_load_on_top_of_other_links_hides_none() {
    let server = with_bloom(&[]);
    let mut client = server.client();
    // As many keys are announced as there are in the end, but not the same ones.
    plant(&mut client, LINKS);
    client.batch::<Value>(["SAVE", "FLUSHALL", &format!("SET link:{{kept}} {E}")]);
    wait_for_bloom(&mut client);
    client.run("DEBUG RELOAD NOSAVE NOFLUSH");
    wait_for_bloom(&mut client);
    assert_eq!(client.text("EXPAND kept"), E);
    assert_planted(&mut client, 0..LINKS);
}

#[test]
fn a_flush_in_the_middle_of_an_aof_hides_nothing() {
    let mut server = with_bloom(&["appendonly yes", "appendfsync always"]);
    let mut client = server.client();
    client.batch::<Value>([format!("SET link:{{gone}} {E}"), "FLUSHALL".into()]);
    plant(&mut client, LINKS);
    server.restart();
    assert_built(&mut server.client(), LINKS, 0);
}

#[test]
fn filling_an_empty_server_needs_no_scan_and_loading_the_module_needs_one() {
    let server = with_bloom(&[]);
    let mut client = server.client();
    plant(&mut client, 200_000);
    assert_built(&mut client, 200_000, 0);

    let server = Server::without_module(&[bloom_on()]);
    let mut client = server.client();
    plant(&mut client, LINKS);
    load_module(&mut client);
    assert_built(&mut client, LINKS, 1);
}

#[test]
fn near_maxmemory_it_is_built_by_scanning_twice_instead() {
    let server = Server::without_module(&[bloom_on()]);
    let mut client = server.client();
    plant(&mut client, 500_000);
    let used: u64 = client.info("memory", "used_memory").parse().unwrap();
    client.run(cmd!("CONFIG", "SET", "maxmemory", used + used / 20));
    load_module(&mut client);
    wait_until("the filter is in use", || {
        // The complete key list would take five bytes a link.
        assert!(client.stat("bloom_bytes") < 4 * 500_000);
        client.stat("bloom_in_use") == 1
    });
    assert_built(&mut client, 500_000, 2);
}

#[test]
fn a_load_near_maxmemory_builds_before_the_key_list_has_to_go() {
    let server = Clock::Real.server(&[bloom_on()]);
    let mut client = server.client();
    plant(&mut client, LINKS);
    wait_for_bloom(&mut client);
    let used: u64 = client.info("memory", "used_memory").parse().unwrap();
    client.run(cmd!("CONFIG", "SET", "maxmemory", used + used / 50));
    client.batch::<Value>([Clock::Stopped.command(), "DEBUG RELOAD", Clock::Real.command()]);
    assert_built(&mut client, LINKS, 0);
}

#[test]
fn after_a_load_it_does_not_wait_for_the_count_of_capped_links() {
    let server = Clock::Stopped.server(&[bloom_on(), "shorten.max-links acme=5"]);
    let mut client = server.client();
    plant(&mut client, LINKS);
    let (info,): (String,) = redis::pipe()
        .atomic()
        .add_command(cmd!("DEBUG", "RELOAD"))
        .ignore()
        .add_command(cmd!("INFO", "shorten"))
        .query(&mut client.connection)
        .unwrap();
    assert!(info.contains("counted=0") && info.contains("bloom_in_use:1"), "{info}");
}

#[test]
fn a_cluster_node_that_is_filled_after_a_scan_of_nothing_rejects_absent_codes() {
    let cluster = Cluster::start(1);
    let mut client = cluster.nodes[0].client();
    client.run("CONFIG SET shorten.bloom no");
    client.run("CONFIG SET shorten.bloom yes");
    wait_for_bloom(&mut client);
    client.batch::<Value>((0..100_000).map(|n| format!("SET link:{{{n}}} {E}")));
    wait_for_bloom(&mut client);
    client.batch::<Value>((0..1000).map(|n| format!("EXPAND absent{n}")));
    assert!(client.stat("bloom_rejections") > 950);
}

#[test]
fn many_flushes_in_a_row_pile_up_no_memory() {
    let server = with_bloom(&[]);
    let script = "for n = 1, 2000 do redis.call('SET', 'link:{a}', n) redis.call('FLUSHALL') end
        return tonumber(string.match(redis.call('INFO', 'shorten'), 'bloom_bytes:(%d+)'))";
    assert!(server.client().number(cmd!("EVAL", script, 0)) < 20_000);
}
