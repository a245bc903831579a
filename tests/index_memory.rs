//! What the index takes, and that it gives way to data.

use redis::Value;
use shorten_testkit::{Client, Server, cmd, wait_until};

use crate::index_support::{make_links, namespaces, run_for_each, totals, try_ask};
use crate::support::{Clock, E, used_memory};

const LINKS: usize = 20_000;
/// Nothing else then allocates much.
const QUIET: [&str; 3] = ["shorten.bloom no", "latency-tracking no", "slowlog-log-slower-than -1"];

fn all_memory(client: &mut Client) -> u64 {
    client.info("memory", "used_memory").parse().unwrap()
}

fn set_maxmemory(client: &mut Client, bytes: u64) {
    client.run(cmd!("CONFIG", "SET", "maxmemory", bytes));
}

#[test]
fn a_link_with_one_tag_takes_at_most_128_bytes_and_gives_them_back() {
    let server = Clock::Stopped.server(&QUIET);
    let mut client = server.client();
    make_links(&mut client, LINKS);
    run_for_each(&mut client, 0..LINKS / 5, "'SHORTEN.VISIT', code");
    // What a server would hold after a restart, with its tables at rest.
    client.run("DEBUG RELOAD");
    let without = used_memory(&mut client);
    assert_eq!(totals(&mut client, "").links, LINKS as u64);
    let (taken, reported) = (used_memory(&mut client) - without, client.stat("index_bytes") as i64);
    assert!(taken <= 128 * LINKS as i64, "{taken}");
    assert!((reported - taken).abs() < taken / 4, "{reported} for {taken}");

    // From all over the orders, so that no part of them is simply left empty.
    let purge = "'SHORTEN.DEL', n % 10 > 0 and code or 'none', 'PURGE'";
    run_for_each(&mut client, 0..LINKS, purge);
    assert_eq!(totals(&mut client, "").links, LINKS as u64 / 10);
    let with = used_memory(&mut client);
    // A replica keeps no index.
    client.run(cmd!("REPLICAOF", "127.0.0.1", server.port));
    wait_until("the index is freed", || client.stat("index_bytes") == 0);
    let left = with - used_memory(&mut client);
    assert!(left < taken / 5, "{left} of {taken}");
}

#[test]
fn an_index_that_does_not_fit_is_refused_and_a_smaller_one_is_not() {
    let server = Server::with(&QUIET);
    let mut client = server.client();
    make_links(&mut client, LINKS / 2);
    client.run(format!("SHORTEN.ALIAS docs {E} NS small"));
    let limit = all_memory(&mut client) * 100 / 80;
    set_maxmemory(&mut client, limit);
    // The first build runs into the limit. The second is known not to fit.
    for _ in 0..2 {
        let refusal = try_ask::<Value>(&mut client, "SHORTEN.LIST").unwrap_err();
        assert_eq!(refusal.code(), Some("OOM"), "{refusal}");
        assert_eq!(namespaces(&mut client), ["", "small"]);
    }
    assert_eq!(client.stat("index_dropped"), 1);
    assert_eq!(totals(&mut client, "NS small").links, 1);
    set_maxmemory(&mut client, 2 * limit);
    assert_eq!(totals(&mut client, "").links, LINKS as u64 / 2);
}

#[test]
fn the_index_is_gone_before_a_neighbour_is_refused() {
    let server = Clock::Stopped.server(&QUIET);
    let mut client = server.client();
    make_links(&mut client, LINKS / 2);
    // With the second clock, no slice of background work gets anything done.
    for (clock, size) in [(Clock::Real, 1000), (Clock::Real, 200_000), (Clock::Racing, 1000)] {
        client.run(Clock::Stopped.command());
        assert_eq!(totals(&mut client, "").links, LINKS as u64 / 2);
        let limit = all_memory(&mut client) * 3 / 2;
        set_maxmemory(&mut client, limit);
        client.run(clock.command());
        let fill = |n| cmd!("SETRANGE", format!("neighbour:{n}"), size, "x");
        let refused = (0..).find(|&n| client.try_query::<u64>(fill(n)).is_err()).unwrap();
        assert_eq!(client.stat("index_bytes"), 0, "with values of {size} bytes");
        set_maxmemory(&mut client, 0);
        client.batch::<u8>((0..refused).map(|n| format!("DEL neighbour:{n}")));
    }
    assert_eq!(client.stat("index_dropped"), 3);
}

#[test]
fn questions_about_namespaces_without_links_take_bounded_memory() {
    let server = Clock::Stopped.server(&[]);
    let mut client = server.client();
    make_links(&mut client, 1);
    assert_eq!(totals(&mut client, "").links, 1);
    run_for_each(&mut client, 0..6000, "'SHORTEN.TOTALS', 'NS', code");
    assert_eq!(client.stat("index_namespaces"), 4096 + 1);
}
