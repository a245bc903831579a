//! One line of a deny file: a host, a line of a hosts file, or an Adblock rule.

use std::net::IpAddr;

use super::host::parse_name;
use super::hosts::HostSet;

/// After a host, these start an Adblock rule that only changes that host's pages.
const COSMETIC_MARKS: [&[u8]; 7] = [b"##", b"#@#", b"#?#", b"#$#", b"#%#", b"#@?#", b"#@$#"];
/// With any other option, an Adblock rule does not stop a person who opens the host.
const BLOCKING_OPTIONS: [&str; 5] = ["all", "doc", "document", "important", "popup"];

#[derive(Clone, Copy)]
pub enum LineKind {
    Empty,
    Comment,
    Hosts,
    /// A line of a hosts file with only names like `localhost`.
    NoHost,
    /// An Adblock rule that denies no whole host.
    OtherRule,
    Bad,
}

/// Adds the line's hosts. With `is_cut`, `line` is only its start.
pub fn read(line: &[u8], is_cut: bool, hosts: &mut HostSet) -> LineKind {
    let line = line.trim_ascii_start();
    if [&b"#"[..], b"!", b"[Adblock"].iter().any(|start| line.starts_with(start)) {
        return LineKind::Comment;
    }
    let (content, comment) =
        line.split_at(line.iter().position(|&byte| byte == b'#').unwrap_or(line.len()));
    let is_cosmetic = !content.last().is_some_and(u8::is_ascii_whitespace)
        && COSMETIC_MARKS.iter().any(|mark| comment.starts_with(mark));
    if is_cosmetic || line.starts_with(b"@@") {
        return LineKind::OtherRule;
    }
    let Some(text) = str::from_utf8(content).ok().filter(|_| !is_cut || !comment.is_empty()) else {
        return LineKind::Bad;
    };
    let mut words = text.split_whitespace().peekable();
    match (words.next(), words.peek()) {
        (None, _) => LineKind::Empty,
        (Some(word), None) => match word.strip_prefix("||") {
            Some(rule) => read_adblock_rule(rule, hosts),
            None => add([word], hosts),
        },
        // A hosts file starts with names like `localhost` and `local`.
        (Some(address), _) if is_address(address) => add(words.filter(|it| has_dot(it)), hosts),
        _ => LineKind::Bad,
    }
}

/// `rule` is like `bad.example^$all`.
fn read_adblock_rule(rule: &str, hosts: &mut HostSet) -> LineKind {
    let (pattern, options) = rule.split_once('$').unwrap_or((rule, "all"));
    match pattern.strip_suffix('^') {
        Some(host) if options.split(',').all(|it| BLOCKING_OPTIONS.contains(&it)) => {
            add([host], hosts)
        }
        Some(_) => LineKind::OtherRule,
        None => LineKind::Bad,
    }
}

fn add<'a>(words: impl IntoIterator<Item = &'a str>, hosts: &mut HostSet) -> LineKind {
    words.into_iter().fold(LineKind::NoHost, |so_far, word| {
        let name = parse_name(word).ok().filter(|_| has_dot(word) || word.starts_with('['));
        match (name.map(|name| hosts.insert(&name)), so_far) {
            (None, _) | (_, LineKind::Bad) => LineKind::Bad,
            _ => LineKind::Hosts,
        }
    })
}

/// A lone word would deny a whole top-level domain. One that is meant is written like `*.zip`.
fn has_dot(word: &str) -> bool {
    word.trim_end_matches('.').contains('.')
}

fn is_address(word: &str) -> bool {
    word.split('%').next().is_some_and(|ip| ip.parse::<IpAddr>().is_ok())
}
