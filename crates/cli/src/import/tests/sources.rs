//! The files of other shorteners.

use super::{E, parse, sample, stops};

const OPEN: &[&str] = &["--assume-open"];
const WIKI: &str = "wiki E/wiki/start";
const TALK: &str = "talk https://example.org/watch?v=abc";
const CV: &str = "cv https://example.net/files/cv.pdf";

#[test]
fn each_table_of_two_links_keeps_what_it_has() {
    const NINE: &str = "CREATED_US 1740819600000000";
    for (name, flags, docs) in [
        ("dub.csv", OPEN, format!("TAG a TAG b NOCASE {NINE} VISITS 7")),
        ("kutt.json", &[], format!("TITLE Guide {NINE} VISITS 7")),
        ("shlink-export.csv", OPEN, format!("TITLE Guide TAG a TAG b {NINE} VISITS 7")),
        ("shlink-import.csv", &[], "TITLE Guide TAG a TAG b".into()),
        ("yourls-plugin.csv", &[], "VISITS 7".into()),
        ("yourls-table.csv", &[], format!("TITLE Guide {NINE} VISITS 7")),
    ] {
        let [first, second] = &parse(sample(name), flags).links[..] else { panic!("{name}") };
        assert_eq!(*first, format!("docs E/a,b?x=1 {docs}"), "{name}");
        assert!(second.starts_with("promo E/café"), "{name}");
    }
}

#[test]
fn bitly_has_several_codes_in_a_row_and_one_total() {
    parse(sample("bitly.csv"), &["--ns", "old", "--domain", "s.example.com=team"]).gives(&[
        "docs E/a,b?x=1 NS team TITLE Guide CREATED_US 1740787200000000 VISITS 7",
        "3abc E/a,b?x=1 NS old TITLE Guide CREATED_US 1740787200000000",
        "promo E/café NS old TITLE Sale CREATED_US 1740873600000000",
    ]);
}

#[test]
fn chhoto_has_an_expiry_of_zero_for_never() {
    parse(format!("short_link,long_link,hits\nb.ly/abc,{E},1"), &[]).gives(&["abc E/ VISITS 1"]);
    // The sample's expiry, moved so far that the test outlives it.
    parse(sample("chhoto.json").replace("1893456000", "4070908800"), &[])
        .gives(&["keep E/keep TITLE Kept VISITS 4", "soon E/soon EXAT 4070908800 VISITS 1"]);
}

#[test]
fn dub_ignores_case_encodes_its_keys_and_keeps_finished_tests() {
    let rest = "NOCASE CREATED_US 1735689600000000 VISITS 3";
    let links = ["summersale E/sale", "café E/cafe", "abdone E/b"].map(|it| format!("{it} {rest}"));
    parse(sample("dub.json"), &[])
        .gives(&links.each_ref().map(String::as_str))
        .says(&["link 3: left out", "--root-url"]);
    let running = sample("dub.json")
        .replace("2025-01-15", "2099-01-15")
        .replace("xn--caf-dma", "xn--docs/caf-i1a");
    let parsed = parse(running, &[]).says(&["A/B test"]);
    assert!(parsed.links[1].starts_with("docs/café "));
    assert!(parsed.links[2].starts_with("abdone E/b TARGET share:50 E/a TARGET share:50 E/b"));
}

#[test]
fn dub_has_targets_an_end_and_its_passwords() {
    let file = sample("dub-api.json");
    let app = "app E/app NOTAFTER 4070908800 FALLBACK E/over TARGET device:ios E/ios TARGET country:FR E/fr NOCASE";
    parse(&file, &[]).gives(&[&format!("{app} VISITS 7")]);
    let closed =
        file.replace(r#""password":null"#, r#""password":" no","disabledAt":"2025-01-01""#);
    parse(closed, &[]).gives(&[&format!("{app} PASSWORD  no DISABLED VISITS 7")]);
    let page = format!("[{}]", [file.trim().trim_matches(['[', ']']); 100].join(","));
    parse(page, &[]).says(&["100 links a page"]);
}

#[test]
fn a_layout_that_cannot_show_restrictions_needs_assume_open() {
    stops(sample("dub-default.csv"), &[], &["Dub's API", "--assume-open"]);
    stops(sample("shlink-base-path.csv"), &[], &["Shlink's API", "--assume-open"]);
    stops(format!("Short link,Destination URL,Link ID\nb.ly/a,{E},1"), &[], &["--assume-open"]);
    let dub = parse(sample("dub-default.csv"), OPEN).says(&["line 3: left out", "--root-url"]);
    assert!(matches!(&dub.links[..], [only] if only.starts_with("board-minutes ")));
    let shlink = parse(sample("shlink-base-path.csv"), OPEN).says(&["the path prefix \"s\""]);
    assert!(shlink.links[0].starts_with("abc12 E/1") && shlink.links[1].starts_with("def34 E/2"));
}

#[test]
fn codes_that_differ_only_in_case_show_that_it_mattered() {
    let file =
        format!("Short link,Destination URL,Clicks,Created at\nb.ly/aB,{E}1,,\nb.ly/Ab,{E}2,,");
    parse(file, OPEN).gives(&["aB E/1", "Ab E/2"]);
}

#[test]
fn golink_ignores_case_and_dashes_and_has_templates() {
    let docs = "E/docs NOCASE CREATED_US 1740819600000000";
    parse(sample("golink.jsonl"), &[])
        .gives(&[&format!("team-docs {docs}"), &format!("teamdocs {docs}"), "wiki E/wiki/ NOCASE"])
        .says(&["link 2: refused: the destination is a template"]);
}

#[test]
fn a_password_that_the_file_does_not_hold_closes_the_link() {
    let kutt = format!(
        r#"{{"total":9,"data":[
        {{"address":"vault","target":"{E}","password":true,"banned":false}},
        {{"address":"spam","target":"{E}","password":false,"banned":true}},
        {{"address":"over","target":"{E}","expire_in":"2020-01-01"}}]}}"#
    );
    parse(kutt, &[]).gives(&["vault E/ DISABLED", "spam E/ DISABLED"]).says(&[
        "link 1: protected by a password",
        "link 2: banned",
        "link 3: over has expired",
        "holds 3 of 9 links",
    ]);
    let polr = parse(sample("polr.csv"), &[]).says(&["line 4: protected by a secret key"]);
    assert_eq!(
        Vec::from_iter(polr.links.iter().map(|it| it.contains("DISABLED"))),
        [false, true, true]
    );
    let sink =
        parse(sample("sink.json").replace(r#""tags":[]"#, r#""password":"sink-pwd:v1:x""#), &[]);
    assert!(sink.links[0].contains("DISABLED") && !format!("{sink:?}").contains("sink-pwd"));
}

#[test]
fn rebrandly_does_not_close_a_link_that_is_not_public() {
    let link = format!("{WIKI} TITLE Team wiki CREATED_US 1740819600000000 VISITS 7");
    parse(sample("rebrandly.json"), &[]).gives(&[&link]).says(&["\"isPublic\""]);
}

#[test]
fn redirection_has_statuses_where_others_have_codes() {
    let file = sample("redirection.csv")
        + "\"/re/(.*)\",\"https://example.com/$1\",1,301,\"url\",0,\"\",\"active\"\n\
           \"/members\",\"/unknown\",0,301,\"url\",0,\"\",\"active\"\n\
           \"/gone\",\"\",0,410,\"error\",0,\"\",\"active\"\n\
           \"/near\",\"/far\",0,301,\"url\",0,\"\",\"active\"\n";
    let links = [
        &*format!("{WIKI} TITLE Team wiki NOCASE VISITS 7"),
        &format!("{TALK} NOCASE VISITS 2"),
        "old https://example.net/files/cv.pdf NOCASE DISABLED",
        "near E/far NOCASE",
    ];
    let refusals = [
        "line 5: refused: it is a pattern",
        "line 6: refused: it has conditions",
        "line 7: refused",
    ];
    parse(&file, &["--relative-to", E]).gives(&links).says(&refusals);
    parse(&file, &[]).gives(&links[..3]).says(&["line 8: refused", "--relative-to"]);
    let old = format!(
        "source,target,regex,code,type,match,hits,title,status\n/a,{E},0,302,url,4,,disabled"
    );
    parse(old, &[]).gives(&[]).says(&["export JSON"]);
    parse(sample("redirection.json"), &["--relative-to", E])
        .gives(&[&format!("{WIKI} NOCASE VISITS 7")])
        .says(&["link 2: refused: it is no plain redirect"]);
}

#[test]
fn shlink_has_rules_in_nested_objects() {
    let made = "CREATED_US 1740819600000000";
    parse(sample("shlink-api.json").replacen("\"forwardQuery\":true", "\"forwardQuery\":false", 1), &[])
        .gives(&[
            &format!("docs E/docs EXAT 4070908800 NOTBEFORE 1740819600 MAXVISITS 9 TITLE Guide TAG a TAG b EXACT {made} VISITS 7"),
            &format!("ruled E/ruled DISABLED {made}"),
            &format!("app E/app TARGET device:ios E/ios TARGET device:desktop E/pc {made} VISITS 2"),
        ])
        .says(&["holds 3 of 11 links", "link 2: redirected by rules", "\"visitsSummary.bots\""]);
}

#[test]
fn short_io_splits_ends_and_does_not_say_how_many_visits_are_left() {
    parse(sample("shortio.json").replace("\"skipQS\":false", "\"skipQS\":true"), &[])
        .gives(&[
            "docs E/docs TITLE Guide TAG a TARGET device:ios E/ios TARGET device:android E/android EXACT CREATED_US 1740819600000000",
            "sale E/sale EXAT 4070908800 NOTAFTER 1600000000 FALLBACK E/over",
            "vault E/vault DISABLED",
            "few E/few MAXVISITS 3 DISABLED",
            "split E/a TARGET share:50 E/b",
        ])
        .says(&["one page of several", "link 4: limited in its visits"]);
}

#[test]
fn sink_has_targets_and_pages() {
    let app = "app E/app TARGET device:ios E/ios TARGET device:android E/android NOCASE CREATED_US 1740819600000000";
    parse(sample("sink.json"), &[]).gives(&[app]).says(&["one page of several"]);
}

#[test]
fn yourls_numbers_its_links_and_its_dump_is_sql() {
    let parsed =
        parse(sample("yourls-api.json"), &[]).says(&["holds 2 of 5 links", "prefix \"go\""]);
    assert!(
        parsed.links[0].starts_with("docs E/docs") && parsed.links[1].starts_with("007 E/bond")
    );
    stops(sample("yourls.sql"), &[], &["this is SQL", "as CSV"]);
}

#[test]
fn redirect_rules_and_maps_are_read() {
    let more = format!(
        "/de {E}de 302 Country=de\n/app /index.html 200\n/news/:year {E}:year\n/ {E} # home\n"
    );
    parse(sample("_redirects") + &more, &[]).gives(&[WIKI, TALK, CV]).says(&[
        "line 6: refused: \"*\" has a wildcard",
        "line 7: refused: it holds only under a condition",
        "line 8: refused: it is no redirect",
        "line 9: refused: \"news/:year\" has a wildcard",
        "line 10: left out",
    ]);
    parse(sample("cloudflare.csv") + "s.example.com/x,https://example.com/x\n", &[])
        .gives(&[WIKI, TALK, CV, "x E/x"])
        .says(&["line 3: also matched the paths below it"]);
    parse(sample("map.json"), &[]).gives(&[WIKI, TALK]);
}
