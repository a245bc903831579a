//! The overview of a namespace, or of one tag in it.

use std::collections::BTreeMap;

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, VARY};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use shorten_core::index::SortBy;

use super::context::{PageContext, page};
use super::display::number;
use super::form::new_token;
use super::list;
use super::messages::Notice;
use super::visits::{self, Visits};
use crate::admin::extract::QueryParams;
use crate::admin::links::LinkService;
use crate::admin::problem::{AdminResult, Problem};
use crate::links::filter::Filter;
use crate::links::link::LinkInfo;
use crate::links::totals::{TagTotals, Totals};

const ROWS: usize = 5;
const TAGS: usize = 24;
/// Adding up more statistics takes over 50 ms, so the chart then comes after the page.
const MOST_VISITED_LINKS_AT_ONCE: u64 = 15_000;
/// Such a chart is also kept by the browser, to spare Redis.
const KEPT_FOR_A_MINUTE: &str = "private, max-age=60";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct OverviewQuery {
    /// Empty for the whole namespace.
    tag: String,
    days: u16,
    /// Whether to wait for the chart however long it takes.
    chart: bool,
    /// What has just been done to the tag's links.
    done: String,
}

struct Overview {
    totals: Totals,
    most_visited: Vec<LinkInfo>,
    newest: Vec<LinkInfo>,
    tags: Vec<TagTotals>,
    /// `None` if they come after the page.
    visits: Option<Result<Visits, Notice>>,
}

#[derive(Template)]
#[template(path = "console/overview.html")]
struct OverviewPage {
    context: PageContext,
    tag: String,
    days: u16,
    done: Option<&'static str>,
    overview: Result<Overview, Notice>,
}

impl OverviewPage {
    fn periods(&self) -> BTreeMap<u16, String> {
        visits::periods(|days| self.context.with("/", &[("tag", &self.tag), ("days", days)]))
    }

    fn with_chart(&self) -> String {
        let days = self.days.to_string();
        self.context.with("/", &[("tag", &self.tag), ("days", &days), ("chart", "true")])
    }

    fn to_list(&self, sort: &str) -> String {
        self.context.with("/links", &[("tag", &self.tag), ("sort", sort)])
    }

    fn has_links(&self) -> bool {
        self.overview.as_ref().is_ok_and(|it| it.totals.links > 0)
    }
}

pub async fn show(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    query: QueryParams<OverviewQuery>,
) -> Response {
    let overview = read(&links, &query).await;
    let status = overview.as_ref().map_or_else(Problem::status, |_| StatusCode::OK);
    let has_chart = matches!(overview, Ok(Overview { visits: Some(Ok(_)), .. }));
    let caching = [(CACHE_CONTROL, KEPT_FOR_A_MINUTE), (VARY, "Cookie")];
    let done = match &*query.done {
        "end" => Some("All links with this tag have ended."),
        "disable" => Some("All links with this tag are disabled."),
        "enable" => Some("All links with this tag are enabled."),
        _ => None,
    };
    let overview = overview.map_err(|problem| Notice::of_index(&problem));
    let (tag, days) = (query.tag.clone(), visits::period(query.days));
    let page = page(status, OverviewPage { context, tag, days, done, overview });
    ((query.chart && has_chart).then_some(caching), page).into_response()
}

async fn read(links: &LinkService, query: &OverviewQuery) -> AdminResult<Overview> {
    let tag = Some(&*query.tag).filter(|tag| !tag.is_empty());
    let totals = links.totals(tag).await?;
    let filter = Filter::of(&links.namespace, tag);
    let mut most_visited = list::read(links, &filter, SortBy::Visits, None, ROWS).await?.links;
    most_visited.retain(|link| link.visits > 0);
    let newest = list::read(links, &filter, SortBy::Created, None, ROWS).await?.links;
    let tags = if tag.is_none() { links.tags(None, TAGS).await?.0 } else { Vec::new() };

    let mut visits = None;
    if query.chart || totals.visited <= MOST_VISITED_LINKS_AT_ONCE {
        let days = visits::period(query.days);
        let summary = links.summary(tag, days.into()).await;
        visits = Some(summary.map(|it| Visits::of(it.stats, days)).map_err(|it| Notice::of(&it)));
    }
    Ok(Overview { totals, most_visited, newest, tags, visits })
}
