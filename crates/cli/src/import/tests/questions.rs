//! What is unclear stops the import, and a flag settles it.

use super::{E, parse, sample, stops};

#[test]
fn a_destination_or_a_code_that_cannot_be_found_is_asked_for() {
    let file = sample("other-names.json");
    stops(&file, &[], &["--column url=redirect"]);
    stops(&file, &["--column", "url=Redirect"], &["no column \"Redirect\"", "\"redirect\""]);
    parse(&file, &["--column", "url=redirect"])
        .gives(&[
            "wiki E/wiki/start TITLE Team wiki",
            "talk https://example.org/watch?v=abc TITLE Spring talk",
        ])
        .says(&["ignoring the columns \"type\", \"usefulness\""]);

    let file = format!("Meine Links\nKürzel;Ziel (URL)\ndocs;{E}1\nsale;{E}2\n");
    stops(&file, &[], &["--column url='Ziel (URL)'", "--column code=Kürzel or --ignore Kürzel"]);
    parse(&file, &["--column", "url=Ziel (URL)", "--column", "code=Kürzel"])
        .gives(&["docs E/1", "sale E/2"]);
    parse(&file, &["--column", "url=Ziel (URL)", "--ignore", "Kürzel"])
        .gives(&["E/1 DEDUPE", "E/2 DEDUPE"]);
    let paths: String =
        ["a", "b", "c", "d", "e", "a"].map(|code| format!(",/{code},{E}\n")).concat();
    stops(format!("code,path,url\n{paths}"), &[], &["--column code=path"]);
    stops(format!("link,title\n{E}1,One\n"), &[], &["--column url=link"]);
    stops(format!("url,tiny\n{E},s.example/a\n"), &[], &["--column short=tiny"]);
    stops(format!("url,-it's $HOME\n{E},a\n"), &[], &[r"--ignore='-it'\''s $HOME'"]);
    stops(r#"{"message":"Please log in"}"#, &[], &["--column url=NAME"]);
}

#[test]
fn a_table_without_a_header_is_read_only_if_it_is_plain_which_column_is_which() {
    parse(sample("headerless.csv"), &[]).gives(&["1aBc E/one", "2dEf E/two"]).says(&["no header"]);
    parse(format!("ab,mailto:a@example.com\ncd,{E}\nef,{E}"), &[]).gives(&[
        "ab mailto:a@example.com",
        "cd E/",
        "ef E/",
    ]);
    parse(format!("My links\nab,{E}\ncd,{E}\n"), &[]).gives(&["ab E/", "cd E/"]);
    parse(format!("https://s.example/a,{E}\nhttps://s.example/b,https://example.org/\n"), &[])
        .gives(&["a E/", "b https://example.org/"]);
    let reversed =
        format!("{E}one,https://s.example.com/1aBc\n{E}two,https://s.example.com/2dEf\n");
    stops(&reversed, &[], &["--column url=1 or --column url=2"]);
    parse(reversed, &["--column", "url=1", "--column", "short=2"])
        .gives(&["1aBc E/one", "2dEf E/two"]);
    stops(
        format!("a,{E},1\nb,{E},0\n"),
        &[],
        &["--column url=2", "--column code=1", "--disable-if 3"],
    );
    let commas = format!("{E}a,one\n{E}b,two\n");
    stops(&commas, &[], &["--column url=1", "--list"]);
    parse(commas, &["--list"]).gives(&["E/a,one DEDUPE", "E/b,two DEDUPE"]);
}

#[test]
fn statuses_and_values_that_repeat_are_not_taken_for_codes() {
    let file = format!("source,target,code\n/a,{E}1,301\n/b,{E}2,302\n");
    stops(&file, &[], &["HTTP statuses", "--ignore code or --column code=code"]);
    parse(&file, &["--ignore", "code"]).gives(&["a E/1", "b E/2"]);
    parse(&file, &["--column", "code=code"]).gives(&["301 E/1", "302 E/2"]);

    let file = format!("url,source\n{E}1,newsletter\n{E}2,newsletter\n{E}3,poster\n");
    stops(&file, &[], &["one value for several URLs", "--ignore source"]);
    assert_eq!(parse(&file, &["--ignore", "source"]).links.len(), 3);
    let domains = format!("short url,url\na.example/x,{E}1\nb.example/x,{E}2\nb.example/x,{E}2\n");
    assert_eq!(parse(domains, &[]).links.len(), 3);
}

#[test]
fn a_column_that_may_restrict_is_asked_about_and_closes_nothing_unasked() {
    for (name, set, unset) in [
        ("open_limit", "3", "0"),
        ("is_disabled", "1.0", "0.0"),
        ("MAXUSES", "3", ""),
        ("userPin", "1234", "NULL"),
        ("allowed_ips", "192.0.2.1", "[]"),
        ("Clicks (limit)", "3", "0"),
        ("password", "sesame", ""),
        ("deleted_at", "2020-01-01", "0000-00-00 00:00:00"),
        ("gesperrt", "WAHR", "FALSCH"),
        ("privé", "oui", "non"),
        ("Freigabe", "01.02.2099", ""),
        ("x", "4000000000", "0"),
        ("gesperrt", "x", ""),
        ("userpassword", "sesame", ""),
        ("revoked_at", "2020-01-01", ""),
    ] {
        let file = format!("code,url,{name}\nshut,{E},{set}\nopen,{E},{unset}\n");
        stops(&file, &[], &[name, "may restrict links", "--ignore"]);
        parse(&file, &["--disable-if", name])
            .gives(&["shut E/ DISABLED", "open E/"])
            .says(&["line 2: marked"]);
        parse(&file, &["--ignore", name]).gives(&["shut E/", "open E/"]).says(&["ignoring", name]);
    }
    let file = format!("code,url,aktiv,bis,pw\na,{E},nein,01.02.2099,\nb,{E},ja,,sesame\n");
    let flags = ["--column", "enabled=aktiv", "--column", "expires=bis", "--column", "password=pw"];
    parse(file, &flags).gives(&["a E/ EXAT 4073587200 DISABLED", "b E/ PASSWORD sesame"]);
}

#[test]
fn the_flags_that_are_offered_fit_the_cells() {
    for (name, open, shut, field, links) in [
        ("Zustand", "active", "disabled", "status", ["a E/", "b E/ DISABLED"]),
        ("visibility", "public", "private", "status", ["a E/", "b E/ DISABLED"]),
        ("active", "yes", "", "enabled", ["a E/", "b E/ DISABLED"]),
        ("clicks_left", "5", "0", "maxvisits", ["a E/ MAXVISITS 5", "b E/ MAXVISITS 0"]),
        ("pwd", "", "no1", "password", ["a E/", "b E/ PASSWORD no1"]),
        ("start_date", "", "2020-01-01", "notbefore", ["a E/", "b E/ NOTBEFORE 1577836800"]),
        ("apple", "", E, "ios", ["a E/", "b E/ TARGET device:ios E/"]),
    ] {
        let (file, flag) =
            (format!("code,url,{name}\na,{E},{open}\nb,{E},{shut}"), format!("{field}={name}"));
        stops(&file, &[], &[&format!("--column {flag}")]);
        parse(file, &["--column", &flag]).gives(&links);
    }
}

#[test]
fn one_late_row_or_nested_key_is_enough_to_ask() {
    let rows: String = (0..3000)
        .map(|n| format!("c{n},{E},2020-01-{:02} 00:{:02}\n", 1 + n % 28, n % 60))
        .collect();
    stops(
        format!("code,url,Termin\n{rows}last,{E},2099-01-01\n"),
        &[],
        &["--column expires=Termin"],
    );
    for keys in [
        r#""settings":{"security":{"password":"x"}}"#,
        r#""data":{"clickQuota":5}"#,
        r#""geoRules":[{"country":"US"}]"#,
        r#""extras":[{"kind":"x"},{"pin":1}]"#,
        r#""expires":"2099-01-01","valid_until":"2020-01-01""#,
        r#""maxVisits":3,"tally":2"#,
    ] {
        let file = format!(
            "{{\"code\":\"a\",\"url\":\"{E}\"}}\n{{{keys},\"code\":\"b\",\"url\":\"{E}\"}}"
        );
        stops(file, &[], &["--ignore"]);
    }
}

#[test]
fn any_other_column_is_named_and_ignored() {
    let names = "colour,ip,country,last_seen,utm_term,banner,shipping,updated_at,phone,private";
    let file = format!(
        "code,url,{names},\na,{E},red,192.0.2.1,FR,2020-01-01,shoes,top,air,2020-01-01,+4915112345678,,other\n"
    );
    let ignored =
        Vec::from_iter(names.split(',').filter(|&name| name != "private").chain(["\"13\""]));
    parse(file, &[]).gives(&["a E/"]).says(&ignored);
    let file = format!(
        "Code (letters only),URL (required),Date (UTC),Expires (end of day)\na,{E},2025-03-01,2099-01-01"
    );
    parse(file, &[]).gives(&["a E/ EXAT 4070908800 CREATED_US 1740787200000000"]);
    let file = format!(
        r#"[{{"code":"a","url":"{E}","original":{{"url":"https://example.org/"}},"items":3}}]"#
    );
    parse(file, &[]).gives(&["a E/"]).says(&["\"original.url\", \"items\""]);
}

#[test]
fn two_columns_of_one_name_are_asked_about() {
    let file = format!("url,code,URL\n{E}1,a,{E}2\n");
    stops(&file, &[], &["\"URL\" has the name of another"]);
    parse(&file, &["--ignore", "url"]).gives(&["a E/2"]);
}
