//! A code is read as its source meant it.

use std::io::Write;
use std::process::Stdio;

use shorten_testkit::{Server, cmd};

use crate::import::status;
use crate::support::{cli, import, run};

const E: &str = "https://example.com/";

#[test]
fn codes_keep_their_signs_and_digits() {
    let server = Server::start();
    let csv = |column: &str, cell: &str| format!("{column},url\n{cell},{E}\n");
    let json = |value: &str| format!(r#"[{{"code":{value},"url":"{E}"}}]"#);
    for (file, code) in [
        (csv("code", "caf%C3%A9"), "café"),
        (csv("short url", "https://s.example.com/a+b%3D=?x=1"), "a+b=="),
        (csv("alias", "https://s.example.com/docs"), "docs"),
        (csv("code", "007"), "007"),
        (csv("code", "'+ab"), "+ab"),
        (csv("code", r#""=""007""""#), "007"),
        (json("1e5"), "1e5"),
        (json("123456789012345678901234"), "123456789012345678901234"),
        (json(r#""NULL""#), "NULL"),
        (format!("My links\nab,{E}\ncd,{E}\n"), "ab"),
        (format!("{E}?p=1;https://s.example.com/ab\n"), "ab"),
    ] {
        server.client().run("FLUSHALL");
        import(&server.url(), &file, &[]).ends(0, &[]);
        assert!(server.client().text(cmd!("EXPAND", code)).starts_with(E), "{file}");
    }
    server.client().run("FLUSHALL");
    for (file, cause) in [
        (csv("code", "ab/../cd"), "BADCODE"),
        (csv("short url", "https://s.example.com/ab%2F%2Fcd"), "BADCODE"),
        (csv("code", "1.23457E+11"), "lost digits"),
    ] {
        import(&server.url(), file, &[]).ends(1, &[cause]);
    }
    for unclear in [format!("{E}one,https://s.example.com/1aBc\n"), format!("a,{E},1\nb,{E},0\n")] {
        let unclear = unclear.repeat(2);
        assert!(
            !import(&server.url(), unclear, &[])
                .ends(2, &["needs a header"])
                .err
                .contains("--list")
        );
    }
    assert_eq!(server.client().number("DBSIZE"), 0);
}

#[test]
fn only_the_last_row_may_show_that_a_path_prefix_is_not_shared() {
    let server = Server::start();
    let padding = "p".repeat(2000);
    let rows: String =
        (0..600).map(|n| format!("s.example.com/go/a/c{n},{E}{padding}\n")).collect();
    for (last, first_code) in [("go/a/last", "c0"), ("go/last", "a/c0"), ("else/last", "go/a/c0")] {
        let file = format!("short url,url\n{rows}s.example.com/{last},{E}\n");
        let from_stream = || {
            let mut command = cli(&server.url(), &["import", "-"]);
            let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(file.as_bytes()).unwrap();
            child.wait().unwrap().code().unwrap()
        };
        let ways: [&dyn Fn() -> i32; 2] =
            [&from_stream, &|| import(&server.url(), &file, &[]).code];
        for way in ways {
            server.client().run("FLUSHALL");
            assert_eq!((way(), server.client().number("DBSIZE")), (0, 601), "{last}");
            assert!(server.client().text(cmd!("EXPAND", first_code)).starts_with(E));
        }
    }
}

/// Otherwise importing an old file again would leave its open link unnoticed beside a closed one.
#[test]
fn a_column_that_the_first_release_ignored_does_not_change_a_new_code() {
    let server = Server::start();
    let row = |name: &str, cell: &str| {
        format!("url,title,tags,created,{name}\n{E},Guide,a|b,2025-03-01,{cell}")
    };
    for (name, cell, expected) in
        [("expiry_time", "4000000000", "active"), ("ios", E, "active"), ("pin", "1", "disabled")]
    {
        server.client().run("FLUSHALL");
        assert_eq!(import(&server.url(), row(name, cell), &[]).out, format!("k4TasfRBLP\t{E}\n"));
        assert_eq!(status(&server, "k4TasfRBLP"), expected);
        import(&server.url(), row(name, ""), &[]).ends(1, &["already here"]);
    }
    let bare = import(&server.url(), E, &[]).ends(0, &[]).out;
    assert_eq!(import(&server.url(), format!("url,views\n{E},7"), &[]).out, bare);
}

#[test]
fn an_open_link_that_the_first_release_made_of_a_restricted_row_is_named() {
    let server = Server::start();
    let file = format!("url,private\n{E},1\n");
    // What that release sent for the row.
    let open_copy = server.client().text(cmd!("SHORTEN", E, "DEDUPE"));
    for flags in [&["--dry-run"][..], &[]] {
        import(&server.url(), &file, flags).ends(1, &["already here and open", &open_copy]);
    }
    server.client().run(cmd!("SHORTEN.EDIT", open_copy, "DISABLE", "FORCE"));
    import(&server.url(), &file, &[]).ends(0, &["1 restricted link disabled"]);
    // A plain link that is made later is not the copy of a row.
    server.client().run(cmd!("SHORTEN", E));
    import(&server.url(), &file, &[]).ends(0, &[]);

    let url = server.url().replace("//", "//least:secret@");
    server.user("least", "~link:* +shorten.alias +shorten +shorten.info");
    import(&url, &file, &[]).ends(0, &["cannot tell if its URL has an open link", "1 link"]);
}

#[test]
fn a_code_like_a_rounded_number_returns_from_an_export_that_no_spreadsheet_saved() {
    let server = Server::start();
    server.client().run(cmd!("SHORTEN.ALIAS", "1E+10", E));
    let export = run(&server.url(), &["export"]).ends(0, &[]).out;
    server.client().run("FLUSHALL");
    import(&server.url(), export.replace("true", "TRUE"), &[]).ends(1, &["lost digits"]);
    import(&server.url(), export, &[]).ends(0, &[]);
    assert_eq!(status(&server, "1E+10"), "active");
}
