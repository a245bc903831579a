//! Codes with a `/`, and the rules `NOCASE` and `EXACT`.

use shorten_testkit::{Server, cmd};

use crate::support::{BOTH_REDIRECTS, E, answer, click, keys, wait_for_bloom, with_bloom};

#[test]
fn a_path_is_a_code_like_any_other() {
    let server = Server::with(&["shorten.base-url https://s.example/go/"]);
    let mut client = server.client();
    let full = client.text(format!("SHORTEN.ALIAS v1.2/café/notes {E}/notes FULL"));
    assert_eq!(full, "https://s.example/go/v1.2/café/notes");
    client.run(format!("SHORTEN.ALIAS notes {E}/other"));
    for name in ["v1.2/café/notes", "https://s.example/go/v1.2/caf%C3%A9/notes/?a=b"] {
        assert_eq!(client.text(cmd!("EXPAND", name)), format!("{E}/notes"));
        assert_eq!(client.text(cmd!("SHORTEN.VISIT", name)), format!("{E}/notes"));
    }
    assert_eq!(client.optional_text("EXPAND v1.2/notes"), None);
    assert_eq!(client.entry::<u64>("SHORTEN.STATS v1.2/café/notes", "visits"), 2);

    let too_long = ["abcd"; 52].join("/");
    for code in ["/a", "a/", "a//b", "a/./b", "a/../b", "a/qr.svg", "a\\b", &too_long] {
        client.refuses(cmd!("SHORTEN.ALIAS", code, E), "BADCODE", "'/' between");
    }
    client.run("SHORTEN.DEL v1.2/café/notes PURGE");
    assert_eq!(keys(&mut client), ["link:{notes}"]);
}

#[test]
fn no_code_opens_under_another_namespaces_base_url() {
    let server = Server::with(&["shorten.base-url \"https://s.example/ a=https://s.example/a/\""]);
    let mut client = server.client();
    for command in ["SHORTEN.ALIAS a/x E", "SHORTEN.RESTORE a/x/y E CHECKHOSTS"] {
        client.refuses(command.replace(" E", &format!(" {E}")), "BADCODE", "https://s.example/a/");
    }
    for name in ["a", "ab/x", "b/x", "a/x NS a"] {
        let (code, namespace) = name.split_once(' ').unwrap_or((name, ""));
        client.run(format!("SHORTEN.ALIAS {code} {E} {namespace}"));
    }
    assert_eq!(click(&mut client.connection, "b/x", "SITE s.example"), format!("302 {E}"));

    client.run("SHORTEN.POLICY ADD base-url b=https://s.example/b/");
    client.run(format!("SHORTEN.RESTORE b/y {E}"));
    for line in ["b/x SITE s.example", "b/y", "b/x QR"] {
        let line = format!("SHORTEN.REDIRECT_RO {line}");
        assert_eq!(answer(&mut client, line), "404 - missing - -");
    }
    assert_eq!(client.optional_text("EXPAND https://s.example/b/x"), None);
}

#[test]
fn the_whole_path_comes_before_its_first_segment_and_a_retired_one_ends_the_search() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS docs {E}/guide"));
    let mut after = |line: &str| {
        client.run(line.replace(" E", &format!(" {E}")));
        ["docs/setup PATH /setup", "docs/setup). PATH /setup).", "docs/ PATH /", "docs/setup"].map(
            |request| {
                let (path, options) = request.split_once(' ').unwrap_or((request, ""));
                click(&mut client.connection, path, options).replace(E, "")
            },
        )
    };
    let forwarded = ["302 /guide/setup", "302 /guide/setup).", "302 /guide/", "404 -"];
    assert_eq!(after("PING"), forwarded);
    assert_eq!(
        after("SHORTEN.ALIAS docs/setup E/s"),
        ["302 /s", "302 /s", "302 /guide/", "302 /s"]
    );
    assert_eq!(after("SHORTEN.DEL docs/setup"), ["410 -", "410 -", "302 /guide/", "410 -"]);
    assert_eq!(after("SHORTEN.DEL docs/setup PURGE"), forwarded);
    client.run(format!("SHORTEN.ALIAS docs/setup {E}"));
    assert_eq!(click(&mut client.connection, "docs/setup/..", "PATH /setup/.."), "404 -");
}

#[test]
fn only_a_nocase_link_is_found_in_other_letters() {
    let server = Server::start();
    let mut client = server.client();
    for link in ["été/sale E/any NOCASE", "Été/Sale E/own", "strict E/strict"] {
        client.run(format!("SHORTEN.ALIAS {}", link.replace(" E/", &format!(" {E}/"))));
    }
    for (path, expected) in [
        ("ÉTÉ/SALE", "302 /any"),
        ("E\u{301}té/salE.", "302 /any"),
        ("Été/Sale", "302 /own"),
        ("Été/Sale.", "302 /own"),
        ("Strict", "404 -"),
    ] {
        assert_eq!(click(&mut client.connection, path, "").replace(E, ""), expected, "{path}");
    }
    assert_eq!(client.optional_text("EXPAND ÉTÉ/SALE"), None);
    assert_eq!(client.entry::<u64>("SHORTEN.INFO été/sale", "nocase"), 1);
    assert_eq!(client.entry::<u64>("SHORTEN.INFO strict", "visits"), 0);

    client.refuses(format!("SHORTEN.ALIAS Promo {E} NOCASE"), "ERR", "lower case");
    client.refuses("SHORTEN.EDIT Été/Sale NOCASE", "ERR", "lower case");
    client.refuses(format!("SHORTEN {E} NOCASE"), "ERR", "SHORTEN.ALIAS");
    client.refuses(format!("SHORTEN.CREATE id {E} NOCASE"), "ERR", "SHORTEN.ALIAS");
    client.refuses(format!("SHORTEN.ALIAS strict {E}/strict NOCASE"), "TAKEN", "NOCASE");
}

#[test]
fn a_missing_code_with_capitals_takes_no_second_command() {
    let server = with_bloom(&[]);
    let mut client = server.client();
    wait_for_bloom(&mut client);
    assert_eq!(answer(&mut client, "SHORTEN.REDIRECT Nothing"), "404 - missing - -");
}

#[test]
fn a_nocase_link_takes_no_request_that_another_spelling_answers() {
    let server = Server::start();
    let mut client = server.client();
    client.run(format!("SHORTEN.ALIAS 01ab2cd1 {E}/base32"));
    client.run(format!("SHORTEN.RESTORE o1ab2cdl {E} RETIRED NOCASE"));
    assert_eq!(click(&mut client.connection, "O1AB2CDL", "BASE32"), format!("302 {E}/base32"));
    assert_eq!(click(&mut client.connection, "O1AB2CDL", ""), "410 -");
}

#[test]
fn an_exact_link_gets_nothing_of_the_request() {
    let server = Server::start();
    let mut client = server.client();
    let signed = format!("{E}/file?sig=a%2Bb");
    let code = client.text(format!("SHORTEN {signed} EXACT FALLBACK {E}/over"));
    assert_ne!(code, client.text(format!("SHORTEN {signed}")));
    for (edit, expected) in [
        ("TITLE t", &*signed),
        ("NOTAFTER 1", &format!("{E}/over")),
        ("CLEAR EXACT", &format!("{E}/over/more?sig=x")),
    ] {
        client.run(format!("SHORTEN.EDIT {code} {edit}"));
        for name in BOTH_REDIRECTS {
            let reply =
                answer(&mut client, format!("{name} {code} QUERY sig=x OVERRIDE PATH /more"));
            assert_eq!(reply.split(' ').nth(1), Some(expected));
        }
    }
}
