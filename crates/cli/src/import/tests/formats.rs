//! Files as people, spreadsheets and Windows save them, and files that are damaged.

use super::{E, parse, sample, stops};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_table_saved_another_way_gives_the_same_links() {
    let clean = sample("shlink-export.csv");
    let expected = parse(&clean, &["--assume-open"]).links;
    let separated = |by: &str| clean.replace("\",", &format!("\"{by}"));
    for text in [
        separated(";"),
        separated("\t"),
        separated(", "),
        clean.replace('\n', "\r"),
        clean.replace('\n', ",\r\n  \r\n,,,\r\n"),
        clean.replace("longUrl", " LONG URL "),
        format!("sep=,\nMy links, March\n\n{clean}"),
        format!("```csv\n{clean}```\n"),
    ] {
        assert_eq!(parse(&text, &["--assume-open"]).links, expected, "{text}");
    }
    let joined = parse(format!("{clean}\u{feff}{clean}"), &["--assume-open"]);
    assert!(joined.links == [&expected[..]; 2].concat() && !joined.said.contains("refused"));
}

#[test]
fn every_sample_gives_the_same_as_windows_saves_it() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/layouts")).unwrap();
    for name in folder.map(|file| file.unwrap().file_name().into_string().unwrap()) {
        let (clean, flags) = (sample(&name), ["--assume-open"]);
        let windows = clean.replace('\n', "\r\n");
        let expected = super::try_parse(&clean, &flags);
        for file in [utf16(&windows), format!("\u{feff}{windows}").into(), clean.trim_end().into()]
        {
            assert_eq!(super::try_parse(file, &flags), expected, "{name}");
        }
    }
}

#[test]
fn a_list_may_have_a_heading_comments_and_quotes() {
    let list = format!("My links\r\n\r\n{E}a,b\r\n# see {E}\r\n\"{E}c,d\"\r\n{E}e");
    parse(list, &[])
        .gives(&["E/a,b DEDUPE", "E/c,d DEDUPE", "E/e DEDUPE"])
        .says(&["line 1: taking"]);
    parse(format!("{E}a;;\n{E}b;;\n"), &[]).gives(&["E/a DEDUPE", "E/b DEDUPE"]);
    parse(format!("{E}a,b"), &[]).gives(&["E/a,b DEDUPE"]);
}

#[test]
fn a_damaged_row_is_refused_with_its_line() {
    let rows = format!(
        "a,{E},\"two\nlines\"\n\nb,{E}x,y,z\nc,https://exam\nd,,\ne,{E},\"open\nf,{E},x\ng,{E},\"\nh,{E},\n"
    );
    for end in ["\n", "\r\n", "\r"] {
        let file = format!("code,url,title\n{rows}").replace('\n', end);
        let parsed = parse([file.as_bytes(), b"i,https://example.com/caf\xe9,"].concat(), &[])
            .says(&[
                "line 5: refused: it has over 3 cells",
                "line 6: refused: the row has no cell for \"title\"",
                "line 7: refused: the row has no destination",
                "line 8: refused: a stray quote joins lines 8 to 10",
                "line 12: refused: the text is not UTF-8",
            ]);
        parsed.gives(&[&format!("a E/ TITLE two{end}lines"), "h E/"]);
    }
    let lines =
        format!("{{\"code\":\"a\",\"url\":\"{E}\"}}\n\n7\n{{\"code\":\"b\",\"url\":\"{E}\"}}");
    parse(lines.replace('7', "null"), &[]).gives(&["a E/", "b E/"]).says(&["link 2: refused"]);
    stops(lines.replace("7", "{7"), &[], &["bad JSON", "line 3"]);
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    let wide = format!("code,url,{}password\na,{E}", "filler,".repeat(10_000));
    let keys: String = (0..2000).map(|n| format!("{{\"url\":\"{E}\",\"k{n}\":1}}\n")).collect();
    for (file, cause) in [
        (format!("code,url\na,{E}\nb,\"{}", "x\n".repeat(5 << 20)), "line 3 is over 8 MiB"),
        (format!("{{\"data\":[\n\"{}\"]}}", "x".repeat(65 << 20)), "line 1 is over 64 MiB"),
        (wide, "64 KiB"),
        (keys, "over 2000 different columns"),
        (format!("[{{\"url\":\"{E}\"}},\n{{\"address\":"), "line 2"),
        ("// March\n{\"data\":[]}".into(), "text before the JSON"),
        ("```json\n[{}]\n```".into(), "text before the JSON"),
        ("PK\u{3}\u{4}".into(), "save it as CSV"),
        ("Dear colleague\n".into(), "nor a URL"),
    ] {
        stops(file, &[], &[cause]);
    }
}

#[test]
fn an_empty_export_has_no_links_and_no_faults() {
    for file in [
        "[]",
        "{}",
        "url\n",
        "code,url\n",
        r#"{"data":[]}"#,
        r#"{"links":null}"#,
        r#"{"shortUrls":{"data":[],"pagination":{"totalItems":0}}}"#,
        r#"{"stats":{"total_links":"0"},"statusCode":"200","message":"success"}"#,
    ] {
        assert!(!parse(file, &[]).gives(&[]).said.contains("refused"), "{file}");
    }
}

#[test]
fn pages_are_read_together_and_a_missing_one_is_noticed() {
    let page =
        |code: &str, rest: &str| format!(r#"{{"data":[{{"code":"{code}","url":"{E}"}}],{rest}}}"#);
    for [first, last] in [
        [r#""total":2,"limit":1,"skip":0"#, r#""total":2,"limit":1,"skip":1"#],
        [r#""nextPageToken":"b""#, r#""count":1"#],
        [r#""next_page_url":"/?page=2""#, r#""next_page_url":null"#],
        [r#""last_page":2,"links":[{"url":"https://example.org/?page=1"}]"#; 2],
        [r#""meta":{"totalPages":2},"url":"https://example.org/?page=1""#; 2],
    ] {
        let (first, last) = (page("a", first), page("b", last));
        parse(&first, &[]).gives(&["a E/"]).says(&["fetch the other pages"]);
        for both in
            [format!("{first}\n{last}"), format!("{first}{last}"), format!("[{first},{last}]")]
        {
            let notes =
                "note: ignoring the list \"links\"\n".repeat(both.matches("\"links\"").count());
            assert_eq!(parse(both, &[]).gives(&["a E/", "b E/"]).said, notes);
        }
    }
    let repeated = page("a", &format!(r#""data":[{{"code":"b","url":"{E}"}}]"#));
    parse(repeated, &[]).gives(&["a E/", "b E/"]);
    let link = format!(r#"{{"links":[],"code":"a","url":"{E}","tags":[{{"id":1,"name":"t"}}]}}"#);
    parse(format!("[{link}]\n[{link}]"), &[]).gives(&["a E/ TAG t"; 2]);
}

#[test]
fn no_link_of_a_json_file_is_lost_without_a_word() {
    let link = format!(r#"[{{"code":"a","url":"{E}"}}]"#);
    for rest in [
        r#""data":[]"#,
        r#""data":"2025-01-01""#,
        r#""urls":2"#,
        r#""links":{"self":"https://example.org/"}"#,
    ] {
        parse(format!(r#"{{{rest},"results":{link}}}"#), &[]).gives(&["a E/"]);
    }
    parse(format!(r#"{{"links":{link},"items":{link}}}"#), &[])
        .says(&["ignoring the list \"items\""]);
    stops(format!(r#"{{"code":"b","data":null,"long":"{E}"}}"#), &[], &["--column url=long"]);
    parse(format!(r#"["{E}a","{E}b"]"#), &[]).gives(&["E/a DEDUPE", "E/b DEDUPE"]);
    let map: String = (0..10).map(|n| format!(r#""c{n}":"{E}","#)).collect();
    let odd = parse(
        format!(r#"{{{map}"target":"{E}","mail":"mailto:a@example.com","about":"/about"}}"#),
        &[],
    );
    assert_eq!(odd.says(&["link 13: refused"]).links.len(), 12);
}
