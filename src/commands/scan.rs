//! `SHORTEN.SCAN cursor [NS name] [MATCH pattern] [TAG tag] [HOST name] [COUNT n]`

use shorten_core::options::Keyword::{Count, Host, Match, Ns, Tag};
use shorten_core::options::{self, MAX_NUMBER};
use shorten_core::url::{self, Hosts};
use shorten_core::{Result, code, refuse};

use super::{Call, Command, Route};
use crate::link::Link;
use crate::redis::{Access, Key, KeyType, Permission, Reply, ServerString, Syntax};
use crate::server;

const DEFAULT_COUNT: u64 = 10;
/// COUNT is a hint, and each key is opened; this keeps a call near a millisecond.
const MAX_COUNT: u64 = 1000;
/// Parsing a host, or matching a long pattern, can cost ten times as much as opening a key.
const MAX_COSTLY_COUNT: u64 = 50;
const CHEAP_PATTERN_BYTES: usize = 16;
const MAX_FILTER_BYTES: usize = 256;

pub struct Scan;

impl Command for Scan {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.scan",
        summary: c"Iterates over the codes of a namespace.",
        complexity:
            c"O(1) for every call. O(N) for a complete iteration, where N is the number of keys",
        access: Access::Read,
        is_fast: false,
        positionals: &["cursor"],
        options: &[&[Ns], &[Match], &[Tag], &[Host], &[Count]],
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &Call) -> Result<()> {
        // There the server looks every key up in the slot of the transaction's other keys.
        if server::in_cluster() && call.context.in_transaction_or_script() {
            refuse!(
                ERR,
                "in a cluster SHORTEN.SCAN reads many slots, so it cannot run in MULTI or a script"
            );
        }
        let cursor = options::number("cursor", &call.positionals[0], 0..=u64::MAX)?;
        let filter = Filter::parse(call)?;
        let pattern = call.options.get(Match).unwrap_or(b"*");
        let is_costly = filter.host.is_some() || pattern.len() > CHEAP_PATTERN_BYTES;
        let count = call.options.number(Count, 1..=MAX_NUMBER)?.unwrap_or(DEFAULT_COUNT);
        let count = count.min(if is_costly { MAX_COSTLY_COUNT } else { MAX_COUNT });

        let glob = call.keyspace.scope.glob(pattern);
        let [match_word, glob, count_word] =
            [&b"MATCH"[..], &glob, b"COUNT"].map(ServerString::new);
        let [cursor, count] = [cursor, count].map(ServerString::of_number);
        let page =
            call.context.call(c"SCAN", &[&cursor, &match_word, &glob, &count_word, &count])?;

        let names = (0..page.length(&[1])).map(|index| page.text(&[1, index]));
        let codes = names.filter_map(|name| filter.code_if_listed(call, name)).map(Reply::text);
        call.context.reply(&Reply::Array(vec![
            Reply::text(page.text(&[0])),
            Reply::Array(codes.collect()),
        ]));
        Ok(())
    }
}

struct Filter<'a> {
    tags: Vec<&'a [u8]>,
    host: Option<Hosts>,
}

impl<'a> Filter<'a> {
    fn parse(call: &Call<'a>) -> Result<Self> {
        for keyword in [Match, Host] {
            if call.options.get(keyword).is_some_and(|text| text.len() > MAX_FILTER_BYTES) {
                refuse!(ERR, "{} takes at most {MAX_FILTER_BYTES} bytes", keyword.token());
            }
        }
        let host = call.options.get(Host).map(|name| Hosts::parse(&String::from_utf8_lossy(name)));
        Ok(Self { tags: call.options.all(Tag).collect(), host: host.transpose()? })
    }

    fn code_if_listed<'n>(&self, call: &Call, name: &'n [u8]) -> Option<&'n [u8]> {
        let code = call.keyspace.scope.code_of(name).filter(|code| code::is_valid(code))?;
        let name = Some(ServerString::new(name))
            .filter(|name| call.keyspace.user().may(Permission::Read, name))?;
        let key = Key::peek(call.context, &name);
        // Reading a short string makes the server store it less compactly.
        if key.kind() == KeyType::String && self.host.is_none() {
            return self.tags.is_empty().then_some(code);
        }
        let link = Link::of(&key)?;
        let tags = if self.tags.is_empty() { Vec::new() } else { link.tags() };
        let has_tags = self.tags.iter().all(|wanted| tags.iter().any(|tag| tag == wanted));
        let has_host =
            self.host.as_ref().is_none_or(|host| host.covers(url::host_of(link.url()).as_bytes()));
        (has_tags && has_host).then_some(code)
    }
}
