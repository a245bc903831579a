//! Every link survives restarts, replication and failover.

use std::thread;

use shorten_testkit::{Client, Server, cmd, wait_until};

use crate::support::{
    E, Load, Specimens, assert_planted, bloom_on, plant, url, wait_for_bloom, with_bloom,
};

fn digest(server: &Server) -> String {
    server.client().text("DEBUG DIGEST")
}

fn rewrite_aof(client: &mut Client) {
    client.run("BGREWRITEAOF");
    wait_until("the AOF is rewritten", || {
        ["aof_rewrite_in_progress", "aof_rewrite_scheduled"]
            .iter()
            .all(|field| client.info("persistence", field) == "0")
    });
}

#[test]
fn files_restore_everything_with_or_without_the_module() {
    type Save = fn(&mut Client);
    let ways: [(&[&str], Save); 4] = [
        (&[], |client| client.run("SAVE")),
        (&["appendonly yes", "appendfsync always"], |_| {}),
        (&["appendonly yes", "aof-use-rdb-preamble yes"], rewrite_aof),
        (&["appendonly yes", "aof-use-rdb-preamble no"], rewrite_aof),
    ];
    for (settings, save) in ways {
        let mut server = with_bloom(settings);
        let specimens = Specimens::create(&mut server.client());
        save(&mut server.client());
        let before = digest(&server);

        server.restart();
        specimens.assert_now_and_later(&mut server.client());
        server.restart_without_module();
        assert_eq!(digest(&server), before, "{settings:?}");
    }
}

#[test]
fn debug_reload_hides_nothing() {
    let server = with_bloom(&["appendonly yes"]);
    let mut client = server.client();
    let specimens = Specimens::create(&mut client);
    // The file has links that the current filter has never seen.
    client.run("SAVE");
    client.run("FLUSHDB");
    wait_for_bloom(&mut client);
    client.run("CONFIG SET shorten.bloom-error-rate 0.001");
    wait_for_bloom(&mut client);
    for reload in ["DEBUG RELOAD NOSAVE", "DEBUG RELOAD"] {
        client.run(reload);
        specimens.assert_now_and_later(&mut client);
    }
}

/// Either of the two calls that are safe to repeat.
fn shorten_once(url: &str) -> redis::Cmd {
    if url.ends_with(['0', '5']) { cmd!("SHORTEN.CREATE", url, url) } else { cmd!("SHORTEN", url) }
}

#[test]
fn kill_9_under_load_loses_no_acknowledged_link() {
    let mut server = with_bloom(&["appendonly yes", "appendfsync always"]);
    let mut acknowledged = Vec::new();
    for round in 0..3 {
        let mut client = server.client();
        let load = Load::start(acknowledged, move |links, step| {
            let target = url(format!("{round}/{step}"));
            let code = client.try_query::<String>(shorten_once(&target));
            code.map(|code| links.push((code, target))).is_ok()
        });
        load.wait_for_steps(100);
        server.kill();
        acknowledged = load.finish();

        server.restart();
        let mut client = server.client();
        wait_for_bloom(&mut client);
        assert!(acknowledged.len() >= 100 * (round + 1));
        for (code, target) in &acknowledged {
            assert_eq!(&client.text(cmd!("EXPAND", code)), target);
            assert_eq!(&client.text(shorten_once(target)), code);
        }
    }
}

#[test]
fn a_full_sync_and_a_promotion_hide_nothing() {
    for (sends, loads) in [("no", "disabled"), ("yes", "on-empty-db"), ("yes", "swapdb")] {
        let primary = with_bloom(&[&format!("repl-diskless-sync {sends}")]);
        let replica = with_bloom(&[&format!("repl-diskless-load {loads}")]);
        let specimens = Specimens::create(&mut primary.client());
        let mut client = replica.client();
        wait_for_bloom(&mut client);

        replica.follow(&primary);
        specimens.assert_now_and_later(&mut client);
        client.refuses(format!("SHORTEN {E}"), "READONLY", "replica");
        client.run("REPLICAOF NO ONE");
        specimens.assert_on(&mut client);
        assert_eq!(client.text(format!("SHORTEN {E}/p")), "TlvtlK8");
        let retry = format!("SHORTEN.CREATE sms-1 {E}/sms MAXVISITS 2 EX 7000");
        assert_eq!(client.text(retry.as_str()), primary.client().text(retry));
    }
}

#[test]
fn the_replication_stream_needs_no_module_and_survives_a_partial_sync() {
    let (primary, replica, bare) =
        (with_bloom(&[]), with_bloom(&[]), Server::without_module(&[bloom_on()]));
    replica.follow(&primary);
    bare.follow(&primary);
    let mut client = primary.client();
    wait_for_bloom(&mut replica.client());
    plant(&mut client, 1000);
    replica.catch_up(&primary);
    assert_planted(&mut replica.client(), 0..1000);
    bare.catch_up(&primary);
    // Not FLUSHALL: a Redis 8 replica that is cut off right after one may sync in full.
    client.batch::<u8>((0..1000).map(|n| format!("DEL link:{{{n}}}")));

    // With both replicas past their first sync, they can only come back by a partial one.
    client.run("CONFIG RESETSTAT");
    client.run("CLIENT KILL TYPE replica");
    let specimens = Specimens::create(&mut client);
    for follower in [&replica, &bare] {
        follower.catch_up(&primary);
        assert_eq!(digest(follower), digest(&primary));
    }
    assert_eq!(client.info("stats", "sync_partial_ok"), "2");
    specimens.assert_on(&mut replica.client());
}

#[test]
fn old_links_expand_during_a_swapdb_sync_and_after_it_fails() {
    let (primary, replica) =
        (with_bloom(&["repl-diskless-sync yes"]), with_bloom(&["repl-diskless-load swapdb"]));
    let (mut source, mut client) = (primary.client(), replica.client());
    let specimens = Specimens::create(&mut source);
    replica.follow(&primary);
    wait_for_bloom(&mut client);

    // A backlog that overflows forces a full sync, which the delay then holds open.
    source.run("CONFIG SET repl-backlog-size 16384 rdb-key-save-delay 2000 rdbcompression no");
    client.run("CONFIG SET loading-process-events-interval-bytes 1024");
    for line in ["MULTI", "CLIENT KILL TYPE replica"] {
        source.run(line);
    }
    plant(&mut source, 50_000);
    source.run("EXEC");
    wait_until("the replica loads aside", || client.info("persistence", "async_loading") == "1");
    specimens.assert_on(&mut client);

    drop(primary);
    wait_until("the load has failed", || client.info("persistence", "async_loading") == "0");
    specimens.assert_now_and_later(&mut client);
}

#[test]
fn a_paused_command_is_rewritten_only_once() {
    let server = with_bloom(&[]);
    let mut admin = server.client();
    admin.run(format!("SHORTEN.RESTORE docs {E} ID {{docs}} NS acme"));
    for (line, expected) in [
        (format!("SHORTEN.CREATE {{docs}} {E} NS acme"), "docs"),
        (format!("SHORTEN {E}/p NS acme"), "TlvtlK8"),
        ("SHORTEN.VISIT docs NS acme".into(), E),
    ] {
        admin.run("CLIENT PAUSE 100000 WRITE");
        let mut client = server.client();
        let held = thread::spawn(move || client.text(line));
        wait_until("the command is held", || admin.info("clients", "blocked_clients") == "1");
        assert_eq!(admin.text("EXPAND docs NS acme"), E);
        admin.run("CLIENT UNPAUSE");
        assert_eq!(held.join().unwrap(), expected);
    }
    admin.run("CLIENT PAUSE 50 ALL");
    assert_eq!(admin.text("EXPAND https://s.example.com/TlvtlK8 NS acme"), format!("{E}/p"));
}
