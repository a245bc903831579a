//! `list`, `namespaces`, `stats --tag` and `erase`, and a tenant's export.

use serde_json::Value;
use shorten_testkit::Server;

use crate::deployment::Deployment;
use crate::support::{Run, contents, import, run};

const E: &str = "https://example.com";

/// Codes `c0` to `c29` in acme, where `cN` has N visits; a few more elsewhere.
fn fill(site: &Deployment) {
    site.fill((0..30).map(|n| {
        let (host, tag) =
            if n % 10 == 0 { ("bad.example", "spring") } else { ("example.com", "x") };
        format!(
            "SHORTEN.RESTORE c{n} https://{host}/{n} NS acme TAG {tag} VISITS {n} CREATED {}",
            1000 - n
        )
    }));
    site.fill([
        format!("SHORTEN.ALIAS docs {E}/1 TITLE \x1b[31mred"),
        format!("SHORTEN.RESTORE old {E}/1 NS beta RETIRED"),
        format!("SHORTEN {E}/1 NS beta USING counter DEDUPE"),
        "SHORTEN.VISIT c0 NS acme VISITOR ann REFERRER a.example".into(),
        "SHORTEN.VISIT c10 NS acme VISITOR bob REFERRER a.example".into(),
        "SHORTEN.VISIT c11 NS acme REFERRER other.example".into(),
    ]);
}

fn objects(run: Run) -> Vec<Value> {
    run.ends(0, &[]).out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn list_filters_sorts_and_limits_across_nodes() {
    Deployment::each(&[], |site| {
        fill(site);
        let codes = |flags: &str| {
            let links = objects(site.run(&format!("list --json {flags}")));
            Vec::from_iter(links.iter().map(|link| link["code"].as_str().unwrap().to_owned()))
        };
        assert_eq!(codes("--sort visits"), ["docs"]);
        assert_eq!(codes("--ns acme --sort visits --limit 3"), ["c29", "c28", "c27"]);
        assert_eq!(codes("--ns acme --sort created --tag spring"), ["c0", "c10", "c20"]);
        assert_eq!(codes("--all-ns --host bad.example --sort visits"), ["c20", "c10", "c0"]);
        assert_eq!((codes("--all-ns").len(), codes("--all-ns --limit 7").len()), (33, 7));
        assert_eq!(codes(&format!("--all-ns --url {E}/1")).len(), 4);
        let link = &objects(site.run("list --json --ns acme --url https://bad.example/10"))[0];
        assert_eq!(
            (&link["namespace"], &link["visits"], &link["tags"][0]),
            (&"acme".into(), &11.into(), &"spring".into())
        );

        let table = site.run("list --all-ns --sort visits --limit 1").ends(0, &[]).out;
        let cells: Vec<&str> = table.lines().nth(1).unwrap().split_whitespace().collect();
        assert_eq!(
            cells,
            ["acme", "c29", "active", "29", "1970-01-01T00:16:11Z", "https://example.com/29"]
        );
        assert_eq!(site.run("list --tag none").ends(0, &["No link matches"]).out, "");

        let sum = site.run("stats --tag spring --ns acme").ends(0, &[]).out;
        assert!(sum.contains("3 links") && sum.contains("32 visits, 2 visitors"), "{sum}");
        assert!(sum.contains("a.example  2") && !sum.contains("other.example"), "{sum}");
        site.run("stats --tag spring").ends(1, &["no link has the tag"]);
    });
}

#[test]
fn a_table_never_obeys_stored_text_and_a_damaged_key_does_not_end_it() {
    let server = Server::start();
    server.client().batch::<()>([
        "SET link:{raw} https://a.example/\x1b[2J",
        "SET link:{raw}:stats x",
        "SET link:{ok} https://b.example/",
    ]);
    let table = run(&server.url(), &["list"]).ends(1, &["the visits of raw are unknown"]).out;
    assert!(table.lines().count() == 3 && !table.contains('\x1b'), "{table}");
}

#[test]
fn namespaces_are_measured_and_dropped_without_touching_the_others() {
    Deployment::each(&[], |site| {
        fill(site);
        let usage = objects(site.run("namespaces --json"));
        let figures = |usage: &Value| {
            ["namespace", "links", "retired", "visits"]
                .map(|name| usage[name].to_string())
                .join(" ")
        };
        assert_eq!(
            Vec::from_iter(usage.iter().map(figures)),
            [r#""" 1 0 0"#, r#""acme" 30 0 438"#, r#""beta" 2 1 0"#]
        );
        assert!((3000..30_000).contains(&usage[1]["bytes"].as_u64().unwrap()));

        site.fill(["HSET link:acme:{orphan}:stats r:private.example 1"]);
        site.run("namespaces drop acme").ends(2, &["30 links", "--yes"]);
        site.run("namespaces drop acme --yes").ends(0, &["Erased 30 links", "Removed 1 other key"]);
        site.wait_for_keys("link:acme:*", 30);
        let marks = objects(site.run("list --json --ns acme"));
        assert!(marks.iter().all(|mark| mark["status"] == "deleted" && mark["url"] == ""));

        site.run("namespaces drop beta --yes --purge").ends(0, &["Purged 2 links"]);
        site.wait_for_keys("link:beta:*", 0);
        assert_eq!(site.send::<String>(["EXPAND docs"]), [format!("{E}/1")]);
    });
}

#[test]
fn erase_takes_one_url_out_of_every_namespace_and_an_export_keeps_the_marks() {
    Deployment::each(&[], |site| {
        fill(site);
        site.run(&format!("erase {E}/1")).ends(2, &["4 links", "--yes"]);
        site.run(&format!("erase {E}/1 --yes")).ends(0, &["Erased 4 links"]);
        site.run(&format!("erase {E}/1 --yes")).ends(0, &["Erased 0 links"]);
        site.wait_for_keys("*:url:*", 0);
        for format in ["csv", "jsonl"] {
            let export = site.run(&format!("export --format {format}")).ends(0, &["33 links"]).out;
            assert!(
                export.contains("example.com/11")
                    && !export.contains("example.com/1,")
                    && !export.replace("shared", "").contains("red")
            );
            let other = Server::start();
            import(&other.url(), &export, &["--dry-run"]).ends(0, &["Would import 33 links"]);
            import(&other.url(), &export, &[]).ends(0, &["Imported 33 links"]);
            let mark = other.client().get::<Vec<u8>>("GETRANGE link:{docs} 0 -5");
            assert_eq!(mark, b"\0L3\0U\0S\x07deleted");
        }
    });
}

#[test]
fn a_tenant_exports_its_own_namespace_without_scan() {
    const RULES: &str = "~link:beta:* +shorten.scan +shorten.info +cluster|slots +cluster|nodes";
    Deployment::each(&[], |site| {
        fill(site);
        let sorted =
            |run: Run| std::collections::BTreeSet::from_iter(run.out.lines().map(str::to_owned));
        let whole = sorted(site.run("export --ns beta").ends(0, &["2 links and 1 id counter"]));
        site.add_user("beta", &format!("{RULES} +info +get"));
        for line in ["export --ns beta", "export"] {
            assert_eq!(sorted(site.run_as("beta", line).ends(0, &[])), whole);
        }
        site.add_user("least", RULES);
        site.run_as("least", "export --ns beta")
            .ends(0, &["2 links and 0 id", "counters are left out"]);
    });
}

#[test]
fn damaged_keys_are_reported_and_the_rest_is_exported_without_the_word_blocked() {
    let server = Server::start();
    let mut client = server.client();
    client.batch::<redis::Value>(
        (0..50).map(|n| format!("SHORTEN.RESTORE c{n} {E}/{n} MAXVISITS 1 VISITS {}", n % 2)),
    );
    let whole = contents(&server.url());
    client.run("CONFIG SET shorten.deny-existing yes shorten.deny-hosts example.com");
    assert_eq!(contents(&server.url()), whole);

    client.batch::<redis::Value>([
        "SET link:{c1}:stats x",
        "APPEND link:{c2} x",
        "DEL link:{c3}",
        "RPUSH link:{ids}:counter x",
    ]);
    client.run(shorten_testkit::cmd!("HSET", "link:{c3}", "format", 1, "url", E, "title", b"\xff"));
    let named =
        ["link:{c1}:stats", "link:{c2}", "link:{c3}", "link:{ids}:counter", "Exported 47 links"];
    run(&server.url(), &["export"]).ends(1, &named);
}

#[test]
fn an_import_names_the_rows_that_were_already_there_with_other_rules() {
    let (old, new) = (Server::start(), Server::start());
    let rows = [
        (
            "same",
            "MAXVISITS 5 TAG a EXAT 4000000000",
            "MAXVISITS 5 TAG a EXAT 4000000000 VISITS 5",
            "",
        ),
        (
            "off",
            "DISABLED",
            "",
            "\"off\": TAKEN the code 'off' leads to that URL, but differs in DISABLED",
        ),
        ("on", "", "DISABLED", "'on' leads to that URL, but differs in DISABLED"),
        (
            "used",
            "MAXVISITS 1 VISITS 1",
            "MAXVISITS 1",
            "with visits left, but is used up in the file",
        ),
        ("limited", "MAXVISITS 3", "", "differs in MAXVISITS"),
        ("ending", "EXAT 4000000000", "PLAIN", "differs in EXAT"),
        ("titled", "TITLE Old", "TITLE New", "is already here with another title"),
    ];
    for (code, in_file, here, _) in rows {
        old.client().run(format!("SHORTEN.RESTORE {code} {E} {in_file}"));
        new.client().run(format!("SHORTEN.RESTORE {code} {E} {here}"));
    }
    let (export, before) = (contents(&old.url()).join("\n"), contents(&new.url()));
    for flags in [&["--dry-run"][..], &[]] {
        let done = import(&new.url(), &export, flags).ends(1, &rows.map(|(.., said)| said));
        assert!(
            done.err.contains("2 links; 5 rows refused") && !done.err.contains("same"),
            "{done:?}"
        );
    }
    assert_eq!(contents(&new.url()), before);
}

#[test]
fn an_import_waits_for_the_first_count_and_refuses_the_rows_past_the_cap() {
    let server = Server::start();
    server.client().batch::<()>(["DEBUG POPULATE 500000", "CONFIG SET shorten.max-links =2"]);
    let rows = format!("code,url\na,{E}\nb,{E}\nc,{E}\n");
    import(&server.url(), rows, &[]).ends(1, &["line 4: refused \"c\": QUOTA", "Imported 2 links"]);
}
