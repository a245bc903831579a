//! `SHORTEN.SCAN cursor [NS name|ALLNS] [MATCH pattern] [TAG tag] [HOST name] [URL url]
//! [SEARCH text] [WITHINFO] [COUNT n]`

use std::collections::BTreeSet;
use std::time::Duration;

use shorten_core::arguments::Keyword::{AllNs, Count, Host, Match, Ns, Search, Tag, Url, WithInfo};
use shorten_core::arguments::{Grammar, number_in};
use shorten_core::key::{self, Scope, code};
use shorten_core::link::{self, Rule, RuleValue};
use shorten_core::url::{self, HostSet};
use shorten_core::{Result, refuse};

use super::shared::{Call, Command, Description, Route, listing};
use crate::host::clock;
use crate::links::StoredLink;
use crate::redis::{Key, KeyAccess, KeyType, Reply, ServerString, Syntax};

/// COUNT is a hint. A call ends after this long.
const TIME_LIMIT: Duration = Duration::from_micros(700);
/// Descriptions take about half as long again to send, and that comes after the last page.
const TIME_LIMIT_WITH_INFO: Duration = Duration::from_micros(500);
/// The most keys to ask the server for at a time. A call starts with one and doubles that, because
/// a link can cost a thousand times as much as another.
const PAGE: u64 = 50;
/// The server matches a whole page against the pattern before the clock can be read again.
const PAGE_WITH_LONG_PATTERN: u64 = 8;
const CHEAP_PATTERN_BYTES: usize = 16;
const MAX_CRITERION_BYTES: usize = 256;

pub struct Scan;

impl Command for Scan {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.scan",
        summary: c"Iterates over the links of a namespace, or of all.",
        complexity:
            c"O(1) for every call. O(N) for a complete iteration, where N is the number of keys",
        since: c"0.1.0",
        access: KeyAccess::Read,
        is_fast: false,
        positionals: &["cursor"],
        options: &Grammar::of(&[
            &[Ns, AllNs],
            &[Match],
            &[Tag],
            &[Host],
            &[Url],
            &[Search],
            &[WithInfo],
            &[Count],
        ]),
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        listing::check_may_read_any_slot(call)?;
        let cursor = number_in("cursor", &call.positionals[0], 0..=u64::MAX)?;
        let mut query = ScanFilter::parse(call)?;
        let mut left = listing::count(&call.options)? as u64;
        let time_limit = if query.wants_info { TIME_LIMIT_WITH_INFO } else { TIME_LIMIT };

        let glob = if query.spans_namespaces {
            key::glob_of_links(&call.settings.prefix, query.pattern)
        } else {
            call.keyspace.scope.glob(query.pattern)
        };
        let [match_word, glob, count_word] =
            [&b"MATCH"[..], &glob, b"COUNT"].map(ServerString::new);
        let deadline = clock::now() + time_limit;
        let mut cursor = ServerString::of_number(cursor);
        let mut listed = Vec::new();
        let mut page_size = 1;
        'pages: loop {
            let count = left.min(page_size);
            let words = [&cursor, &match_word, &glob, &count_word, &ServerString::of_number(count)];
            let page = call.keyspace.context.call(c"SCAN", &words)?;
            let keys = page.length(&[1]);
            let listed_before = listed.len();
            for index in 0..keys {
                // No cursor leads into a page, so the next call reads this one again.
                if page_size > 1 && clock::now() >= deadline {
                    listed.truncate(listed_before);
                    break 'pages;
                }
                listed.extend(query.element(call, page.text(&[1, index])));
            }
            // The server finishes the bucket that it is in, so it may give more than was asked.
            left = left.saturating_sub(count.max(keys as u64));
            cursor = ServerString::new(page.text(&[0]));
            if *cursor == *b"0" || left == 0 || clock::now() >= deadline {
                break;
            }
            page_size = query.largest_page().min(2 * page_size);
        }
        call.context().reply(&Reply::Array(vec![Reply::text(&*cursor), Reply::Array(listed)]));
        Ok(())
    }
}

struct ScanFilter<'a> {
    pattern: &'a [u8],
    tags: BTreeSet<&'a [u8]>,
    host: Option<HostSet>,
    url: Option<&'a [u8]>,
    search: Option<link::Search>,
    spans_namespaces: bool,
    wants_info: bool,
}

impl<'a> ScanFilter<'a> {
    fn parse(call: &Call<'a>) -> Result<Self> {
        let options = &call.options;
        for keyword in [Match, Host] {
            if options.get(keyword).is_some_and(|text| text.len() > MAX_CRITERION_BYTES) {
                refuse!(ERR, "{} takes at most {MAX_CRITERION_BYTES} bytes", keyword.token());
            }
        }
        let host = options.get(Host).map(|name| HostSet::parse(&String::from_utf8_lossy(name)));
        Ok(Self {
            pattern: options.get(Match).unwrap_or(b"*"),
            tags: options.all(Tag).collect(),
            host: host.transpose()?,
            url: options.get(Url),
            search: link::Search::parse(options.all(Search))?,
            spans_namespaces: options.has(AllNs),
            wants_info: options.has(AllNs) || options.has(WithInfo),
        })
    }

    fn largest_page(&self) -> u64 {
        if self.pattern.len() > CHEAP_PATTERN_BYTES { PAGE_WITH_LONG_PATTERN } else { PAGE }
    }

    /// What the reply says about the key `name`, if it is a link to list.
    fn element(&mut self, call: &mut Call, name: &[u8]) -> Option<Reply> {
        let scope = if self.spans_namespaces {
            Scope::of_link(&call.settings.prefix, name)?
        } else {
            call.keyspace.scope
        };
        let code = scope.code_of(name).filter(|code| code::is_valid(code))?;
        let key_name = ServerString::new(name);
        if call.keyspace.check_permission(&key_name).is_err() {
            return None;
        }
        let key = Key::peek(call.keyspace.context, &key_name);
        // Reading a short string makes the server store it less compactly, so do it only if needed.
        let has_filter = self.host.is_some()
            || self.url.is_some()
            || self.search.is_some()
            || !self.tags.is_empty();
        if key.kind() == KeyType::String && !has_filter && !self.wants_info {
            return Some(Reply::text(code));
        }
        let link = StoredLink::of(&key).filter(|link| self.matches(code, link))?;
        if !self.wants_info {
            return Some(Reply::text(code));
        }
        let description = Description::of(&link, scope);
        drop(key);
        let (mut entries, _) = description.finish_listed(&mut call.keyspace, scope, code);
        entries.push(("namespace", Reply::text(scope.namespace())));
        Some(Reply::map(entries))
    }

    fn matches(&mut self, code: &[u8], link: &StoredLink) -> bool {
        let has_tags = || {
            let Some(RuleValue::List(tags)) = link.rule(Rule::Tags) else { return false };
            self.tags.is_subset(&tags.iter().collect())
        };
        self.url.is_none_or(|url| link.has_url(|known| known == url))
            && (self.tags.is_empty() || has_tags())
            && self
                .host
                .as_ref()
                .is_none_or(|host| link.has_url(|url| host.covers(&url::host_of(url))))
            && self.search.as_mut().is_none_or(|search| listing::is_found_by(search, code, link))
    }
}
