//! The commands of docs/runbooks.md, run as they stand there.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use shorten_testkit::{Client, Cluster, SentinelGroup, Server, repository, wait_until};

use crate::deployment::Deployment;

const E: &str = "https://example.com";

/// The shell blocks under a heading.
fn blocks(heading: &str) -> Vec<String> {
    let page = fs::read_to_string(repository().join("docs/runbooks.md")).unwrap();
    let section =
        page.split_once(&format!("# {heading}\n")).unwrap().1.split("\n##").next().unwrap();
    section.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect()
}

#[track_caller]
fn follow(site: &Deployment, steps: &str, folder: &Path, variables: &[(&str, &str)]) -> String {
    let ((url, flags), program) = (site.address(), env!("CARGO_BIN_EXE_shorten-cli"));
    let redis_cli = std::env::var("REDIS_CLI").unwrap_or("redis-cli".into());
    let script = format!(
        "set -euo pipefail\nshorten-cli() {{ '{program}' \"$@\" {}; }}\nredis-cli() {{ command '{redis_cli}' \"$@\"; }}\n{}{steps}",
        flags.join(" "),
        blocks("Runbooks").concat(),
    );
    let mut shell = Command::new("bash");
    shell
        .args(["-c", &script])
        .env("REDIS_URL", url)
        .env("no_proxy", "*")
        .envs(variables.iter().copied());
    let output = shell.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{steps}\n{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn has_text(path: &Path, text: &str) -> bool {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|entry| has_text(&entry.path(), text)),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(text),
    }
}

#[test]
fn takedown_onboarding_and_offboarding() {
    Deployment::each(&[], |site| {
        let folder = tempfile::tempdir().unwrap();
        site.fill([
            "SHORTEN.ALIAS phish https://bad.example/".into(),
            format!("SHORTEN.ALIAS docs {E} NS acme MAXVISITS 5"),
        ]);
        let tenant = [("TENANT", "acme"), ("DOMAIN", "go.acme.example"), ("PASSWORD", "secret")];
        site.run("namespaces add acme --base-url https://go.acme.example/")
            .ends(2, &["default namespace has links", "config add base-url"]);
        site.run("config add base-url https://s.example/").ends(0, &[]);
        follow(site, &blocks("Onboarding a tenant").concat(), folder.path(), &tenant);
        site.run_as("acme", "qr docs --ns acme").ends(0, &[]);
        let [stop, close_caches, disable, undo] = &blocks("Takedown")[..] else { panic!() };
        let host = [("HOST", "bad.example")];
        assert!(
            follow(site, &(stop.clone() + close_caches), folder.path(), &host).contains("blocked")
        );
        assert_eq!(site.send::<Option<String>>(["EXPAND phish"]), [None]);
        follow(site, disable, folder.path(), &host);
        site.run("config remove deny-hosts bad.example").ends(0, &[]);
        assert_eq!(site.send::<Option<String>>(["EXPAND phish"]), [None]);
        site.run("config add deny-hosts bad.example").ends(0, &[]);
        follow(site, undo, folder.path(), &host);
        assert_eq!(site.send::<String>(["EXPAND phish"]), ["https://bad.example/"]);

        follow(site, &blocks("Offboarding a tenant").concat(), folder.path(), &tenant);
        assert_eq!(site.send::<Option<String>>(["SHORTEN.VISIT docs NS acme"]), [None]);
        assert!(
            site.nodes()
                .iter()
                .all(|node| node.client().get::<Vec<String>>("ACL USERS") == ["default"])
        );

        site.fill(["SHORTEN.DEL docs NS acme PURGE"]);
        site.run(&format!("import {}/acme.jsonl", folder.path().display())).ends(0, &[]);
        assert_eq!(site.send::<String>(["SHORTEN.VISIT docs NS acme"]), [E]);
    });
}

fn address(server: &Server) -> String {
    format!("127.0.0.1:{}", server.port)
}

#[test]
fn a_backup_brings_back_the_links_and_the_policy() {
    let [save, restore] = &blocks("Backup and restore")[..] else { panic!() };
    let folder = tempfile::tempdir().unwrap();
    let mut old = Deployment::Cluster(Cluster::start(2));
    old.fill([format!("SHORTEN.ALIAS docs {E}")]);
    old.run("config add deny-hosts bad.example").ends(0, &[]);
    let primary = address(&old.nodes()[0]);
    follow(&old, save, folder.path(), &[("PRIMARY", &primary)]);

    Deployment::each(&[], |site| {
        let primary = address(&site.nodes()[0]);
        follow(site, restore, folder.path(), &[("PRIMARY", &primary)]);
        assert_eq!(site.send::<String>(["EXPAND docs"]), [E]);
        assert!(site.nodes().iter().all(|node| node.client().stat("denied_hosts") == 1));
    });
}

#[test]
fn a_new_primary_has_the_policy_before_its_first_link() {
    let [join, settle] = &blocks("Adding a node")[..] else { panic!() };
    let mut site = Deployment::Cluster(Cluster::start(2));
    site.fill(["SHORTEN.ALIAS phish https://bad.example/"]);
    site.run("config add deny-hosts bad.example").ends(0, &[]);
    let node = Server::with(&["cluster-enabled yes"]);
    let (new, primary) = (address(&node), address(&site.nodes()[0]));
    follow(&site, join, Path::new("."), &[("NEW", &new), ("PRIMARY", &primary)]);

    let Deployment::Cluster(cluster) = &mut site else { panic!() };
    cluster.nodes.push(node);
    cluster.wait_until_agreed();
    // The second has the first primary's policy key.
    for slot in [cluster.slot("phish"), 8191] {
        let from = cluster.owner(slot);
        cluster.begin_migration(slot, from, 2);
        cluster.finish_migration(slot, from, 2);
        cluster.wait_until_agreed();
        assert_eq!(cluster.nodes[2].client().stat("denied_hosts"), 1);
    }
    follow(&site, settle, Path::new("."), &[]);
    assert_eq!(site.send::<Option<String>>(["EXPAND phish"]), [None]);
    let state = |node: &Server| node.client().info("shorten", "shorten_policy_state");
    assert_eq!(Vec::from_iter(site.nodes().iter().map(state)), ["saved"; 3]);
}

#[test]
fn erasure_reaches_the_aof_the_rdb_file_and_the_slow_log() {
    Deployment::each(&["appendonly yes", "rdbcompression no"], |site| {
        let url = format!("{E}/private-person");
        for node in site.nodes() {
            wait_until("the first AOF is written", || {
                node.client().info("persistence", "aof_rewrite_in_progress") == "0"
            });
            node.client().run("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 9999");
        }
        site.fill((0..8).map(|n| format!("SHORTEN.ALIAS c{n} {url}")));
        for node in site.nodes() {
            wait_until("the URL is on disk", || {
                node.client().try_query::<()>("SAVE").is_ok()
                    && has_text(&node.directory().join("dump.rdb"), &url)
            });
        }
        site.run("config set audit yes").ends(0, &[]);
        follow(site, &blocks("Erasure").concat(), Path::new("."), &[("URL", &url)]);
        for node in site.nodes() {
            wait_until("the old files are gone", || !has_text(node.directory(), &url));
            assert!(
                !format!("{:?}", node.client().get::<redis::Value>("SLOWLOG GET -1"))
                    .contains(&url)
            );
        }
    });
}

#[test]
fn a_planned_failover() {
    Deployment::each(&[], |site| {
        let [before, alone, by_sentinel, in_cluster, after] = &blocks("Failover")[..] else {
            panic!()
        };
        let gateway = site.gateway();
        let [primary, replica] = [0, site.nodes().len() - 1].map(|at| address(&site.nodes()[at]));
        let (switch, sentinel) = match &*site {
            Deployment::Standalone(_) => (alone, String::new()),
            Deployment::Sentinel(group) => (by_sentinel, address(&group.sentinel)),
            Deployment::Cluster(_) => (in_cluster, String::new()),
        };
        let mut variables = [
            ("PRIMARY", &*primary),
            ("REPLICA", &replica),
            ("SENTINEL", &sentinel),
            ("NAME", SentinelGroup::NAME),
            ("GATEWAY", &gateway.address),
        ];
        follow(site, before, Path::new("."), &variables);
        follow(site, switch, Path::new("."), &variables);
        wait_until("the roles have changed", || {
            // A Sentinel closes the clients of a node whose role it changes.
            let role = |node: &Server| {
                let info = Client::connect(&node.url())
                    .and_then(|mut client| client.try_query::<String>("INFO replication"));
                info.unwrap_or_default()
            };
            role(&site.nodes()[0]).contains("master_link_status:up")
                && role(site.nodes().last().unwrap()).contains("role:master")
        });
        // Without Sentinel or a cluster, the operator points the gateway at the new primary.
        let moved = crate::support::Gateway::start(&format!("redis://{replica}"), &[]);
        if matches!(site, Deployment::Standalone(_)) {
            variables[4].1 = &moved.address;
        }
        assert!(follow(site, after, Path::new("."), &variables).contains("ok\n"));
    });
}

#[test]
fn no_one_time_link_opens_twice_in_a_planned_sentinel_failover() {
    const LINKS: usize = 3000;
    let group = SentinelGroup::start(&[]);
    let sentinel = address(&group.sentinel);
    let site = Deployment::Sentinel(group);
    site.fill((0..LINKS).map(|n| format!("SHORTEN.ALIAS {n} {E} MAXVISITS 1")));
    let gateway = site.gateway();
    // A person who gets the 503 page presses its button again.
    let opens = |n: usize, token| {
        let mut status = 503;
        wait_until("it is decided", || {
            status = gateway.submit(&format!("/{n}"), token).status;
            status != 503
        });
        status == 303
    };
    let opened = thread::scope(|scope| {
        let visitors = scope.spawn(|| {
            let paced = (0..LINKS).inspect(|_| thread::sleep(Duration::from_millis(1)));
            paced.filter(|&n| opens(n, "first")).count()
        });
        let variables = [("SENTINEL", &*sentinel), ("NAME", SentinelGroup::NAME)];
        follow(&site, &blocks("Failover")[2], Path::new("."), &variables);
        visitors.join().unwrap()
    });
    wait_until("it has followed", || gateway.get("/healthz").body == "ok\n");
    assert_eq!((opened, (0..LINKS).filter(|&n| opens(n, "second")).count()), (LINKS, 0));
}
