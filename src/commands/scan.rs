//! `SHORTEN.SCAN cursor [NS name] [MATCH pattern] [TAG tag] [HOST name] [COUNT n]`

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use shorten_core::arguments::Keyword::{Count, Host, Match, Ns, Tag};
use shorten_core::arguments::{Grammar, MAX_NUMBER, number_in};
use shorten_core::key::code;
use shorten_core::link::{Rule, RuleValue};
use shorten_core::url::{self, Hosts};
use shorten_core::{Result, refuse};

use super::shared::{Call, Command, Route};
use crate::host::server;
use crate::links::Link;
use crate::links::keyspace::Keyspace;
use crate::redis::{Access, Key, KeyType, Permission, Reply, ServerString, Syntax};

const DEFAULT_COUNT: u64 = 10;
/// COUNT is a hint. A call starts no more pages after this long.
const TIME_LIMIT: Duration = Duration::from_micros(700);
/// Keys to ask the server for at a time. It cannot resume in the middle of a page.
const PAGE: u64 = 50;
/// Parsing a host, or matching a long pattern, can cost fifty times as much as opening a key.
const COSTLY_PAGE: u64 = 8;
const CHEAP_PATTERN_BYTES: usize = 16;
const MAX_CRITERION_BYTES: usize = 256;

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
        options: &Grammar::of(&[&[Ns], &[Match], &[Tag], &[Host], &[Count]]),
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        // In a transaction, a cluster node would look for every key in that transaction's slot.
        if server::in_cluster() && call.context().in_transaction_or_script() {
            refuse!(
                ERR,
                "in a cluster SHORTEN.SCAN reads many slots, so it cannot run in MULTI or a script"
            );
        }
        let cursor = number_in("cursor", &call.positionals[0], 0..=u64::MAX)?;
        let criteria = Criteria::parse(call)?;
        let pattern = call.options.get(Match).unwrap_or(b"*");
        let is_costly = criteria.host.is_some() || pattern.len() > CHEAP_PATTERN_BYTES;
        let mut left = call.options.number(Count, 1..=MAX_NUMBER)?.unwrap_or(DEFAULT_COUNT);

        let glob = call.keyspace.scope.glob(pattern);
        let [match_word, glob, count_word] =
            [&b"MATCH"[..], &glob, b"COUNT"].map(ServerString::new);
        let (start, mut cursor, mut codes) =
            (Instant::now(), ServerString::of_number(cursor), Vec::new());
        loop {
            let count = left.min(if is_costly { COSTLY_PAGE } else { PAGE });
            left -= count;
            let words = [&cursor, &match_word, &glob, &count_word, &ServerString::of_number(count)];
            let page = call.keyspace.context.call(c"SCAN", &words)?;
            let names = (0..page.length(&[1])).map(|index| page.text(&[1, index]));
            let listed = names.filter_map(|name| criteria.code_if_listed(&mut call.keyspace, name));
            codes.extend(listed.map(Reply::text));
            cursor = ServerString::new(page.text(&[0]));
            if *cursor == *b"0" || left == 0 || start.elapsed() >= TIME_LIMIT {
                break;
            }
        }
        call.context().reply(&Reply::Array(vec![Reply::text(&*cursor), Reply::Array(codes)]));
        Ok(())
    }
}

struct Criteria<'a> {
    tags: BTreeSet<&'a [u8]>,
    host: Option<Hosts>,
}

impl<'a> Criteria<'a> {
    fn parse(call: &Call<'a>) -> Result<Self> {
        for keyword in [Match, Host] {
            if call.options.get(keyword).is_some_and(|text| text.len() > MAX_CRITERION_BYTES) {
                refuse!(ERR, "{} takes at most {MAX_CRITERION_BYTES} bytes", keyword.token());
            }
        }
        let host = call.options.get(Host).map(|name| Hosts::parse(&String::from_utf8_lossy(name)));
        Ok(Self { tags: call.options.all(Tag).collect(), host: host.transpose()? })
    }

    fn code_if_listed<'n>(&self, keyspace: &mut Keyspace, name: &'n [u8]) -> Option<&'n [u8]> {
        let code = keyspace.scope.code_of(name).filter(|code| code::is_valid(code))?;
        let name =
            Some(ServerString::new(name)).filter(|name| keyspace.may(Permission::Read, name))?;
        let key = Key::peek(keyspace.context, &name);
        // Reading a short string makes the server store it less compactly.
        if key.kind() == KeyType::String && self.host.is_none() {
            return self.tags.is_empty().then_some(code);
        }
        let link = Link::of(&key)?;
        let has_tags = || {
            let Some(RuleValue::List(tags)) = link.rule(Rule::Tags) else { return false };
            self.tags.is_subset(&tags.iter().map(Vec::as_slice).collect())
        };
        let has_host = |host: &Hosts| host.covers(url::host_of(link.url()).as_bytes());
        ((self.tags.is_empty() || has_tags()) && self.host.as_ref().is_none_or(has_host))
            .then_some(code)
    }
}
