//! `config` and `namespaces add`.

use std::fs;
use std::process::{Command, Stdio};

use redis::Value;
use shorten_testkit::{Client, Cluster, Server, free_port, module, server_binary, wait_until};

use crate::deployment::Deployment;
use crate::support::{run, setting};

const E: &str = "https://example.com";

fn config(server: &Server, line: &str) -> crate::support::Run {
    run(&server.url(), &Vec::from_iter(["config"].into_iter().chain(line.split(' '))))
}

#[test]
fn one_command_stops_every_link_to_a_host_on_every_server_and_a_restart_keeps_that() {
    Deployment::each(&["appendonly yes", "appendfsync always"], |site| {
        let codes = Vec::from_iter((0..8).map(|n| format!("/c{n}")));
        site.fill(
            codes
                .iter()
                .map(|code| format!("SHORTEN.ALIAS {} https://www.bad.example{code}", &code[1..])),
        );
        let gateway = site.gateway();
        codes.iter().for_each(|code| drop(gateway.location(code)));
        site.nodes()[0].client().run("ACL SETUSER temporary on nopass ~* +@all");

        let done = site.run("config add deny-hosts bad.example").ends(0, &[]).out;
        codes.iter().for_each(|code| gateway.refuses(code, 410));
        let shown = site.run("config get deny-hosts").ends(0, &[]).out;
        let count = site.nodes().len();
        assert_eq!(done.matches("\tdeny-hosts\tchanged and stored\n").count(), count - 1, "{done}");
        assert_eq!(done.matches("\tdeny-hosts\tfollows its primary\n").count(), 1, "{done}");
        assert_eq!(shown.matches("\tdeny-hosts\tbad.example\n").count(), count);
        site.run("check").ends(0, &["nothing is wrong"]);
        site.run("config remove deny-hosts BAD.example.").ends(0, &[]);
        codes.iter().for_each(|code| drop(gateway.location(code)));

        site.run("config set deny-hosts bad.example").ends(0, &[]);
        site.run("config set audit yes").ends(0, &[]);
        let node = &mut site.nodes()[0];
        let file = fs::read_to_string(node.directory().join("redis.conf")).unwrap();
        assert!(!file.contains("temporary") && !file.contains("\nshorten."), "{file}");
        node.restart();
        assert_eq!(node.client().stat("denied_hosts"), 1);
    });
}

#[test]
fn a_server_that_gets_the_module_from_a_flag_still_starts() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let lines = format!("port {port}\nbind 127.0.0.1\nappendonly yes\nappendfsync always\n");
    fs::write(folder.path().join("redis.conf"), lines).unwrap();
    let url = format!("redis://127.0.0.1:{port}");
    for denied in [0, 1] {
        let mut server = Command::new(server_binary());
        server.args(["redis.conf", "--loadmodule"]).arg(module()).current_dir(&folder);
        let mut server = server.stdout(Stdio::null()).spawn().unwrap();
        let mut answer = None;
        wait_until("it serves or has given up", || {
            let ask = |mut client: Client| client.try_query::<Value>("DBSIZE").map(|_| client);
            answer = Client::connect(&url).and_then(ask).ok().map(|mut it| it.stat("denied_hosts"));
            answer.is_some() || server.try_wait().unwrap().is_some()
        });
        let runs = [["add", "deny-hosts", "bad.example"], ["add", "schemes", "ftp"]]
            .map(|words| run(&url, &[&["config"][..], &words].concat()).code);
        server.kill().unwrap();
        server.wait().unwrap();
        assert_eq!((answer, runs), (Some(denied), [0, 0]));
    }
}

#[test]
fn a_setting_is_saved_only_if_that_is_asked_for() {
    let server = Server::start();
    let file = || fs::read_to_string(server.directory().join("redis.conf")).unwrap();
    assert!(config(&server, "set audit yes").ends(0, &[]).out.contains("changed, and not saved"));
    assert!(!file().contains("shorten.audit"));
    assert!(
        config(&server, "set audit yes --save").ends(0, &[]).out.contains("unchanged and saved")
    );
    assert!(file().contains("shorten.audit yes"));
}

#[test]
fn the_policy_and_a_setting_are_shown_together_and_told_apart() {
    let server = Server::with(&["shorten.deny-hosts own.example"]);
    server.client().run("CONFIG SET maxmemory 1");
    config(&server, "add deny-hosts bad.example").ends(0, &[]);
    let shown = config(&server, "get deny-hosts").out;
    assert!(
        shown.ends_with("\town.example bad.example\t(its own setting: own.example)\n"),
        "{shown}"
    );
    config(&server, "remove deny-hosts own.example")
        .ends(1, &["shorten.deny-hosts has it", "--setting"]);
    config(&server, "remove deny-hosts own.example --setting").ends(0, &[]);
    assert_eq!(server.client().stat("denied_hosts"), 1);

    for (line, remark) in [
        ("add allow-hosts a.example", "now no other host is allowed"),
        ("remove allow-hosts a.example", "now every host is allowed"),
        ("add ns-allow-hosts acme=a.example", "changed and stored\n"),
        ("remove ns-allow-hosts acme=a.example", "now allow-hosts applies to \"acme\""),
    ] {
        assert!(config(&server, line).ends(0, &[]).out.contains(remark), "{line}");
    }
}

#[test]
fn a_replica_that_does_not_follow_is_named() {
    let (primary, replica) = (Server::start(), Server::start());
    replica.follow(&primary);
    replica.client().run("CLIENT PAUSE 100000 WRITE");
    config(&primary, "add deny-hosts bad.example").ends(1, &["has not followed its primary"]);
}

#[test]
fn a_policy_that_only_a_replica_still_has_is_copied_back() {
    let (mut primary, replica) = (Server::start(), Server::start());
    replica.follow(&primary);
    config(&primary, "add deny-hosts bad.example").ends(0, &[]);
    primary.restart();
    replica.catch_up(&primary);
    config(&primary, "add max-links acme=5").ends(1, &["only the replica", "config sync"]);
    config(&primary, "sync").ends(0, &[]);
    assert_eq!([&primary, &replica].map(|server| server.client().stat("denied_hosts")), [1, 1]);
}

#[test]
fn a_server_that_refuses_writes_can_still_take_a_host_down() {
    let server = Server::with(&["min-replicas-to-write 1"]);
    config(&server, "add deny-hosts bad.example").ends(1, &["NOREPLICAS", "--setting"]);
    config(&server, "add deny-hosts bad.example --setting").ends(0, &[]);
    assert_eq!(server.client().stat("denied_hosts"), 1);
}

#[test]
fn sync_copies_the_latest_policy_but_drops_no_denied_host() {
    let mut cluster = Cluster::start(2);
    config(&cluster.nodes[0], "add deny-hosts bad.example").ends(0, &[]);
    config(&cluster.nodes[0], "add max-links acme=5").ends(0, &[]);
    cluster.add_node();
    let [first, second, new] = &cluster.nodes[..] else { panic!() };
    let dumps = || [first, second, new].map(|node| node.client().text("SHORTEN.POLICY DUMP"));
    let found = run(&first.url(), &["check"]).ends(1, &["1 finding"]).out;
    assert!(found.contains(&format!(":{}: it lacks the policy", new.port)), "{found}");

    new.client().run("SHORTEN.POLICY ADD deny-hosts worse.example");
    let before = dumps();
    config(first, "sync").ends(1, &[&format!(":{} has deny-hosts worse.example", new.port)]);
    run(&first.url(), &["namespaces", "add", "beta"]).ends(1, &["config sync first"]);
    assert_eq!(dumps(), before);
    config(first, "add deny-hosts worse.example").ends(0, &["run shorten-cli config sync"]);
    let done = config(first, "sync").ends(0, &[]).out;
    assert!(done.contains("only in memory") && done.contains("; max-links +acme=5"), "{done}");
    run(&first.url(), &["check"]).ends(0, &[]);

    // Two changes that each reached one primary have the same version.
    first.client().run("SHORTEN.POLICY ADD deny-hosts worst.example");
    second.client().run("SHORTEN.POLICY ADD max-links beta=1");
    assert!(config(second, "sync").ends(0, &[]).out.contains("; max-links -beta=1"));
    assert!(dumps().iter().all(|dump| dump.contains("version 5\n") && dump.contains("worst")));
}

#[test]
fn one_command_gives_a_tenant_its_domain_cap_hosts_and_acl_rule() {
    Deployment::each(&[], |site| {
        let add = "namespaces add acme --base-url https://go.acme.example --max-links 7 \
                   --allow-hosts example.com,acme.example --deny-hosts old.example.com";
        let rule = site.run(add).ends(0, &["acme is ready"]).out;
        assert_eq!(site.run(add).ends(0, &[]).out, rule);
        assert!(rule.starts_with("~link:acme:* "));
        site.add_user("acme", &rule);
        let share = if matches!(site, Deployment::Cluster(_)) { 4 } else { 7 };
        let mut tenant = site.nodes()[0].user("acme", "");
        let shorten = |url: &str| format!("SHORTEN {url}/{{b}} NS acme FULL FRESH");
        for _ in 0..share {
            assert!(tenant.text(shorten(E)).starts_with("https://go.acme.example/"));
        }
        tenant.refuses(shorten(E), "QUOTA", "acme");
        tenant.refuses(shorten("https://other.example"), "DENIED", "ns-allow-hosts");
        tenant.refuses(shorten("https://old.example.com"), "DENIED", "ns-deny-hosts");
        for line in ["EXPAND b", "SHORTEN.POLICY GET", "SCAN 0", "INFO", "CLIENT KILL TYPE pubsub"]
        {
            assert!(tenant.error(line).starts_with("NOPERM"), "{line}");
        }
        site.run_as("acme", "list --ns acme").ends(0, &[]);
        site.run("check").ends(0, &[]);

        let before = site.nodes()[0].client().text("SHORTEN.POLICY DUMP");
        for (line, cause) in [
            ("Acme", "only in case"),
            ("beta --base-url http://GO.acme.example/", "another namespace's"),
            ("beta --max-links 3 --allow-hosts https://beta.example/", "not a host name"),
            ("beta --base-url beta.example", "scheme"),
        ] {
            site.run(&format!("namespaces add {line}")).ends(2, &[cause]);
        }
        assert_eq!(site.nodes()[0].client().text("SHORTEN.POLICY DUMP"), before);
    });
}

#[test]
fn the_printed_rule_has_every_command_on_links() {
    let server = Server::with(&["shorten.prefix a*b:"]);
    let rule = run(&server.url(), &["namespaces", "add", "acme"]).ends(0, &[]).out;
    let mut commands: Vec<String> = server.client().get("COMMAND LIST FILTERBY MODULE shorten");
    commands.retain(|name| !rule.split_whitespace().any(|word| word[1..] == *name));
    commands.retain(|name| !name.starts_with("shorten.policy"));
    commands.sort();
    assert_eq!(commands, ["shorten.acl-probe", "shorten.restore"]);
    let mut tenant = server.user("acme", &format!("{rule} +get"));
    tenant.run(format!("SHORTEN {E} NS acme"));
    assert!(tenant.error("GET aXb:acme:1").starts_with("NOPERM"));
}

#[test]
fn settings_are_edited_entry_by_entry_from_any_one_address() {
    let (primary, replica) = (Server::start(), Server::start());
    replica.follow(&primary);
    let url = replica.url().replace("127.0.0.1", "localhost");
    for (line, name, value) in [
        ("add max-links acme=5 =9", "max-links", "acme=5 =9"),
        ("add shorten.MAX-LINKS acme=6", "max-links", "acme=6 =9"),
        ("remove max-links acme", "max-links", "=9"),
        (
            "add ns-deny-hosts a=x.example a=y.example a=X.example",
            "ns-deny-hosts",
            "a=X.example a=y.example",
        ),
        ("remove ns-deny-hosts a=*.x.example b=y.example", "ns-deny-hosts", "a=y.example"),
        (
            "add base-url https://s.example/a,b/ acme=https://t.example/",
            "base-url",
            "https://s.example/a,b/ acme=https://t.example/",
        ),
        ("set deny-existing no", "deny-existing", "no"),
    ] {
        let done =
            run(&url, &Vec::from_iter(["config", "--setting"].into_iter().chain(line.split(' '))))
                .ends(0, &[]);
        assert_eq!(done.out.lines().count(), 2, "{done:?}");
        assert_eq!([&primary, &replica].map(|server| setting(server, name)), [value; 2]);
    }
    assert!(
        run(&url, &["config", "add", "deny-hosts", "a.example", "--setting"])
            .out
            .contains("deny-existing is no")
    );
    run(&url, &["config", "add", "deny-hosts", "acme=b.example"]).ends(1, &["not a host name"]);
    run(&url, &["config", "add", "audit", "yes"]).ends(2, &["not a list"]);
    run(&url, &["config", "get", "nothing"]).ends(1, &["no setting shorten.nothing"]);
    run(&url, &["config", "get", "*"]).ends(2, &[]);
    assert_eq!(setting(&primary, "deny-hosts"), "a.example");
}

#[test]
fn operators_who_add_at_the_same_moment_lose_no_entry() {
    let server = Server::start();
    for round in 0..15 {
        std::thread::scope(|scope| {
            for name in ["a", "b"] {
                let (url, host) = (server.url(), format!("{name}{round}.example"));
                scope.spawn(move || {
                    run(&url, &["config", "add", "deny-hosts", &host]).ends(0, &[]);
                    run(&url, &["config", "add", "deny-hosts", &host, "--setting"]).ends(0, &[]);
                });
            }
        });
    }
    assert_eq!(setting(&server, "deny-hosts").split(' ').count(), 30);
    assert_eq!(server.client().stat("denied_hosts"), 60);
}
