//! Codes, dates, numbers and the other cells of a row.

use super::{E, parse, sample, stops};

#[test]
fn codes_keep_their_signs_and_digits() {
    let csv = |column: &str, cell: &str| format!("{column},url\n{cell},{E}\n");
    let json = |value: &str| format!(r#"[{{"code":{value},"url":"{E}"}}]"#);
    for (file, code) in [
        (csv("code", "caf%C3%A9"), "café"),
        (csv("short url", "https://s.example.com/a+b%3D=?x=1"), "a+b=="),
        (csv("alias", "https://s.example.com/docs"), "docs"),
        (csv("code", "007"), "007"),
        (csv("code", "'+ab"), "+ab"),
        (csv("code", r#""=""007""""#), "007"),
        (csv("code", "/partners/acme/"), "partners/acme"),
        (json("1e5"), "1e5"),
        (json("123456789012345678901234"), "123456789012345678901234"),
        (json(r#""NULL""#), "NULL"),
    ] {
        parse(file, &[]).gives(&[&format!("{code} E/")]);
    }
    for (file, cause) in [
        (csv("code", "ab/../cd"), "BADCODE"),
        (csv("short url", "https://s.example.com/ab%2F%2Fcd"), "BADCODE"),
        (csv("code", "1.23457E+11"), "lost digits"),
        (
            csv(
                "custom links",
                &["c"; 101].iter().zip(0..).map(|(c, n)| format!("{c}{n}|")).collect::<String>(),
            ),
            "over 100 codes",
        ),
    ] {
        parse(file, &[]).gives(&[]).says(&[cause]);
    }
}

#[test]
fn only_a_path_that_all_short_links_share_is_dropped() {
    parse(sample("slashes.csv"), &[])
        .gives(&["wiki E/wiki/start", "partners/acme https://example.org/acme"]);
    for (last, codes) in
        [("go/a/z", ["c", "z"]), ("go/z", ["a/c", "z"]), ("else/z", ["go/a/c", "else/z"])]
    {
        let file = format!("short url,url\ns.example.com/go/a/c,{E}\ns.example.com/{last},{E}\n");
        assert_eq!(parse(file, &[]).links, codes.map(|code| format!("{code} E/")));
    }
}

/// Were one to change, running an old import again would make a second link.
#[test]
fn the_code_of_a_row_without_one_is_frozen() {
    const GUIDE: &str = "Guide,a|b,2025-03-01";
    for (names, cells, flags, start) in [
        ("title,tags,created", GUIDE.into(), &[][..], "k4TasfRBLP"),
        ("title,tags,created,expiry_time", format!("{GUIDE},4000000000"), &[], "k4TasfRBLP"),
        ("title,tags,created,ios", format!("{GUIDE},{E}"), &[], "k4TasfRBLP"),
        ("title,tags,created,pin", format!("{GUIDE},1"), &["--disable-if", "pin"], "k4TasfRBLP"),
        (
            "created,expires,notbefore,title,tags",
            "2020-01-01,2400-01-01,2021-01-01,Title,a|b|a".into(),
            &[],
            "JJPyPxSF9C",
        ),
        ("clicks", "7".into(), &[], "lXqXjKnrHP"),
        ("status", "disabled".into(), &[], "fWWV47r6NQ"),
        ("status,title", "deleted,Old".into(), &[], "TshA2DGpRN"),
        ("title,password", "Vault,x".into(), &["--disable-if", "password"], "xjFSSgu37X"),
        ("private", "1".into(), &["--disable-if", "private"], "fWWV47r6NQ"),
        ("expires,expired_url", format!("2400-01-01,{E}over"), &[], "AaTCoBjaO1"),
        (
            "valid_from,notafter,fallback,ios,android",
            format!("2021-01-01,2400-01-01,{E}f,{E}i,{E}a"),
            &[],
            "8963avOZee",
        ),
        ("expiry_time,views", "4000000000,7".into(), &[], "PHMxiPXNE5"),
        ("title", String::new(), &[], "E/ DEDUPE"),
        ("views", "7".into(), &[], "E/ DEDUPE"),
    ] {
        let links = parse(format!("url,{names}\n{E},{cells}"), flags).links;
        assert!(links[0].starts_with(start), "{names}: {links:?}");
    }
    parse(format!("url,max visits\n{E},3"), &[]).gives(&[]).says(&["needs a code in the file"]);
}

/// The link's options, or what is wrong with the cell.
fn read(column: &str, cell: &str, flags: &[&str]) -> Result<String, String> {
    let parsed = parse(format!("code;url;{column}\na;{E};{cell}"), flags);
    if parsed.said.is_empty() {
        Ok(parsed.links[0]["a E/".len()..].trim().into())
    } else {
        Err(parsed.said)
    }
}

#[test]
fn dates_are_read_in_any_clear_spelling() {
    let march_14_at_15_utc = Ok("NOTBEFORE 1741964400".into());
    for date in [
        "2025-03-14T20:30:00+0530",
        "2025-03-14 15:00:00 +0000 UTC",
        "2025/03/14 15:00",
        "14.03.2025 15:00:00",
        "14/03/2025 15:00",
        "3/14/25 3:00 PM",
        "March 14, 2025, 3:00 PM",
        "14-Mar-25 15:00",
        "Fri, 14 Mar 2025 16:00:00 +0100",
        "1741964400",
        "1741964400000",
    ] {
        assert_eq!(read("notbefore", date, &[]), march_14_at_15_utc, "{date}");
    }
    assert_eq!(
        read("notbefore", "2025-03-14 16:00", &["--timezone", "Europe/Berlin"]),
        march_14_at_15_utc
    );
    assert_eq!(read("expires", "9999-12-31", &[]).unwrap(), "EXAT 253402214400");
    stops(
        format!("url,created\n{E},14/03/2025\n{E},1/3/25"),
        &[],
        &["\"created\"", "--date-order dmy"],
    );
    for (order, time) in [("dmy", "NOTBEFORE 1740787200"), ("mdy", "NOTBEFORE 1735862400")] {
        assert_eq!(read("notbefore", "01/03/2025", &["--date-order", order]).unwrap(), time);
    }
}

#[test]
fn an_ambiguous_cell_is_reported_with_the_remedy() {
    for (column, cell, remedy) in [
        ("created", "yesterday", "leaving out the creation time"),
        ("created", "45717", "format the column as dates"),
        ("expiry_time", "2099-01-01 09:00 EST", "refused"),
        ("visits", "1.000", "without the point"),
        ("visits", "-1", "whole number"),
        ("visits", "2.5", "whole number"),
        ("status", "quarantined", "none of active"),
        ("geo", "DE", "refused"),
    ] {
        let refusal = read(column, cell, &[]).unwrap_err();
        assert!(refusal.contains(cell) && refusal.contains(remedy), "{refusal}");
    }
    for count in ["1234", "1,234", "1.234", "1 234", "1234.0", "1.234E+03"] {
        assert_eq!(read("visits", count, &[]).unwrap(), "VISITS 1234", "{count}");
    }
    for (column, none) in
        [("fallback", "none"), ("fallback", "false"), ("clicks_limit", "0"), ("expires", "never")]
    {
        assert_eq!(read(column, none, &[]).unwrap(), "");
    }
}

#[test]
fn a_row_that_was_closed_does_not_come_back_open() {
    for (names, cells, link) in [
        ("status", "pending", "a E/ DISABLED"),
        ("status,maxVisits", "exhausted,3", "a E/ MAXVISITS 3 DISABLED"),
        ("status,maxVisits,clicks", "exhausted,3,3", "a E/ MAXVISITS 3 VISITS 3"),
        ("status,expires", "Deleted,2020-01-01", "a E/ RETIRED"),
        ("is_active", "FALSCH", "a E/ DISABLED"),
    ] {
        parse(format!("code,url,{names}\na,{E},{cells}"), &[]).gives(&[link]);
    }
    parse(format!("code,url,maxVisits,visits\na,{E},3,many"), &[])
        .gives(&[])
        .says(&["refused: visits"]);
    parse(format!("link,custom link,url,clicks,max clicks\nb,a,{E},1,2\n"), &[])
        .gives(&["a E/ MAXVISITS 2 VISITS 1", "b E/ MAXVISITS 2 DISABLED VISITS 1"])
        .says(&["sharing the visit limit of \"a\""]);
}

#[test]
fn cells_that_only_describe_and_totals_cost_no_link() {
    let said =
        ["line 2: leaving out the visits", "line 3: the title is shortened", "line 4: skipped"];
    assert_eq!(parse(sample("soft-cells.csv"), &[]).says(&said).links.len(), 2);
    let tags: String = (0..40).map(|n| format!("|t{n}")).collect();
    let file = format!("code,url,tags,title\na,{E},{}{tags},{}", "x".repeat(65), "€".repeat(400));
    let link = &parse(file, &[]).says(&["leaving out 9 tags"]).links[0];
    assert_eq!([link.matches(" TAG ").count(), link.matches('€').count()], [32, 341]);
    parse(format!("clicks,title,url,code\n1,Sum,{E},total\n4,all links,,Total:\n"), &[])
        .gives(&["total E/ TITLE Sum VISITS 1"])
        .says(&["line 3: skipped"]);
}
