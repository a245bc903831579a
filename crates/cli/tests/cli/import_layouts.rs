//! The shorteners whose files hold more than codes and URLs.

use shorten_testkit::Server;

use crate::import::{info, layout, status};
use crate::support::import;

const YEAR_2099: u64 = 4_070_908_800;

/// Imports a sample after a dry run that must say the same, and again, which must change nothing.
#[track_caller]
fn imported(name: &str, code: i32, said: &[&str]) -> Server {
    let (server, file) = (Server::start(), layout(name));
    import(&server.url(), &file, &["--dry-run"]).ends(code, said);
    assert_eq!(server.client().number("DBSIZE"), 0);
    import(&server.url(), &file, &[]).ends(code, said);
    let before = server.client().text("DEBUG DIGEST");
    import(&server.url(), &file, &[]).ends(code, said);
    assert_eq!(server.client().text("DEBUG DIGEST"), before);
    server
}

#[track_caller]
fn assert_leads(server: &Server, cases: &[(&str, &str)]) {
    for (words, path) in cases {
        let url = server.client().text(format!("EXPAND {words}"));
        assert_eq!(url, format!("https://example.com/{path}"), "{words}");
    }
}

#[test]
fn polr_keeps_disabled_and_secret_links_closed() {
    let said = ["\"off\" was switched off", "\"private\" was protected by a secret key"];
    let server = imported("polr.csv", 0, &said);
    assert_leads(&server, &[("open", "open")]);
    assert_eq!(["off", "private"].map(|code| status(&server, code)), ["disabled"; 2]);
}

#[test]
fn chhoto_has_an_expiry_of_zero_for_never() {
    // The sample's expiry, moved so far that the test outlives it.
    let file = layout("chhoto.json").replace("1893456000", &YEAR_2099.to_string());
    let server = Server::start();
    import(&server.url(), file, &[]).ends(0, &["Imported 2 links."]);
    assert_eq!(info::<u64>(&server, "soon", "expires"), YEAR_2099);
    assert_eq!(info::<Option<u64>>(&server, "keep", "expires"), None);
    assert_eq!(info::<String>(&server, "keep", "title"), "Kept");
}

#[test]
fn shlink_has_rules_in_nested_objects() {
    let said =
        ["holds 3 of 11 links", "\"ruled\" was redirected by rules", "\"visitsSummary.bots\""];
    let server = imported("shlink-api.json", 0, &said);
    let fields = ["visits", "maxvisits", "notbefore", "expires"];
    assert_eq!(fields.map(|it| info::<u64>(&server, "docs", it)), [7, 9, 1_740_819_600, YEAR_2099]);
    assert_eq!(["docs", "ruled"].map(|code| status(&server, code)), ["active", "disabled"]);
    let devices =
        [("app DEVICE ios", "ios"), ("app DEVICE desktop", "pc"), ("app DEVICE android", "app")];
    assert_leads(&server, &devices);
}

#[test]
fn yourls_numbers_its_links_in_an_object() {
    let said = ["holds 2 of 5 links", "the path prefix \"go\"", "ignoring the keys \"ip\""];
    let server = imported("yourls-api.json", 0, &said);
    assert_leads(&server, &[("docs", "docs"), ("007", "bond")]);
    assert_eq!(info::<u64>(&server, "docs", "visits"), 7);
}

#[test]
fn short_io_ends_links_and_does_not_say_how_many_visits_are_left() {
    let said =
        ["one page of several", "\"few\" was limited", "\"split\" was split", "\"cloaking\""];
    let server = imported("shortio.json", 0, &said);
    let devices =
        [("docs DEVICE ios", "ios"), ("docs DEVICE android", "android"), ("docs", "docs")];
    assert_leads(&server, &devices);
    assert_leads(&server, &[("sale", "over")]);
    let times = ["notafter", "expires"].map(|field| info::<u64>(&server, "sale", field));
    assert_eq!(times, [1_600_000_000, YEAR_2099]);
    assert_eq!(["vault", "few", "split"].map(|code| status(&server, code)), ["disabled"; 3]);
    assert_eq!(info::<u64>(&server, "few", "maxvisits"), 3);
}

#[test]
fn dub_has_destinations_for_countries_and_after_the_end() {
    let server = imported("dub-api.json", 0, &[]);
    let cases = [("app COUNTRY FR DEVICE ios", "ios"), ("app COUNTRY FR", "fr"), ("app", "app")];
    assert_leads(&server, &cases);
    assert_eq!(info::<u64>(&server, "app", "notafter"), YEAR_2099);
    assert_eq!(info::<Option<u64>>(&server, "app", "expires"), None);
    assert_eq!(info::<String>(&server, "app", "fallback"), "https://example.com/over");
}

#[test]
fn golink_ignores_case_and_dashes_and_has_templates() {
    let server = imported("golink.jsonl", 1, &["line 2: refused: the destination is a template"]);
    let names =
        [("Team-Docs", "docs"), ("team-docs", "docs"), ("teamdocs", "docs"), ("wiki", "wiki/")];
    assert_leads(&server, &names);
    assert_eq!(server.client().number("DBSIZE"), 4);
}

#[test]
fn an_unknown_key_is_named_and_an_unknown_limit_closes_the_link() {
    let said =
        ["keys \"colour\", \"open_limit\"", "\"trial\" was perhaps restricted by \"open_limit\""];
    assert_eq!(status(&imported("unknown-limit.json", 0, &said), "trial"), "disabled");
}

#[test]
fn path_prefixes_that_differ_are_part_of_the_code() {
    let server = imported("nested.csv", 0, &["3 links"]);
    assert_leads(
        &server,
        &[("report", "latest"), ("2024/report", "r2024"), ("2025/report", "r2025")],
    );
}

#[test]
fn two_columns_need_no_header() {
    let server = imported("headerless.csv", 0, &["there is no header"]);
    assert_leads(&server, &[("1aBc", "one"), ("2dEf", "two")]);
}

#[test]
fn descriptive_cells_and_totals_cost_no_link() {
    let said =
        ["line 2: leaving out the visits", "line 3: the title is shortened", "line 4: skipped"];
    let server = imported("soft-cells.csv", 0, &said);
    assert_leads(&server, &[("docs", "guide"), ("long", "long")]);
    assert_eq!(info::<String>(&server, "long", "title"), "word ".repeat(205).trim_end());
}

#[test]
fn all_pages_together_lack_nothing() {
    let server = Server::start();
    let page = |code: &str, rest: &str| {
        format!(r#"{{"data":[{{"code":"{code}","url":"https://example.com/"}}],{rest}}}"#)
    };
    for [first, last] in [
        [r#""total":2,"limit":1,"skip":0"#, r#""total":2,"limit":1,"skip":1"#],
        [r#""nextPageToken":"b""#, r#""count":1"#],
        [r#""next_page_url":"/?page=2""#, r#""next_page_url":null"#],
        [r#""last_page":2"#; 2],
        [r#""meta":{"totalPages":2}"#; 2],
    ] {
        let (first, last) = (page("a", first), page("b", last));
        import(&server.url(), &first, &[]).ends(0, &["fetch the other pages"]);
        for both in [format!("{first}\n{last}"), format!("[{first},{last}]")] {
            assert_eq!(import(&server.url(), both, &[]).err, "Imported 2 links.\n");
        }
    }
}

#[test]
fn a_total_is_skipped_in_any_column_but_a_link_named_total_is_not() {
    let server = Server::start();
    let file = "clicks,title,url,code\n1,Sum,https://example.com/,total\n4,all links,,Total:\n";
    import(&server.url(), file, &[]).ends(0, &["line 3: skipped", "Imported 1 link."]);
    import(&server.url(), "code,url\ntotal,example.com\n", &[]).ends(1, &["BADURL"]);
}

#[test]
fn a_repeated_container_key_loses_no_link() {
    let server = Server::start();
    let part = |n| format!(r#""k{n}":0,"data":[{{"code":"c{n}","url":"https://example.com/"}}]"#);
    let file = format!("{{{}}}", Vec::from_iter((0..2000).map(part)).join(","));
    import(&server.url(), file, &[]).ends(0, &["Imported 2,000 links.", "\"k1999\""]);
}

#[test]
fn a_page_that_gives_its_own_url_or_those_of_other_pages_adds_no_link() {
    let server = Server::start();
    let data = r#""data":[{"code":"a","url":"https://example.com/"}]"#;
    let own = r#""url":"https://example.org/?page=1""#;
    for rest in [own, &format!(r#""last_page":1,"links":[{{{own}}}]"#)] {
        import(&server.url(), format!("[{{{data},{rest}}}]"), &[]).ends(0, &["Imported 1 link."]);
        assert_eq!(server.client().number("DBSIZE"), 1);
    }
}

#[test]
fn the_elements_of_a_nested_array_share_their_keys_which_are_limited() {
    let server = Server::start();
    let key = "k".repeat(250);
    let file = |items: Vec<String>| {
        format!(r#"{{"code":"a","url":"https://example.com/","{key}":[{}]}}"#, items.join(","))
    };
    let alike = file(vec![r#"{"a":1}"#.into(); 100_000]);
    import(&server.url(), alike, &[]).ends(0, &["Imported 1 link."]);
    let distinct = file((0..2000).map(|n| format!(r#"{{"a{n}":1}}"#)).collect());
    import(&server.url(), distinct, &[]).ends(1, &["more than 256 KiB"]);
}
