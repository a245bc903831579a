//! The manual is true: its `redis` examples, what it says of each command, and its links.
//! tests/packages/test_guides.py follows the guides.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use redis::Value;
use shorten_testkit::{Server, cmd, repository};

use crate::native::describe;
use crate::support::redis_cli;

fn pages(folders: &[&str]) -> Vec<PathBuf> {
    let entries = folders.iter().flat_map(|name| fs::read_dir(repository().join(name)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension() == Some("md".as_ref())).collect()
}

/// Whether `actual` is `shown`, in which `…` stands for anything.
fn matches(shown: &str, actual: &str) -> bool {
    match shown.split_once('…') {
        None => shown == actual,
        Some((start, rest)) => actual.strip_prefix(start).is_some_and(|actual| {
            (0..=actual.len())
                .filter_map(|skipped| actual.get(skipped..))
                .any(|tail| matches(rest, tail))
        }),
    }
}

fn type_into_redis_cli(server: &Server, line: &str) -> String {
    let mut cli = redis_cli();
    cli.args(["-3", "--no-raw", "-p", &server.port.to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut cli = cli.spawn().unwrap();
    writeln!(cli.stdin.take().unwrap(), "{line}").unwrap();
    String::from_utf8(cli.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn examples_give_the_replies_shown() {
    let mut checked = 0;
    for page in pages(&[".", "docs"]) {
        let (text, server) = (fs::read_to_string(&page).unwrap(), Server::start());
        let blocks = text.split("```redis").skip(1).map(|rest| rest.split("```").next().unwrap());
        for exchange in blocks.flat_map(|block| block.split("\n> ").skip(1)) {
            let (line, shown) = exchange.split_once('\n').unwrap();
            // On a busy machine, a list's time can run out before its end.
            let lists = ["SHORTEN.SCAN", "SHORTEN.LIST", "SHORTEN.SUMSTATS"];
            let tries = if lists.iter().any(|name| line.starts_with(name)) { 100 } else { 1 };
            let mut actual = String::new();
            let is_as_shown = (0..tries).any(|_| {
                actual = type_into_redis_cli(&server, line);
                matches(shown.trim_end(), actual.trim_end())
            });
            assert!(is_as_shown, "{}: {line} gave\n{actual}", page.display());
            checked += 1;
        }
    }
    assert!(checked > 30, "only {checked} examples were found");
}

#[test]
fn each_command_has_the_complexity_and_the_categories_that_the_server_gives() {
    let server = Server::start();
    let mut client = server.client();
    let page = fs::read_to_string(repository().join("docs/commands.md")).unwrap();
    let mut names: Vec<String> = client.get("COMMAND LIST FILTERBY MODULE shorten");
    names.retain(|name| name != "shorten.acl-probe" && !name.contains('|'));
    assert!(names.len() > 20);
    for name in names {
        let section = page.split_once(&format!("\n## {}\n", name.to_uppercase())).expect(&name).1;
        let line = section.split_once("\n```\n\n").unwrap().1.lines().next().unwrap();
        let (complexity, categories) = line.split_once(". `").expect(line);

        let docs: HashMap<String, HashMap<String, Value>> =
            client.get(cmd!("COMMAND", "DOCS", name));
        assert_eq!(docs[&name]["complexity"], Value::BulkString(complexity.into()), "{name}");
        // Redis 7.0 has no categories for modules.
        if server.is_at_least(7, 2) {
            let described = describe(&mut client, &name);
            assert_eq!(categories, format!("{}`.", described.categories.join("`, `")), "{name}");
        }
    }
}

/// As GitHub makes it of a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    words.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).collect()
}

#[test]
fn links_lead_to_a_file_and_a_heading() {
    let mut checked = 0;
    for page in pages(&[".", "docs", "docs/guides", "examples", "tests/released"]) {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(path.exists(), "{}: no file for {link}", page.display());
            if !wanted.is_empty() {
                let other = fs::read_to_string(path).unwrap();
                let mut anchors = other.lines().filter(|line| line.starts_with('#')).map(anchor);
                assert!(
                    anchors.any(|it| it == wanted),
                    "{}: no heading for {link}",
                    page.display()
                );
            }
            checked += 1;
        }
    }
    assert!(checked > 100, "only {checked} links were found");
}
