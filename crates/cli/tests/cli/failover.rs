//! Finding the primary again, and saying so truthfully meanwhile.

use std::io::Write;
use std::process::Stdio;

use shorten_testkit::{
    Cluster, SentinelGroup, Server, cmd, faulty_module, free_port, skip, wait_until,
};

use crate::deployment::Deployment;
use crate::relay::Relay;
use crate::support::{Answer, BROWSER, Gateway, ask, cli, run};

const URL: &str = "https://example.com/p";

fn visits(server: &Server) -> u64 {
    server.client().entry("SHORTEN.INFO docs", "visits")
}

#[test]
fn behind_sentinel_the_gateway_and_every_command_follow_a_failover() {
    let mut site = Deployment::Sentinel(SentinelGroup::start(&[]));
    site.fill([format!("SHORTEN.ALIAS docs {URL}")]);
    let gateway = site.gateway();
    gateway.location("/docs");
    let Deployment::Sentinel(group) = &site else { unreachable!() };
    group.fail_over();
    wait_until("the new primary counts", || {
        gateway.location("/docs") == URL && visits(&group.nodes[1]) > 1
    });
    assert_eq!(gateway.get("/healthz").body, "ok\n");

    site.nodes()[0].kill();
    let upgrade = format!("upgrade {} --dry-run", faulty_module().display());
    for line in [
        "export",
        "stats docs",
        "qr docs --base-url https://s.example",
        "list",
        &upgrade,
        "unload --dry-run",
    ] {
        site.run(line).ends(0, &[]);
    }
}

#[test]
fn a_sentinel_that_is_down_is_skipped_and_a_wrong_name_is_told() {
    let group = SentinelGroup::start(&[]);
    let (down, up) = (format!("redis://127.0.0.1:{}", free_port()), group.sentinel.url());
    let list = |flags: &[&str]| run(&down, &[&["list"], flags].concat());
    list(&["--sentinel", &down, "--sentinel", &up, "--sentinel-name", SentinelGroup::NAME])
        .ends(0, &[]);
    list(&["--sentinel", &down, "--sentinel-name", SentinelGroup::NAME])
        .ends(3, &["no Sentinel", "refused"]);
    let by_variable = |redis: &str, args: &[&str], urls: &str| {
        cli(redis, args).env("SHORTEN_SENTINELS", urls).output().unwrap().status.code()
    };
    let named = ["list", "--sentinel-name", SentinelGroup::NAME];
    assert_eq!(by_variable(&down, &named, &format!(" {down}  {up}")), Some(0));
    assert_eq!(by_variable(&down, &named, ""), Some(2));
    assert_eq!(by_variable(&Server::start().url(), &["list"], ""), Some(0));
    list(&["--sentinel", &up]).ends(2, &["--sentinel-name"]);
    let serve = ["serve", "--listen", "127.0.0.1:0", "--sentinel", &up, "--sentinel-name", "typo"];
    run(&down, &serve).ends(3, &["no such --sentinel-name"]);
}

#[test]
fn on_readonly_the_gateway_is_unhealthy_until_its_address_leads_to_the_new_primary() {
    let (old, new) = (Server::start(), Server::start());
    old.client().run(format!("SHORTEN.ALIAS docs {URL}"));
    new.follow(&old);
    let relay = Relay::to(&old);
    let url = relay.url();
    let (gateway, reader) = (Gateway::start(&url, &[]), Gateway::start(&url, &["--no-count"]));
    assert_eq!(gateway.get("/healthz").status, 200);

    new.client().run("REPLICAOF NO ONE");
    old.follow(&new);
    assert_eq!(gateway.location("/docs"), URL);
    assert_eq!(gateway.metric("uncounted_total"), 1);
    let health = gateway.get("/healthz");
    assert!(health.status == 503 && health.body.contains("not counted"), "{health:?}");
    assert_eq!(reader.get("/healthz").status, 200);

    relay.move_to(&new);
    wait_until("the new primary counts", || gateway.location("/docs") == URL && visits(&new) > 0);
    new.client().run("CONFIG SET maxmemory 1");
    let health = gateway.get("/healthz");
    assert!(health.status == 200 && health.body.contains("refuses to count"), "{health:?}");
}

#[test]
fn a_cluster_that_has_moved_behind_its_address_is_found_again() {
    let (mut old, new) = (Cluster::start(2), Cluster::start(2));
    for cluster in [&old, &new] {
        cmd!("SHORTEN.ALIAS", "docs", URL).exec(&mut cluster.connect()).unwrap();
    }
    let relay = Relay::to(&old.nodes[0]);
    let gateway = Gateway::start(&relay.url(), &["--redis-timeout", "0.5"]);
    let owner = &old.nodes[old.owner(old.slot("docs"))];
    owner.set_frozen(true);
    gateway.refuses("/docs", 503);
    owner.set_frozen(false);
    wait_until("it has recovered from the timeout", || gateway.get("/docs").status == 302);

    old.nodes.iter_mut().for_each(Server::kill);
    gateway.refuses("/healthz", 503);
    relay.move_to(&new.nodes[1]);
    wait_until("it finds the new nodes", || gateway.get("/docs").status == 302);
    assert_eq!(gateway.get("/healthz").status, 200);
}

#[test]
fn a_node_that_names_no_host_means_its_own() {
    for (primaries, setting) in
        [(1, "hz 10"), (2, "cluster-preferred-endpoint-type unknown-endpoint")]
    {
        let cluster = Cluster::with(primaries, &[setting]);
        let url = cluster.nodes[0].url();
        let rows: String = (0..20).map(|n| format!("{URL}{n}\n")).collect();
        crate::support::import(&url, rows, &[]).ends(0, &["Imported 20 links"]);
        run(&url, &["export"]).ends(0, &["Exported 20 links"]);
        assert_eq!(
            run(&url, &["config", "get", "audit"]).ends(0, &[]).out.lines().count(),
            primaries
        );

        let gateway = Gateway::start(&url, &[]);
        let (slot, owner) = (cluster.slot("docs"), cluster.owner(cluster.slot("docs")));
        cluster.nodes[owner].client().run(format!("SHORTEN.ALIAS docs {URL}"));
        assert_eq!(gateway.location("/docs"), URL);
        if primaries > 1 {
            cluster.begin_migration(slot, owner, 1 - owner);
            cluster.finish_migration(slot, owner, 1 - owner);
            assert_eq!(gateway.location("/docs"), URL);
        }
    }
}

#[test]
fn a_frozen_primary_holds_up_no_request_for_another_nodes_link() {
    let cluster = Cluster::with(3, &["cluster-node-timeout 600000"]);
    let codes = [0, 1, 2].map(|node| {
        let code = (0..)
            .map(|n| format!("c{n}"))
            .find(|code| cluster.owner(cluster.slot(code)) == node)
            .unwrap();
        cluster.nodes[node].client().run(format!("SHORTEN.ALIAS {code} {URL}"));
        format!("/{code}")
    });
    let slot = cluster.slot(&codes[1][1..]);
    let [patient, hasty] = ["9999", "0.3"].map(|timeout| {
        Gateway::start(&cluster.nodes[0].url(), &["--threads", "1", "--redis-timeout", timeout])
    });
    codes.iter().for_each(|code| drop(patient.location(code)));
    wait_until("it has connected", || hasty.get("/healthz").status == 200);
    cluster.nodes[0].set_frozen(true);
    hasty.refuses("/healthz", 503);

    // Whatever waited for the frozen node would wait for hours.
    let stuck = ask(&patient.address, "GET", &codes[0], &[BROWSER]);
    for (from, to) in [(1, 2), (2, 1)] {
        cluster.begin_migration(slot, from, to);
        cluster.finish_migration(slot, from, to);
        cluster.nodes[to].client().run("CLIENT KILL TYPE normal");
        (0..20).for_each(|round| drop(patient.location(&codes[1 + round % 2])));
    }
    cluster.nodes[0].set_frozen(false);
    assert_eq!(Answer::read(stuck).status, 302);
}

#[test]
fn a_missing_command_is_told_from_a_forbidden_key_whatever_the_user_is_called() {
    let server = Server::start();
    let url = server.url().replace("//", "//monkey:secret@");
    server.user("monkey", "~* +shorten.info");
    run(&url, &["serve", "--listen", "127.0.0.1:0"]).ends(3, &["NOPERM", "shorten.redirect_ro"]);

    server.user("monkey", "resetkeys ~link:acme:* +shorten.redirect_ro +shorten.redirect");
    let gateway = Gateway::start(&url, &["--domain", "go.example=acme"]);
    assert_eq!(gateway.get("/healthz").body, "ok\n");
    server.client().run("ACL SETUSER monkey resetkeys ~links:*");
    assert!(gateway.get("/healthz").body.contains("key patterns"));
    server.client().run("ACL SETUSER monkey %R~link:*");
    assert!(gateway.get("/healthz").body.contains("refuses to count"));
    server.client().run("ACL SETUSER monkey ~link:* -shorten.redirect");
    assert!(gateway.get("/healthz").body.contains("refuses to count"));
    server.client().run("ACL SETUSER monkey -shorten.redirect_ro");
    gateway.refuses("/healthz", 503);
}

#[test]
fn an_import_that_a_sentinel_failover_interrupts_does_not_report_success() {
    let group = SentinelGroup::start(&[]);
    let mut command = cli(&group.sentinel.url(), &["import", "-"]);
    command.args(group.flags()).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut import = command.spawn().unwrap();
    // It cannot end before the new codes that it prints have been read.
    let rows: String = (0..20_000).map(|n| format!("{URL}{n}\n")).collect();
    import.stdin.take().unwrap().write_all(rows.as_bytes()).unwrap();
    wait_until("it has begun", || group.nodes[0].client().number("DBSIZE") > 0);
    group.fail_over();
    let ended = import.wait_with_output().unwrap();
    assert!(
        ended.status.code() == Some(3)
            && String::from_utf8_lossy(&ended.stderr).contains("primary changed"),
        "{ended:?}"
    );
}

#[test]
fn the_map_of_a_node_that_is_cut_off_is_not_believed() {
    let mut cluster = Cluster::start(3);
    let cut_off = cluster.owner(cluster.slot("docs"));
    cluster.nodes[cut_off].client().run(format!("SHORTEN.ALIAS docs {URL}"));
    let replica = cluster.add_replica(cut_off);
    let gateway = Gateway::start(&cluster.nodes[cut_off].url(), &[]);
    let mut node = cluster.nodes[cut_off].client();
    if node.try_query::<()>("DEBUG DROP-CLUSTER-PACKET-FILTER -2").is_err()
        || !cluster.nodes[0].is_valkey()
    {
        return skip("this server cannot be told to ignore its cluster");
    }
    cluster.nodes[replica].client().run("CLUSTER FAILOVER TAKEOVER");
    wait_until("it knows that it is cut off", || node.text("CLUSTER INFO").contains("state:fail"));
    wait_until("the new primary counts", || {
        gateway.get("/docs").status == 302 && visits(&cluster.nodes[replica]) > 0
    });
}

#[test]
fn a_user_who_may_not_ask_for_the_slots_is_refused_rather_than_shown_one_node() {
    let cluster = Cluster::start(2);
    cluster.nodes[0].user("eraser", "~* +shorten.scan +shorten.del +cluster|nodes");
    let url = cluster.nodes[0].url().replace("//", "//eraser:secret@");
    run(&url, &["erase", URL, "--yes"]).ends(3, &["NOPERM", "cluster|slots"]);
}
