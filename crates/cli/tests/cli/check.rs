//! `check`.

use std::fs;

use shorten_testkit::{Server, faulty_module, module, wait_until};

use crate::deployment::Deployment;
use crate::support::{run, setting};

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
            "PFADD link:t:{a}:visitors ann".into(),
            "APPEND link:t:{b} x".into(),
            "DEL link:t:{c}".into(),
            "HSET link:t:{c} format 1 url https://example.com/ maxvisits many".into(),
            "HSET link:t:{hash} url https://example.com/".into(),
            "SET link:t:{d}:stats x".into(),
            "SET link:{raw} no-url".into(),
            "SET link:t:{ids}:counter x".into(),
        ]);
        let changes = |site: &mut Deployment| site.nodes()[0].client().text("DEBUG DIGEST");
        let before = changes(site);
        let found = site.run("check").ends(1, &["10 findings"]).out;
        for finding in [
            "{a}:stats\": orphaned",
            "{a}:visitors\": orphaned",
            "orphaned: a DEDUPE entry",
            "{b}\": damaged: ERR the link's record",
            "{hash}\": damaged: a hash",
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
fn check_finds_a_policy_whose_key_has_gone_or_is_damaged() {
    let server = Server::start();
    let mut client = server.client();
    client.run("SHORTEN.POLICY ADD deny-hosts bad.example");
    let [key]: [String; 1] = client.get("KEYS *");
    for (harm, cause) in [("FLUSHALL".into(), "has gone"), (format!("SET {key} x"), "is damaged")] {
        client.run(harm);
        wait_until("it is found", || run(&server.url(), &["check"]).out.contains(cause));
        run(&server.url(), &["config", "sync"]).ends(0, &[]);
        run(&server.url(), &["check"]).ends(0, &[]);
    }
}

#[test]
fn check_finds_entries_for_a_namespace_in_other_letters() {
    let server = Server::with(&["shorten.max-links \"Acme=5 Beta=5 new=1\""]);
    server.client().batch::<()>([
        "SHORTEN.POLICY ADD ns-deny-hosts ACME=bad.example",
        "SHORTEN https://example.com/ NS acme",
        "SHORTEN https://example.com/ NS beta",
        "SHORTEN https://example.com/ NS Beta",
    ]);
    let found = run(&server.url(), &["check"]).ends(1, &["2 findings"]).out;
    assert!(found.contains(
        "max-links has an entry for \"Acme\", which does not apply to the namespace \"acme\""
    ));
    assert!(found.contains("ns-deny-hosts has an entry for \"ACME\""));
}

#[test]
fn check_finds_users_who_can_list_the_codes_of_others() {
    let server = Server::start();
    let secret = server.client().text("SHORTEN https://example.com/ MAXVISITS 1 NS beta");
    let mut lister = server.user("lister", "~link:acme:* +keys");
    assert!(lister.get::<Vec<String>>("KEYS *")[0].contains(&secret));
    for rules in [
        "scanner on ~link:acme:* %W~* +scan",
        "cache on ~cache:* +@all",
        "backup on %R~link:* +scan +get",
        "gone off +@all",
        "tenant on ~link:acme:* +shorten.scan",
    ] {
        server.client().run(format!("ACL SETUSER {rules}"));
    }
    let found = run(&server.url(), &["check"]).ends(1, &["3 findings"]).out;
    for part in
        ["\"lister\" has +keys,", "\"scanner\" has +scan,", "\"cache\" has +scan +keys +randomkey"]
    {
        assert!(found.contains(part), "{found}");
    }
    server.user("checker", "~* +@all -acl");
    let url = server.url().replace("//", "//checker:secret@");
    run(&url, &["check"]).ends(0, &["ACL users were not checked"]);
}
