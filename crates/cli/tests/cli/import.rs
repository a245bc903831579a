//! Importing files into a server. What each file means is tested in `src/import/tests`.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use redis::FromRedisValue;
use shorten_testkit::{Server, cmd};

use crate::support::{Gateway, Run, cli, contents, import, run};

const E: &str = "https://example.com/";
const LAYOUTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/layouts");

fn layout(name: &str) -> String {
    fs::read_to_string(format!("{LAYOUTS}/{name}")).unwrap()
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
fn a_dry_run_foretells_each_sample_and_a_rerun_changes_nothing() {
    let server = Server::with(&["shorten.base-url https://s.example.com/"]);
    let mut client = server.client();
    let folder = fs::read_dir(LAYOUTS).unwrap();
    for name in folder.map(|file| file.unwrap().file_name().into_string().unwrap()) {
        client.run("FLUSHALL");
        let flags = ["--assume-open", "--relative-to", "https://example.com"];
        let path = format!("{LAYOUTS}/{name}");
        let import =
            |more: &[&str]| run(&server.url(), &[&["import", &path], &flags[..], more].concat());
        let foretold = import(&["--dry-run"]);
        assert_eq!(client.number("DBSIZE"), 0);
        let done = import(&[]);
        let summary =
            |run: &Run| run.err.lines().last().unwrap().replace("Would import", "Imported");
        assert_eq!((foretold.code, summary(&foretold)), (done.code, summary(&done)), "{name}");
        assert!(!done.err.contains("refused \""), "{name}: {done:?}");
        let stops = ["other-names.json", "unknown-limit.json", "yourls.sql"].contains(&&*name);
        assert_eq!([client.number("DBSIZE") == 0, done.code == 2], [stops; 2], "{name}");
        let before = client.text("DEBUG DIGEST");
        assert_eq!(import(&[]).err, done.err);
        assert_eq!(client.text("DEBUG DIGEST"), before, "{name}");
    }
}

#[test]
fn a_link_from_dub_opens_as_it_did_there() {
    let server = Server::start();
    let file = layout("dub.json").replacen(r#""password": null"#, r#""password": "sesame""#, 1);
    import(&server.url(), file, &[]).ends(0, &["Imported 3 links.", "--root-url"]);
    let gateway = Gateway::start(&server.url(), &[]);
    assert_eq!(gateway.location("/caf%C3%A9"), "https://example.com/cafe");
    assert_eq!(gateway.location("/ABdone"), "https://example.com/b");
    for path in ["/SummerSale", "/summersale"] {
        assert_eq!(gateway.post(path, "password=sesame").status, 303);
    }
}

#[test]
fn nothing_is_written_while_the_last_row_is_unclear_or_damaged() {
    let server = Server::start();
    let rows: String = (0..5000).map(|n| format!(r#"{{"code":"c{n}","url":"{E}"}},"#)).collect();
    let last = format!(r#"{{"code":"z","url":"{E}","pin":"1234"}}]"#);
    for (end, said) in [(&*last, "--disable-if pin or --ignore pin"), ("{", "bad JSON")] {
        let mut command = cli(&server.url(), &["import", "-"]);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        write!(child.stdin.take().unwrap(), "[{rows}{end}").unwrap();
        let ended = child.wait_with_output().unwrap();
        assert_eq!(ended.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&ended.stderr).contains(said), "{ended:?}");
    }
    run(&server.url(), &["import", "missing.csv"]).ends(2, &["cannot read missing.csv"]);
    assert_eq!(server.client().number("DBSIZE"), 0);
    import(&server.url(), format!("[{rows}{last}"), &["--disable-if", "pin"])
        .ends(0, &["\"z\" was marked (see \"pin\")", "5,001 links; 1 restricted link disabled"]);
}

#[test]
fn a_synonym_leads_where_its_original_does_and_is_no_more_open() {
    let server = Server::with(&["shorten.base-url https://s.example.com/go/"]);
    let rows = [
        ("hb", "handbook"),
        ("h", "hb"),
        ("o", "off"),
        ("l", "limited"),
        ("lost", "nothing"),
        ("deep", "x/handbook"),
        ("query", "handbook?x=1"),
    ];
    let synonyms: String = rows
        .iter()
        .map(|(code, to)| format!("{code},https://s.example.com/go/{to},,,\n"))
        .collect();
    let file = format!(
        "code,url,status,expires,maxvisits\n{synonyms}handbook,{E}book,,2099-01-01,\noff,{E},disabled,,\nlimited,{E},,,5\n"
    );
    for flags in [&["--dry-run"][..], &[], &[]] {
        import(&server.url(), &file, flags)
            .ends(1, &["7 links", "refused \"lost\"", "refused \"query\"", "3 rows refused"]);
    }
    for code in ["hb", "h"] {
        assert_eq!(info::<String>(&server, code, "url"), format!("{E}book"));
        assert_eq!(info::<u64>(&server, code, "expires"), 4_070_908_800);
    }
    assert_eq!(["o", "l"].map(|code| status(&server, code)), ["disabled"; 2]);
}

#[test]
fn a_row_without_a_code_keeps_its_visits() {
    let server = Server::start();
    for _ in 0..2 {
        let done = import(&server.url(), format!("url,views\n{E}p,7"), &[]).ends(0, &[]);
        assert_eq!(done.out, format!("TlvtlK8\t{E}p\n"));
        assert_eq!(info::<u64>(&server, "TlvtlK8", "visits"), 7);
    }
    import(&server.url(), format!("url,views\n{E}p,9"), &[]).ends(0, &["fewer visits"]);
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
fn a_closed_row_whose_link_is_open_here_is_refused() {
    let server = Server::start();
    let file = format!(r#"{{"address":"vault","target":"{E}","password":true,"banned":false}}"#);
    import(&server.url(), &file, &[]).ends(0, &["\"vault\" was protected by a password"]);
    assert_eq!(status(&server, "vault"), "disabled");
    server.client().run("SHORTEN.EDIT vault ENABLE");
    import(&server.url(), &file, &[])
        .ends(1, &["link 1: refused \"vault\"", "differs in DISABLED"]);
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
    for format in ["csv", "jsonl"] {
        let export = run(&server.url(), &["export", "--format", format]).out;
        import(&server.url(), export, &[]).ends(0, &["Imported 0 links."]);
    }
}
