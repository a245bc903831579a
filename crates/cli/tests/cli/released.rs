//! The data and the exports of earlier releases. tests/released/README.md describes the files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::Value;
use shorten_testkit::{Server, releases};

use crate::support::run;

const FORMATS: [&str; 2] = ["csv", "jsonl"];

type Row = BTreeMap<String, Value>;

fn rows(text: &str, format: &str) -> Vec<Row> {
    let mut rows: Vec<Row> = match format {
        "jsonl" => text.lines().map(|line| serde_json::from_str(line).unwrap()).collect(),
        _ => {
            let as_text = |(name, cell): (String, String)| (name, Value::from(cell));
            let table = csv::Reader::from_reader(text.as_bytes()).into_deserialize();
            let row = |cells: BTreeMap<String, String>| cells.into_iter().map(as_text).collect();
            table.map(|cells| row(cells.unwrap())).collect()
        }
    };
    rows.sort_by_key(|row| ["kind", "namespace", "code"].map(|name| row[name].to_string()));
    rows
}

/// Asserts that `server` exports the release's rows and no others. They may have more columns.
fn assert_exports_as(release: &Path, server: &Server) {
    for format in FORMATS {
        let old = fs::read_to_string(release.join(format!("export.{format}"))).unwrap();
        let new = run(&server.url(), &["export", "--format", format]).ends(0, &[]).out;
        let (old, new) = (rows(&old, format), rows(&new, format));
        assert!(!old.is_empty());
        assert_eq!(new.len(), old.len(), "{}", release.display());
        for (old, mut new) in old.into_iter().zip(new) {
            new.retain(|name, _| old.contains_key(name));
            assert_eq!(new, old, "{}", release.display());
        }
    }
}

#[test]
fn an_old_export_imports_whole() {
    for release in releases() {
        for format in FORMATS {
            let (server, file) = (Server::start(), release.join(format!("export.{format}")));
            run(&server.url(), &["import", file.to_str().unwrap()]).ends(0, &[]);
            assert_exports_as(&release, &server);
        }
    }
}

#[test]
fn an_old_rdb_file_exports_every_old_value() {
    for release in releases() {
        let mut server = Server::start();
        fs::copy(release.join("dump.rdb"), server.directory().join("dump.rdb")).unwrap();
        server.restart();
        assert_exports_as(&release, &server);
    }
}
