//! `config` and `check`.

use std::fs;

use shorten_testkit::{Server, faulty_module, module, wait_until};

use crate::deployment::Deployment;
use crate::support::run;

fn setting(server: &Server, name: &str) -> String {
    server.client().get::<(String, String)>(format!("CONFIG GET shorten.{name}")).1
}

#[test]
fn one_command_stops_every_link_to_a_host_on_every_server_and_saves_that() {
    Deployment::each(&[], |site| {
        let codes = Vec::from_iter((0..8).map(|n| format!("/c{n}")));
        site.fill(
            codes
                .iter()
                .map(|code| format!("SHORTEN.ALIAS {} https://www.bad.example{code}", &code[1..])),
        );
        let gateway = site.gateway();
        codes.iter().for_each(|code| drop(gateway.location(code)));

        let done = site.run("config add deny-hosts bad.example").ends(0, &[]);
        codes.iter().for_each(|code| gateway.refuses(code, 410));
        let shown = site.run("config get deny-hosts").ends(0, &[]).out;
        assert_eq!(
            (done.out.lines().count(), shown.lines().count()),
            (site.nodes().len(), site.nodes().len())
        );
        for node in site.nodes() {
            assert!(
                done.out.contains(&format!(":{}\tdeny-hosts\tchanged and saved\n", node.port)),
                "{done:?}"
            );
            assert!(shown.contains(&format!(":{}\tdeny-hosts\tbad.example\n", node.port)));
            let saved = fs::read_to_string(node.directory().join("redis.conf")).unwrap();
            assert!(saved.contains("shorten.deny-hosts \"bad.example\""));
        }
        site.run("check").ends(0, &["nothing is wrong"]);
        site.run("config remove deny-hosts BAD.example.").ends(0, &[]);
        codes.iter().for_each(|code| drop(gateway.location(code)));
    });
}

#[test]
fn drift_and_a_missed_server_are_named() {
    Deployment::each(&[], |site| {
        let is_remembered = !matches!(site, Deployment::Standalone(_));
        let replica = site.nodes().last().unwrap();
        replica.client().run("CONFIG SET shorten.deny-hosts bad.example shorten.worker-id 3 maxmemory-policy allkeys-lru");
        let name = format!("127.0.0.1:{}", replica.port);
        let found = site.run("check").ends(1, &["2 findings"]).out;
        assert!(found.contains(&format!("{name}: maxmemory-policy allkeys-lru")), "{found}");
        assert!(
            found.contains("shorten.deny-hosts differs")
                && found.contains(&format!("\"bad.example\" on {name}"))
        );

        site.nodes().last().unwrap().client().run("MODULE UNLOAD shorten");
        assert!(
            site.run("check")
                .ends(1, &[])
                .out
                .contains(&format!("{name}: this server has no shorten module"))
        );
        site.run("config set audit yes").ends(1, &[&format!("{name} was missed")]);
        assert_eq!(setting(&site.nodes()[0], "audit"), "yes");
        // A lone primary forgets a replica that is down.
        site.nodes().last_mut().unwrap().kill();
        if is_remembered {
            site.run("config set audit no")
                .ends(1, &[&format!("{name} was missed"), "Missed 1 of"]);
        }
    });
}

#[test]
fn lists_are_edited_entry_by_entry_from_any_one_address() {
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
            "a=x.example a=y.example",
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
            run(&url, &Vec::from_iter(["config"].into_iter().chain(line.split(' ')))).ends(0, &[]);
        assert_eq!(done.out.lines().count(), 2, "{done:?}");
        assert_eq!([&primary, &replica].map(|server| setting(server, name)), [value; 2]);
    }
    assert!(
        run(&url, &["config", "add", "deny-hosts", "a.example"])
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
                scope
                    .spawn(move || run(&url, &["config", "add", "deny-hosts", &host]).ends(0, &[]));
            }
        });
    }
    assert_eq!(setting(&server, "deny-hosts").split(' ').count(), 30);
}

#[test]
fn check_finds_damaged_and_orphaned_keys_and_changes_nothing() {
    Deployment::each(&[], |site| {
        site.fill(
            ["a", "b", "c", "d", "e", "fine"]
                .map(|code| format!("SHORTEN.ALIAS {code} https://example.com/ NS t")),
        );
        let deduped: Vec<String> = site.send([
            "SHORTEN https://example.com/d USING counter DEDUPE",
            "SHORTEN https://example.com/e USING counter DEDUPE",
        ]);
        site.fill([
            "SHORTEN.VISIT a NS t VISITOR ann",
            "SHORTEN.VISIT fine NS t VISITOR ann",
            "SHORTEN.DEL e NS t ERASE",
            "SET link:other:key 1",
        ]);
        site.run("check").ends(0, &["nothing is wrong"]);

        site.fill([
            "DEL link:t:{a}".into(),
            format!("DEL link:{{{}}}", deduped[0]),
            "HDEL link:t:{b} format".into(),
            "HSET link:t:{c} maxvisits many".into(),
            "SET link:t:{d}:stats x".into(),
            "SET link:{raw} no-url".into(),
            "SET link:t:{ids}:counter x".into(),
        ]);
        let changes = |site: &mut Deployment| site.nodes()[0].client().text("DEBUG DIGEST");
        let before = changes(site);
        let found = site.run("check").ends(1, &["9 findings"]).out;
        for finding in [
            "{a}:stats\": orphaned",
            "{a}:visitors\": orphaned",
            "orphaned: a DEDUPE entry",
            "{b}\": damaged: a hash",
            "{c}\": damaged: its maxvisits",
            "{d}:stats\": damaged",
            "{raw}\": damaged: a string that is no link",
            "{ids}:counter\": damaged",
        ] {
            assert!(found.contains(finding), "no {finding} in\n{found}");
        }
        assert_eq!(changes(site), before);
    });
}

#[test]
fn check_finds_a_link_that_expand_does_not() {
    let server = Server::custom(Some(faulty_module()), &["databases 1"]);
    server.client().batch::<()>([
        "SHORTEN.FAULT BLOOM-IGNORES-EVENTS",
        "SET link:{hidden} https://example.com/",
    ]);
    assert!(
        run(&server.url(), &["check"])
            .ends(1, &["2 findings"])
            .out
            .contains("EXPAND does not find")
    );
}

#[test]
fn check_finds_links_under_another_prefix() {
    for (line, is_certain) in [
        ("SHORTEN https://example.com/", true),
        ("SHORTEN https://example.com/ FRESH NS acme", true),
        ("SHORTEN https://example.com/ USING counter", false),
    ] {
        let server = Server::without_module(&[]);
        let (mut client, file) = (server.client(), module().display());
        let neighbours =
            ["SET user:{1} ann", "HSET page:{1} url https://example.com/", "RPUSH q:{1} a"];
        client.batch::<()>(neighbours);
        client.batch::<()>([&format!("MODULE LOADEX {file} CONFIG shorten.prefix go:"), line]);
        run(&server.url(), &["check"]).ends(0, &[]);

        client.batch::<()>(["MODULE UNLOAD shorten", &format!("MODULE LOAD {file}")]);
        let found = run(&server.url(), &["check"]).ends(1, &["1 finding"]).out;
        assert!(found.starts_with("links under the prefix \"go:"), "{found}");
        // A URL alone may be another program's.
        client.run("SHORTEN https://example.com/new");
        run(&server.url(), &["check"]).ends(is_certain.into(), &[]);
    }
}

#[test]
fn check_finds_deny_files_that_differ_or_have_gone() {
    let files = ["a.example", "b.example"].map(|host| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, host).map(|()| file).unwrap()
    });
    let [primary, replica] = files
        .each_ref()
        .map(|file| Server::with(&[&format!("shorten.deny-file {}", file.path().display())]));
    replica.follow(&primary);
    assert!(
        run(&primary.url(), &["check"]).ends(1, &["1 finding"]).out.contains("deny-file differ")
    );
    fs::write(&files[1], "A.example # the same now").unwrap();
    wait_until("they agree", || run(&primary.url(), &["check"]).code == 0);
    drop(files);
    wait_until("the loss is found", || {
        run(&primary.url(), &["check"]).out.matches("cannot be read").count() == 2
    });
}

#[test]
fn a_takedown_works_on_a_full_server() {
    let server = Server::with(&["shorten.deny-hosts ok.example"]);
    server.client().run("CONFIG SET maxmemory 1");
    run(&server.url(), &["config", "add", "deny-hosts", "bad.example"]).ends(0, &[]);
    assert_eq!(setting(&server, "deny-hosts"), "ok.example bad.example");
}
