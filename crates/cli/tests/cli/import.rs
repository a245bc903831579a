//! What import makes of each layout, and what it refuses.

use std::fs;

use redis::FromRedisValue;
use shorten_testkit::{Server, cmd};

use crate::support::{contents, import, run};

pub fn layout(name: &str) -> String {
    fs::read_to_string(format!("{}/tests/layouts/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A field of what SHORTEN.INFO says about `code`.
#[track_caller]
pub fn info<T: FromRedisValue>(server: &Server, code: &str, field: &str) -> T {
    server.client().entry(cmd!("SHORTEN.INFO", code), field)
}

#[track_caller]
pub fn status(server: &Server, code: &str) -> String {
    info(server, code, "status")
}

#[test]
fn every_layout_keeps_what_it_has_and_a_rerun_changes_nothing() {
    const NINE_UTC: u64 = 1_740_819_600;
    let server = Server::start();
    let mut client = server.client();
    for (name, visits, created, title, tags) in [
        ("bitly.csv", 7, Some(NINE_UTC - 9 * 3600), Some("Guide"), ""),
        ("dub.csv", 7, Some(NINE_UTC), None, "a b"),
        ("kutt.json", 7, Some(NINE_UTC), Some("Guide"), ""),
        ("shlink-export.csv", 7, Some(NINE_UTC), Some("Guide"), "a b"),
        ("shlink-import.csv", 0, None, Some("Guide"), "a b"),
        ("yourls-plugin.csv", 7, None, None, ""),
        ("yourls-table.csv", 7, Some(NINE_UTC), Some("Guide"), ""),
    ] {
        client.run("FLUSHALL");
        import(&server.url(), layout(name), &[]).ends(0, &[]);
        assert_eq!(client.text("EXPAND docs"), "https://example.com/a,b?x=1");
        assert_eq!(client.text("EXPAND promo"), "https://example.com/café");
        let info = "SHORTEN.INFO docs";
        assert_eq!(client.entry::<u64>(info, "visits"), visits, "{name}");
        assert_eq!(client.entry::<Option<String>>(info, "title").as_deref(), title, "{name}");
        assert_eq!(client.entry::<Vec<String>>(info, "tags").join(" "), tags, "{name}");
        if let Some(created) = created {
            assert_eq!(client.entry::<u64>(info, "created"), created, "{name}");
        }
        match name {
            "bitly.csv" => assert_eq!(client.text("EXPAND 3abc"), "https://example.com/a,b?x=1"),
            "kutt.json" => assert_eq!(client.number("EXPIRETIME link:{promo}"), 4_070_908_800),
            _ => {}
        }
        let before = client.text("DEBUG DIGEST");
        import(&server.url(), layout(name), &[]).ends(0, &[]);
        assert_eq!(client.text("DEBUG DIGEST"), before, "{name}");
    }
}

#[test]
fn rows_without_a_code_get_the_same_new_one_on_every_run() {
    let server = Server::with(&["shorten.strategy counter"]);
    let list = "My links\n\nhttps://example.com/a,b\n# later\n\"https://example.com/c,d\"\nhttps://example.com/e";
    let table =
        "Long URL;Short code;Title\nhttps://example.com/a;;One\nhttps://example.com/a;;Two\n";
    for (file, links) in [(list, 3), (table, 2)] {
        let first = import(&server.url(), file, &[]).ends(0, &["under a new code"]);
        assert_eq!(first.out.lines().count(), links);
        for line in first.out.lines() {
            let (code, url) = line.split_once('\t').unwrap();
            assert_eq!(server.client().text(cmd!("EXPAND", code)), url);
        }
        assert_eq!(import(&server.url(), file, &[]).out, first.out);
    }
    run(&server.url(), &["export"]).ends(0, &["Exported 5 links"]);

    // As the first release derived it, so that running an old import again adds nothing.
    let row = "url,created,expires,notbefore,title,tags\n\
               https://example.com/r,2020-01-01,2400-01-01,2021-01-01,Title,a|b\n";
    assert_eq!(import(&server.url(), row, &[]).out, "7iNtSGbK1M\thttps://example.com/r\n");
}

#[test]
fn protected_and_banned_links_arrive_disabled_and_expired_ones_not_at_all() {
    let server = Server::start();
    let file = r#"{"total":9,"data":[
        {"address":"vault","target":"https://example.com/1","password":true},
        {"address":"spam","target":"https://example.com/2","banned":true},
        {"address":"over","target":"https://example.com/3","expire_in":"2020-01-01"}]}"#;
    import(&server.url(), file, &[]).ends(
        0,
        &[
            "line 2: \"vault\" was protected by a password",
            "line 3: \"spam\" was banned",
            "line 4: \"over\" has expired",
            "holds 3 of 9 links",
        ],
    );
    let mut client = server.client();
    for code in ["vault", "spam"] {
        assert_eq!(client.entry::<String>(format!("SHORTEN.INFO {code}"), "status"), "disabled");
    }
    assert_eq!(client.number("EXISTS link:{over}"), 0);
    client.run("SHORTEN.EDIT vault ENABLE");
    import(&server.url(), file, &[])
        .ends(1, &["line 2: refused \"vault\"", "already here and open"]);
}

#[test]
fn each_refused_row_is_reported_and_a_dry_run_foretells_it() {
    let server = Server::with(&["shorten.deny-hosts bad.example"]);
    server.client().run("SHORTEN.ALIAS held https://example.com/first");
    let rows = [
        ("good,https://example.com/,1,\"two\r\nlines\"", ""),
        ("good,https://example.com/other,1,", "TAKEN"),
        ("held,https://example.com/second,1,", "TAKEN"),
        ("a,example.com/p,1,", "BADURL"),
        ("b,https://bad.example/,1,", "DENIED"),
        ("\u{1b}[2J,https://example.com/,1,", "BADCODE \"\\u{1b}[2J\""),
        ("healthz,https://example.com/,1,", "BADCODE"),
        ("c//d,https://example.com/,1,", "BADCODE"),
        ("d,https://example.com/a,b,1,t", "in quotes"),
        ("e,https://exam", "cut short"),
        ("f,,1,", "no destination"),
    ];
    let lines: Vec<&str> = rows.iter().map(|(row, _)| *row).collect();
    let file = format!(
        "code,url,clicks,title\r\n\r\n{}\r\nlast,https://example.com/,0,",
        lines.join("\r\n")
    );

    for (flags, summary, keys) in [(&["--dry-run"][..], "Would import", 0), (&[], "Imported", 2)] {
        let summary = format!("{summary} 2 links; 10 rows refused.");
        let report = import(&server.url(), &file, flags).ends(1, &[&summary]).err;
        for ((message, (_, reason)), line) in report.lines().zip(&rows[1..]).zip(5..) {
            let is_right =
                message.starts_with(&format!("line {line}: refused")) && message.contains(reason);
            assert!(is_right, "wanted line {line} and {reason}, got: {message}");
        }
        assert_eq!(server.client().number("EXISTS link:{good} link:{last}"), keys);
    }
    assert_eq!(contents(&server.url()).len(), 3);
}

#[test]
fn flags_place_links_in_namespaces() {
    let server = Server::start();
    let flags = ["--ns", "old", "--domain", "s.example.com=team"];
    import(&server.url(), layout("bitly.csv"), &flags).ends(0, &[]);
    let keys = "EXISTS link:team:{docs} link:old:{3abc} link:old:{promo}";
    assert_eq!(server.client().number(keys), 3);
}

#[test]
fn a_server_that_takes_no_writes_stops_the_import() {
    let server = Server::start();
    let rows: String = (0..20_000).map(|n| format!("c{n},https://example.com/{n}\n")).collect();
    let file = format!("code,url\n{rows}");
    server.client().run("CONFIG SET maxmemory 1");
    let stopped = import(&server.url(), &file, &[]).ends(3, &["stopped at line 2", "OOM"]);
    assert_eq!(stopped.err.lines().count(), 1);
    server.client().run("CONFIG SET maxmemory 0");
    import(&server.url(), &file, &[]).ends(0, &["Imported 20,000 links."]);
}

#[test]
fn an_empty_export_imports_as_nothing() {
    let server = Server::start();
    let own =
        ["csv", "jsonl"].map(|format| run(&server.url(), &["export", "--format", format]).out);
    let others = [
        "[]",
        "{}",
        "url\n",
        r#"{"data":[]}"#,
        r#"{"links":null}"#,
        r#"{"shortUrls":{"data":[],"pagination":{"totalItems":0}}}"#,
        r#"{"stats":{"total_links":"0"},"statusCode":"200","message":"success"}"#,
    ];
    for file in own.iter().map(String::as_str).chain(others) {
        import(&server.url(), file, &[]).ends(0, &["Imported 0 links."]);
    }
    import(&server.url(), r#"{"message":"Please log in"}"#, &[]).ends(1, &["no destination"]);
    assert_eq!(server.client().number("DBSIZE"), 0);
}

/// The import waits for more input here, so the system can still say how much memory it took.
#[cfg(target_os = "linux")]
#[test]
fn a_row_with_thousands_of_codes_is_not_held_in_memory_once_for_each() {
    use std::io::Write;
    use std::process::Stdio;

    let server = Server::start();
    let codes = Vec::from_iter((0..2000).map(|n| format!("c{n}"))).join("|");
    let url = format!("https://example.com/{}", "a".repeat(30_000));
    let mut command = crate::support::cli(&server.url(), &["import", "-"]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    write!(input, "custom links,url\n{codes},{url}\n{}", "\n".repeat(80_000)).unwrap();
    shorten_testkit::wait_until("most are there", || server.client().number("DBSIZE") > 1950);
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    drop(input);
    assert!(child.wait().unwrap().success());
    let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    assert!(peak.parse::<usize>().unwrap() * 1024 < 2000 * url.len(), "{peak} kB");

    let row = format!("custom links,url\n{codes},{}", url.repeat(3));
    import(&server.url(), row, &[]).ends(1, &["2000 links would take more than 128 MiB"]);
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    let server = Server::start();
    let endless = format!("code,url\na,{}", "x".repeat(2 << 20));
    for (file, cause) in [
        ("name,where\ndocs,https://example.com/\n", "needs a header"),
        ("https://example.com/a,one\nhttps://example.com/b,two\n", "needs a header"),
        ("url,code,URL\n", "two columns named"),
        (
            "code,url,title\na,https://example.com/,\"open\nb,https://example.com/,x\n",
            "line 2 is never closed",
        ),
        ("{\"data\":[\n{\"address\":", "line 2"),
        ("// March\n{\"data\":[]}", "starts only on line 2"),
        ("```json\n[{}]\n```", "starts only on line 2"),
        ("PK\u{3}\u{4}", "save it as CSV"),
        (&endless, "line 2 is longer than 1 MiB"),
    ] {
        import(&server.url(), file, &[]).ends(2, &[cause]);
    }
    import(&server.url(), b"code,url\na,https://example.com/caf\xe9\n", &[])
        .ends(1, &["line 2", "not UTF-8"]);
    run(&server.url(), &["import", "missing.csv"]).ends(2, &["cannot read missing.csv"]);
    assert_eq!(server.client().number("DBSIZE"), 0);
}
