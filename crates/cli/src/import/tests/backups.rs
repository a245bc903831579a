//! Exports of ours are read strictly.

use super::{E, parse, stops};

const HEADER: &str = "kind,namespace,code,url,status,owned,visits,created,created_us,tags,nocase";

fn row(cells: &str) -> String {
    format!("{HEADER}\n{cells}\n")
}

#[test]
fn no_cell_of_an_export_is_taken_for_something_else() {
    for (cells, link) in [
        ("link,,total,,deleted,true,0,,,,", "total  RETIRED CREATED_US 0"),
        ("link,,NULL,E,active,false,0,,,,", "NULL E/ PLAIN"),
        (
            "link,,1E+10,E,ended,true,3,,,007|NULL,",
            "1E+10 E/ TAG 007 TAG NULL CREATED_US 0 VISITS 3",
        ),
        ("link,,'-a,E,disabled,false,0,,,,", "-a E/ DISABLED CREATED_US 0 SHARED"),
        (",t,a/b,E,active,true,0,,,,true", "a/b E/ NS t NOCASE CREATED_US 0"),
    ] {
        parse(row(&cells.replace(",E,", &format!(",{E},"))), &[]).gives(&[link]);
    }
}

#[test]
fn what_a_spreadsheet_has_changed_is_read_if_it_can_be() {
    let saved = format!("link,,a,{E},active,TRUE,0,2025-03-01T09:00:00Z,1.74082E+15,,");
    parse(row(&saved).replace(',', ";").replace("TRUE", "WAHR"), &[])
        .gives(&["a E/ CREATED_US 1740819600000000"]);
    parse(row(&saved.replace(",0,", ",7.0,").replace("T09:00:00Z", " 10:00:00+01:00")), &[])
        .gives(&["a E/ CREATED_US 1740819600000000 VISITS 7"]);
    for (cells, cause) in [
        (saved.replace(",a,", ",1E+10,"), "lost digits"),
        (
            saved.replace("2025-03-01T09:00:00Z", "01/03/2025"),
            "created \"01/03/2025\" is not a time",
        ),
        (saved.replace("active", "open"), "is not a status"),
        (saved.replace(",a,", ",,"), "BADCODE"),
        (saved.replace(",,", ","), "cut short"),
    ] {
        parse(row(&cells), &[]).gives(&[]).says(&["line 2: refused", cause]);
    }
}

#[test]
fn a_column_of_a_newer_release_is_not_dropped_silently() {
    let file = format!(r#"{{"kind":"link","code":"a","url":"{E}","owned":false,"colour":"red"}}"#);
    stops(&file, &[], &["newer release", "--ignore colour"]);
    parse(&file, &["--ignore", "colour", "--ns", "x"]).gives(&["a E/ NS x PLAIN"]);
}
