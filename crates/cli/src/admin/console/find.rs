//! Finding links. A search reads links for a bounded time and ranks
//! what it has found. The address of "keep looking" carries the best so far.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::response::Response;
use futures_util::future::join_all;
use serde::Deserialize;
use shorten_core::key::code;
use shorten_core::link::Status;

use super::context::{PageContext, page, sentence};
use super::display::number;
use crate::admin::extract::QueryParams;
use crate::admin::links::LinkService;
use crate::admin::problem::{AdminResult, Problem};
use crate::links::link::{LinkInfo, ShortLink};
use crate::links::pages::LINKS_IN_A_PAGE;

const ROWS: usize = 50;
const MOST_BASE_SEGMENTS: usize = 8;
const FIRST_SEARCH_TIME: Duration = Duration::from_millis(500);
const LONGER_SEARCH_TIME: Duration = Duration::from_secs(8);

const SEARCH_FIELDS: [(&str, &str); 4] =
    [("code", "Code or short URL"), ("tag", "Tag"), ("host", "Host"), ("url", "Destination URL")];
const ORDERS: [(&str, &str); 2] = [("created", "Newest first"), ("visits", "Most visited first")];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    q: String,
    by: String,
    sort: String,
    /// The rank of the last link of the page before.
    after: String,
    /// Once links have been left for later pages, the rank of the first of them.
    before: String,
    cursor: String,
    /// The codes that were on top when the search paused, with a space between them.
    best: String,
}

/// The smallest comes first on the page.
type Rank = (Reverse<u64>, String);

fn parse_rank(text: &str) -> Option<Rank> {
    let (value, code) = text.split_once(' ')?;
    Some((Reverse(value.parse().ok()?), code.into()))
}

fn rank_text((Reverse(value), code): &Rank) -> String {
    format!("{value} {code}")
}

impl Search {
    fn text(&self) -> &str {
        self.q.trim()
    }

    fn is_by_code(&self) -> bool {
        !self.text().is_empty() && !["tag", "host", "url"].contains(&&*self.by)
    }

    /// `None` if no scan is needed.
    fn criteria(&self) -> Option<Vec<String>> {
        let text = self.text();
        let (keyword, value) = match &*self.by {
            _ if text.is_empty() => return Some(Vec::new()),
            "tag" => ("TAG", text.into()),
            "url" => ("URL", text.into()),
            "host" => {
                let pasted =
                    url::Url::parse(text).ok().and_then(|url| url.host_str().map(String::from));
                ("HOST", pasted.unwrap_or(text.into()))
            }
            _ if code::is_valid(text.as_bytes()) => ("MATCH", format!("*{text}*")),
            _ => return None,
        };
        Some(vec![keyword.into(), value])
    }

    fn rank(&self, link: &LinkInfo) -> Rank {
        let value = if self.sort == "visits" { link.visits } else { link.created_us.unwrap_or(0) };
        (Reverse(value), link.code.clone())
    }

    fn address(&self, context: &PageContext, more: &[(&str, &str)]) -> String {
        context.with(
            "/links",
            &[&[("q", self.text()), ("by", &self.by), ("sort", &self.sort)], more].concat(),
        )
    }
}

#[derive(Default)]
struct SearchResults {
    /// The link whose code or short URL was typed.
    exact: Option<LinkInfo>,
    ranked: BTreeMap<Rank, LinkInfo>,
    /// The first of the links that did not fit.
    left_out: Option<Rank>,
    cursor: Option<String>,
}

#[derive(Template)]
#[template(path = "console/find.html")]
struct FindPage {
    context: PageContext,
    search: Search,
    found: SearchResults,
    refusal: Option<String>,
}

impl FindPage {
    fn rows(&self) -> Vec<&LinkInfo> {
        self.found.exact.iter().chain(self.found.ranked.values()).collect()
    }

    fn keep_looking(&self) -> Option<String> {
        let best = Vec::from_iter(self.found.ranked.values().map(|link| &*link.code)).join(" ");
        let before = self.found.left_out.as_ref().map(rank_text).unwrap_or_default();
        let more = [
            ("after", &*self.search.after),
            ("before", &before),
            ("cursor", self.found.cursor.as_ref()?),
            ("best", &best),
        ];
        Some(self.search.address(&self.context, &more))
    }

    fn next_page(&self) -> Option<String> {
        let last = self.found.left_out.as_ref().and(self.found.ranked.keys().next_back())?;
        Some(self.search.address(&self.context, &[("after", &rank_text(last))]))
    }
}

pub async fn find(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    query: QueryParams<Search>,
) -> AdminResult<Response> {
    let search = query.0.0;
    let mut found = SearchResults::default();
    let refusal = match scan_for_matches(&links, &search, &mut found).await {
        Err(problem) if problem.status() == StatusCode::UNAUTHORIZED => return Err(problem),
        outcome => outcome.err(),
    };
    let status = refusal.as_ref().map_or(StatusCode::OK, Problem::status);
    let refusal = refusal.map(|problem| sentence(&problem.message));
    Ok(page(status, FindPage { context, search, found, refusal }))
}

async fn scan_for_matches(
    links: &LinkService,
    search: &Search,
    found: &mut SearchResults,
) -> AdminResult<()> {
    let after = parse_rank(&search.after);
    let exact = if search.is_by_code() { named_link(links, search.text()).await? } else { None };
    let exact_code = exact.as_ref().map(|link| link.code.clone());
    found.exact = exact.filter(|_| after.is_none());
    found.left_out = parse_rank(&search.before);
    let Some(criteria) = search.criteria() else { return Ok(()) };
    let mut add_match = |link: LinkInfo| {
        let rank = search.rank(&link);
        let is_wanted = link.status != Status::Deleted && Some(&link.code) != exact_code.as_ref();
        let is_on_page = after.as_ref().is_none_or(|after| rank > *after)
            && found.left_out.as_ref().is_none_or(|left_out| rank < *left_out);
        if is_wanted && is_on_page {
            found.ranked.insert(rank, link);
        }
        if found.ranked.len() > ROWS {
            found.left_out = found.ranked.pop_last().map(|(rank, _)| rank);
        }
    };

    let best = search.best.split_whitespace().take(ROWS);
    for link in join_all(Vec::from_iter(best.map(|code| links.describe(code)))).await {
        if_found(link)?.into_iter().for_each(&mut add_match);
    }
    let time = if search.cursor.is_empty() { FIRST_SEARCH_TIME } else { LONGER_SEARCH_TIME };
    let criteria = Vec::from_iter(criteria.iter().map(String::as_str));
    let rest = links.scan(&criteria, &search.cursor, time, |page| {
        page.into_iter().for_each(&mut add_match);
        Some(LINKS_IN_A_PAGE)
    });
    found.cursor = rest.await?.map(|rest| rest.to_string());
    Ok(())
}

/// The link that has `text` as its code or its short URL.
async fn named_link(links: &LinkService, text: &str) -> AdminResult<Option<LinkInfo>> {
    if let Some(link) = if_found(links.describe(text).await)? {
        return Ok(Some(link));
    }
    let typed = ShortLink::split(text);
    let path = typed.path();
    // What comes before the code is the path of a base URL.
    let most = if typed.host.is_empty() { 0 } else { MOST_BASE_SEGMENTS };
    let starts = Vec::from_iter(path.match_indices('/').map(|(slash, _)| slash + 1).take(most));
    for start in [0].into_iter().chain(starts) {
        if let Some(link) = if_found(links.describe(&path[start..]).await)? {
            return check_same_address(&typed, &link).map(|()| Some(link));
        }
    }
    Ok(None)
}

/// Another namespace may have the same code under another base URL.
fn check_same_address(typed: &ShortLink, link: &LinkInfo) -> AdminResult<()> {
    let Some(own) = link.short_url.as_deref().filter(|_| !typed.host.is_empty()) else {
        return Ok(());
    };
    let ShortLink { host, path_prefix, .. } = ShortLink::split(own);
    if typed.host.eq_ignore_ascii_case(host) && typed.path_prefix == path_prefix {
        return Ok(());
    }
    Err(Problem::bad_input(format!(
        "in this namespace that code is {own}; switch the namespace, or search for the code alone"
    )))
}

fn if_found(link: AdminResult<LinkInfo>) -> AdminResult<Option<LinkInfo>> {
    match link {
        Err(problem) if problem.status() == StatusCode::NOT_FOUND => Ok(None),
        link => link.map(Some),
    }
}
