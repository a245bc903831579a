//! Every `redis` example in the README and the docs, run as shown.

use std::io::Write;
use std::process::Stdio;

use shorten_testkit::{Server, repository};

use crate::support::redis_cli;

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
    let pages =
        std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut checked = 0;
    for page in pages
        .filter(|path| path.extension() == Some("md".as_ref()))
        .chain([repository().join("README.md")])
    {
        let (text, server) = (std::fs::read_to_string(&page).unwrap(), Server::start());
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
