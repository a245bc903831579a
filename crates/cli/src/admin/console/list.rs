//! Lists of links, and the results of a search.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use shorten_core::index::SortBy;
use shorten_core::link::{MAX_SEARCH_BYTES, MAX_SEARCH_TEXTS};

use super::context::{PageContext, page};
use super::display::number;
use super::lookup::{self, Found};
use super::messages::Notice;
use super::state::Console;
use crate::admin::extract::QueryParams;
use crate::admin::links::LinkService;
use crate::admin::problem::{AdminResult, Problem};
use crate::connection::RedisFailure;
use crate::links::filter::Filter;
use crate::links::link::LinkInfo;
use crate::links::selection::Position;
use crate::text::words::shortened;

const ROWS: usize = 50;
const TAGS_TO_SEARCH: usize = 1000;
const TAGS_TO_SHOW: usize = 20;
/// Less than a request may take.
const LONGEST_SEARCH: Duration = Duration::from_secs(45);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ListQuery {
    q: String,
    tag: String,
    sort: String,
    after: Option<String>,
}

pub struct Rows {
    pub links: Vec<LinkInfo>,
    /// Only if more links follow.
    pub cursor: Option<String>,
}

struct Results {
    rows: Rows,
    /// How many links the whole list has, which is not known of a search.
    total: Option<u64>,
    /// Those that hold the words, each with its number of links.
    tags: BTreeMap<String, u64>,
}

#[derive(Template)]
#[template(path = "console/list.html")]
struct ListPage {
    context: PageContext,
    query: ListQuery,
    /// The link whose code was typed.
    named: Option<LinkInfo>,
    results: Result<Results, Notice>,
}

impl ListPage {
    fn address(&self, sort: &str, after: &str) -> String {
        let ListQuery { q, tag, .. } = &self.query;
        self.context.with("/links", &[("q", q), ("tag", tag), ("sort", sort), ("after", after)])
    }
}

pub async fn show(
    State(console): State<Console>,
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    query: QueryParams<ListQuery>,
) -> AdminResult<Response> {
    let query = ListQuery { q: query.q.trim().into(), ..query.0.0 };
    let named = match lookup::find(&console, &links, &query.q).await? {
        Some(Found::ShortUrl(page)) => return Ok(Redirect::to(&page).into_response()),
        Some(Found::Code(link)) => Some(*link),
        None => None,
    };
    let mut results = search(&links, &query).await;
    if let (Ok(results), Some(named)) = (&mut results, &named) {
        results.rows.links.retain(|link| link.code != named.code);
    }
    let status = results.as_ref().map_or_else(Problem::status, |_| StatusCode::OK);
    let results = results.map_err(|problem| Notice::of_index(&problem));
    let named = named.filter(|_| query.after.is_none());
    Ok(page(status, ListPage { context, query, named, results }))
}

async fn search(links: &LinkService, query: &ListQuery) -> AdminResult<Results> {
    let tag = Some(&*query.tag).filter(|tag| !tag.is_empty());
    let filter = Filter { search: words(&query.q), ..Filter::of(&links.namespace, tag) };
    let sort = if query.sort == "visits" { SortBy::Visits } else { SortBy::Created };
    let rows = read(links, &filter, sort, query.after.clone(), ROWS).await?;
    Ok(if query.q.is_empty() {
        Results { rows, total: Some(links.totals(tag).await?.links), tags: BTreeMap::new() }
    } else {
        Results { rows, total: None, tags: similar_tags(links, &query.q).await? }
    })
}

/// A namespace can have as many tags as links, so only the exact one is sure to be found.
async fn similar_tags(links: &LinkService, text: &str) -> AdminResult<BTreeMap<String, u64>> {
    let (known, _) = links.tags(None, TAGS_TO_SEARCH).await?;
    let wanted = text.to_lowercase();
    let similar = known.into_iter().filter(|it| it.tag.to_lowercase().contains(&wanted));
    let similar = similar.take(TAGS_TO_SHOW).map(|it| (it.tag, it.totals.links));
    let exact = (text.into(), links.totals(Some(text)).await?.links);
    Ok(similar.chain([exact]).filter(|&(_, links)| links > 0).collect())
}

/// As many as the module takes, each cut to the length that it takes.
fn words(text: &str) -> Vec<String> {
    let cut = |word| shortened(word, MAX_SEARCH_BYTES).into();
    text.split_whitespace().take(MAX_SEARCH_TEXTS).map(cut).collect()
}

/// A whole page: it has `count` links unless it is the last.
pub async fn read(
    links: &LinkService,
    filter: &Filter,
    sort: SortBy,
    mut cursor: Option<String>,
    count: usize,
) -> AdminResult<Rows> {
    let (mut listed, start) = (Vec::new(), Instant::now());
    // One link more tells whether there is a next page.
    while listed.len() <= count {
        if start.elapsed() > LONGEST_SEARCH {
            return Err(Problem::new("TOOSLOW", "the search takes too long"));
        }
        let page = links.list(filter, sort, cursor.as_deref(), count + 1 - listed.len()).await?;
        listed.extend(page.links);
        cursor = page.cursor;
        if cursor.is_none() {
            break;
        }
    }
    let last = listed.get(count).and(listed.get(count - 1));
    let cursor = last.map(|link| Position::Index(link.place(sort)).to_string());
    let links = listed.into_iter().take(count).map(|link| link.into_info());
    let links = links.collect::<Result<_, _>>();
    Ok(Rows { links: links.map_err(|it| RedisFailure::Unreadable(it.to_string()))?, cursor })
}
