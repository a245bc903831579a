//! Checks on public data sets, which are not part of the project: `scripts/test --data DIRECTORY`.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use shorten_testkit::{Server, cmd};

fn read(name: &str) -> String {
    let directory = std::env::var("SHORTEN_DATA").expect("SHORTEN_DATA names the directory");
    std::fs::read_to_string(Path::new(&directory).join(name)).expect(name)
}

/// `others/kasztp.txt` of ada-url/url-various-datasets.
#[test]
#[ignore = "needs urls.txt"]
fn real_urls_come_back_and_repeats_share_a_code() {
    let text = read("urls.txt");
    let urls: Vec<&str> = text.lines().collect();
    let server = Server::start();
    let mut client = server.client();
    let codes: Vec<String> = client.batch(urls.iter().map(|url| cmd!("SHORTEN", url)));
    assert_eq!(client.batch::<String>(codes.iter().map(|code| cmd!("EXPAND", code))), urls);
    assert_eq!(client.batch::<String>(urls.iter().map(|url| cmd!("SHORTEN", url))), codes);
    let distinct = urls.iter().collect::<HashSet<_>>().len();
    assert_eq!(client.number("DBSIZE") as usize, distinct);
    println!("{} lines, {distinct} links", urls.len());
}

/// The URL parser cases of web-platform-tests. Prints each disagreement.
#[test]
#[ignore = "needs urltestdata.json"]
fn the_url_standard_is_only_departed_from_for_stated_reasons() {
    const STRICTER: [&str; 3] = ["control character", "backslash", "exactly two slashes"];
    let cases: Vec<serde_json::Value> = serde_json::from_str(&read("urltestdata.json")).unwrap();
    let server = Server::start();
    let mut client = server.client();
    let (mut checked, mut disagreements) = (0, BTreeMap::<&str, Vec<&str>>::new());
    for case in &cases {
        let Some(input) = case["input"].as_str() else { continue };
        let start = input.trim().to_ascii_lowercase();
        let has_scheme = start.starts_with("http:") || start.starts_with("https:");
        // With a base of the same scheme, `http:path` is a relative URL.
        if !has_scheme || !(case["base"].is_null() || start.contains("://")) {
            continue;
        }
        checked += 1;
        let reason =
            match (client.try_query::<String>(cmd!("SHORTEN", input)), case["failure"] == true) {
                (Ok(code), false) => {
                    assert_eq!(client.text(cmd!("EXPAND", code)), input.trim());
                    continue;
                }
                (Err(_), true) => continue,
                (Ok(_), true) => "accepted, though the standard refuses it",
                (Err(error), false) => STRICTER
                    .into_iter()
                    .find(|rule| error.to_string().contains(rule))
                    .unwrap_or("refused by the parser"),
            };
        disagreements.entry(reason).or_default().push(input);
    }
    println!("{checked} absolute http(s) cases; disagreements: {disagreements:#?}");
    assert!(checked > 200);
    assert!(disagreements.keys().all(|reason| STRICTER.contains(reason)));
}
