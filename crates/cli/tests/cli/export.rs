//! Export, and that import restores what it wrote.

use std::collections::BTreeMap;
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::process::Stdio;
use std::{fs, thread};

use redis::{ConnectionLike, Value};
use shorten_testkit::{Cluster, IntoCommand, Server, cmd, wait_until};

use crate::support::{cli, contents, import, run};

const TITLES: [&str; 6] = ["=1+1", "'@quoted", " padded ", "a,\"b\"\r\nc", "NULL", "\t-2"];

/// Makes links of every kind, and returns the words that name each.
fn fill(redis: &mut dyn ConnectionLike) -> Vec<String> {
    let mut names = Vec::new();
    let mut send = |line: &str| {
        let line = line.replace("URL", "https://example.com/a,b");
        line.into_command().query::<Value>(redis).unwrap()
    };
    for line in [
        "SHORTEN URL",
        "SHORTEN URL/2 FRESH",
        "SHORTEN URL USING counter",
        "SHORTEN URL USING snowflake",
        "SHORTEN URL USING counter NS team",
        "SHORTEN.RESTORE -é URL PXAT 4000000000123 CREATED 5 TAG =a TAG b|c TAG d,e NS team",
        "SHORTEN.ALIAS soon URL NOTBEFORE 4000000000 PXAT 253402300799000 TAG a TAG b",
        "SHORTEN.RESTORE used URL MAXVISITS 2 VISITS 2",
        "SHORTEN.RESTORE off URL MAXVISITS 5 VISITS 1 DISABLED",
        "SHORTEN.ALIAS v1.2/é URL NOCASE EXACT PASSWORD sesame TARGET share:9 URL TARGET share:9 URL",
        "SHORTEN.RESTORE a/b URL RETIRED NOCASE",
        "SHORTEN.RESTORE gone URL TITLE old VISITS 3 EX 1000",
    ] {
        let code: String = redis::from_redis_value(send(line)).unwrap();
        names.push(code + if line.ends_with("team") { " NS team" } else { "" });
    }
    send(&format!("SHORTEN.VISIT {}", names[0]));
    send(&format!("SHORTEN.DEL {} FORCE", names[1]));
    send("SHORTEN.REDIRECT v1.2/é PASSWORD sesame DEVICE linux");
    send("SHORTEN.DEL gone");
    // Plain links have no creation time, and gain none by being retired or edited.
    send(&format!("SHORTEN.DEL {} FORCE", names[2]));
    send(&format!("SHORTEN.EDIT {} FORCE TITLE mine", names[3]));
    for (index, title) in TITLES.iter().enumerate() {
        let code = format!("t{index}");
        cmd!("SHORTEN.ALIAS", code, "https://example.com/", "TITLE", title).exec(redis).unwrap();
        names.push(code);
    }
    names
}

fn describe(redis: &mut dyn ConnectionLike, names: &[String]) -> Vec<BTreeMap<String, Value>> {
    let info = |name| format!("SHORTEN.INFO {name} WITHHASH").into_command().query(redis).unwrap();
    names.iter().map(info).collect()
}

#[test]
fn import_restores_every_link_rule_total_and_counter() {
    let source = Server::start();
    let mut original = source.client();
    let names = fill(&mut original.connection);
    let folder = tempfile::tempdir().unwrap();
    for (file, start) in [("links.csv", "kind,"), ("links.jsonl", "{")] {
        let path = folder.path().join(file);
        let path = path.to_str().unwrap();
        run(&source.url(), &["export", "-o", path]).ends(0, &["18 links and 3 id counters"]);
        assert!(fs::read_to_string(path).unwrap().starts_with(start));

        let target = Server::with(&["shorten.prefix s[1]*"]);
        let mut copy = target.client();
        copy.run("SET s[1]*team:{ids}:counter 500");
        run(&target.url(), &["import", path]).ends(0, &[]);
        assert_eq!(
            describe(&mut copy.connection, &names),
            describe(&mut original.connection, &names)
        );
        for counter in ["{ids}:counter", "{ids}:snowflake"] {
            assert_eq!(
                copy.text(format!("GET s[1]*{counter}")),
                original.text(format!("GET link:{counter}"))
            );
        }
        assert_eq!(copy.number("GET s[1]*team:{ids}:counter"), 500);
        run(&target.url(), &["export", "--ns", "team"]).ends(0, &["2 links and 1 id counter"]);
    }
}

#[test]
fn no_csv_cell_starts_a_formula() {
    let server = Server::start();
    fill(&mut server.client().connection);
    let export = run(&server.url(), &["export"]).ends(0, &[]).out;
    assert!(export.contains(",'=1+1,"));
    for row in csv::Reader::from_reader(export.as_bytes()).records() {
        for cell in &row.unwrap() {
            assert!(!cell.trim_start().starts_with(['=', '+', '-', '@']), "{cell:?}");
        }
    }
}

#[test]
fn a_failed_export_leaves_the_old_file_alone() {
    let server = Server::start();
    server.client().run("SHORTEN.ALIAS docs https://example.com/");
    server.user("partial", "~* +@all -shorten.info");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("links.csv");
    fs::write(&path, "old").unwrap();
    let url = format!("redis://partial:secret@127.0.0.1:{}", server.port);
    run(&url, &["export", "-o", path.to_str().unwrap()]).ends(3, &["NOPERM"]);
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    server.client().run(cmd!("SET", "link:{raw}", b"\xff"));
    run(&server.url(), &["export"]).ends(1, &["\"link:{raw}\" is left out", "Exported 1 link"]);
}

#[test]
fn links_move_out_of_a_cluster_and_into_one_that_is_resharding() {
    let cluster = Cluster::start(3);
    let url = cluster.nodes[1].url();
    let names = fill(&mut cluster.connect());
    let described = describe(&mut cluster.connect(), &names);
    let list: String =
        (0..2000).map(|n| format!("https://example.com/{{{}}}/{n}\n", n % 50)).collect();
    import(&url, &list, &["--dry-run"]).ends(0, &["Would import 2,000 links"]);
    import(&url, &list, &[]).ends(0, &["Imported 2,000 links"]);
    let before = contents(&url);
    assert_eq!(before.len(), 2000 + 18 + 3);
    let export = run(&url, &["export"]).ends(0, &[]).out;

    let standalone = Server::start();
    import(&standalone.url(), &export, &[]).ends(0, &[]);
    assert_eq!(contents(&standalone.url()), before);

    for node in &cluster.nodes {
        node.client().run("FLUSHALL");
        node.client().run("CONFIG RESETSTAT");
    }
    let slot = cluster.slot("used");
    let from = cluster.owner(slot);
    let to = (from + 1) % 3;
    cluster.begin_migration(slot, from, to);
    thread::scope(|scope| {
        scope.spawn(|| import(&url, &export, &[]).ends(0, &[]));
        let mut source = cluster.nodes[from].client();
        wait_until("the import meets the moving slot", || {
            let errors = source.text("INFO errorstats");
            errors.contains("ASK") || errors.contains("TRYAGAIN")
        });
        cluster.finish_migration(slot, from, to);
    });
    cluster.wait_until_agreed();
    assert_eq!(describe(&mut cluster.connect(), &names), described);

    cluster.begin_migration(slot, to, from);
    cluster.move_key("link:{used}", to, from);
    let mut ends = [from, to].map(|index| cluster.nodes[index].client());
    ends.iter_mut().for_each(|end| end.run("CONFIG RESETSTAT"));
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(contents(&url), before));
        wait_until("the export meets the moving slot", || {
            ends.iter_mut().any(|end| end.text("INFO commandstats").contains("cluster|nodes"))
        });
        cluster.finish_migration(slot, to, from);
    });
}

#[test]
fn an_export_fails_if_a_slot_moves_while_it_runs() {
    let cluster = Cluster::start(2);
    let url = cluster.nodes[0].url();
    let list: String = (0..2000).map(|n| format!("https://example.com/{n:0200}\n")).collect();
    import(&url, &list, &[]).ends(0, &[]);
    let mut command = cli(&url, &["export"]);
    let mut export = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The export has begun, and cannot end before its output has been read.
    export.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    cluster.begin_migration(0, 0, 1);
    cluster.finish_migration(0, 0, 1);
    let ended = export.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("links could be missed"));
}

#[test]
fn an_export_is_not_for_other_users_to_read() {
    let (server, folder) = (Server::start(), tempfile::tempdir().unwrap());
    let file = folder.path().join("links.csv");
    for (before, after) in [(None, 0o600), (Some(0o644), 0o600), (Some(0o660), 0o660)] {
        before
            .into_iter()
            .for_each(|mode| fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap());
        run(&server.url(), &["export", "-o", file.to_str().unwrap()]).ends(0, &[]);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, after);
    }
    // Only root can choose any group. For others it stays their own.
    let _ = chown(&file, None, Some(1));
    let group = file.metadata().unwrap().gid();
    run(&server.url(), &["export", "-o", file.to_str().unwrap()]).ends(0, &[]);
    assert_eq!(file.metadata().unwrap().gid(), group);
}

#[test]
fn statistics_history_and_blocked_links_come_back() {
    let codes = ["few", "many", "plain", "edited", "blocked", "retired"];
    let describe = |server: &Server| {
        let ask = |code| ["SHORTEN.INFO", "SHORTEN.STATS"].map(|name| cmd!(name, code));
        server.client().batch::<redis::Value>(codes.into_iter().flat_map(ask))
    };
    let server = Server::start();
    let mut client = server.user("ann", "~* +@all");
    client.batch::<redis::Value>([
        "SHORTEN.ALIAS few https://example.com/ MAXVISITS 9",
        "SHORTEN.ALIAS many https://example.com/ EX 9000",
        "SHORTEN.RESTORE plain https://example.com/ PLAIN",
        "SHORTEN.RESTORE edited https://example.com/ PLAIN",
        "SHORTEN.EDIT edited TITLE t FORCE",
        "SHORTEN.ALIAS blocked https://bad.example/",
        "SHORTEN.ALIAS retired https://example.com/ TAG a EX 9000",
        "SHORTEN.DEL retired",
    ]);
    for (code, visits) in codes.into_iter().zip([2, 9000, 3, 1, 1]) {
        let visit = |n| format!("SHORTEN.VISIT {code} VISITOR {n} REFERRER ={} COUNTRY FR", n % 60);
        client.batch::<String>((0..visits).map(visit));
    }
    client.run("SHORTEN.POLICY ADD deny-hosts bad.example");
    let before = describe(&server);

    for format in ["csv", "jsonl"] {
        let file =
            run(&server.url(), &["export", "--format", format]).ends(0, &["block 1 link"]).out;
        client.batch::<u8>(codes.map(|code| cmd!("SHORTEN.DEL", code, "PURGE", "FORCE")));
        for flags in [&["--dry-run"][..], &[], &[]] {
            let done = import(&server.url(), &file, flags).ends(0, &["6 links"]);
            let notes = ["\n", "\"blocked\" arrives, but gets no clicks"]
                .map(|it| done.err.matches(it).count());
            assert_eq!(notes, [2, 1], "{done:?}");
        }
        assert_eq!(describe(&server), before);
        assert_eq!(client.optional_text("EXPAND blocked"), None);

        let other = Server::with(&["shorten.allow-hosts example.com"]);
        let cut_off = file.replace("AFMzA", "AFMz");
        import(&other.url(), cut_off, &[]).ends(0, &["leaving out the statistics", "6 links"]);
        assert_eq!(other.client().entry::<u64>("SHORTEN.INFO many", "visits"), 9000);
        import(&other.url(), &file, &[]).ends(0, &["arrives, but gets no clicks"]);
        assert_eq!(other.client().entry::<String>("SHORTEN.INFO blocked", "status"), "disabled");
    }

    server.user("narrow", "~* +info +scan +get +shorten.info");
    let narrow = server.url().replace("//", "//narrow:secret@");
    run(&narrow, &["export"]).ends(0, &["6 links", "needs +shorten.stats"]);
}
