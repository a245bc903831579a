//! The routes that read many links. Their comments go into the OpenAPI document.

use std::collections::BTreeSet;

use axum::Json;
use serde::{Deserialize, Serialize};
use shorten_core::index::SortBy;
use utoipa::{IntoParams, ToSchema};

use super::document::LinkSchema;
use super::query::{NamespaceName, non_empty};
use crate::admin::extract::QueryParams;
use crate::admin::links::{LinkPage, LinkService};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::filter::Filter;
use crate::links::listed::ListedLink;
use crate::links::totals::{Summary, TagTotals};

const DEFAULT_COUNT: usize = 100;
const MAX_COUNT: usize = 1000;
const DEFAULT_DAYS: u64 = 30;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    #[serde(rename = "ns")]
    #[param(inline)]
    _namespace: Option<NamespaceName>,
    tag: Option<String>,
    /// The newest, or the most visited, first. With this, `search` or `unvisited`, the list comes
    /// from the index: it leaves out retired codes, and takes no `host`, `url` or `match`.
    #[param(inline)]
    sort: Option<Sort>,
    /// Text in the code, the title or the URL, in any letter case.
    #[param(max_length = 256)]
    search: Option<String>,
    /// Only links that nobody has visited.
    #[serde(default)]
    unvisited: bool,
    /// It also matches subdomains.
    #[param(max_length = 256)]
    host: Option<String>,
    /// An exact URL.
    url: Option<String>,
    /// A glob pattern for the code.
    #[serde(rename = "match")]
    #[param(max_length = 256)]
    pattern: Option<String>,
    /// From the page before, which had the same criteria.
    cursor: Option<String>,
    /// About how many links to give at most.
    #[param(minimum = 1, maximum = 1000, default = 100)]
    count: Option<usize>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Sort {
    Created,
    Visits,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Page)]
pub struct ListResponse {
    /// It can be empty although more follow.
    #[schema(value_type = Vec<LinkSchema>)]
    links: Vec<ListedLink>,
    /// Null at the end.
    #[schema(required)]
    cursor: Option<String>,
}

/// List or search links
#[utoipa::path(get, path = "/links", params(ListQuery),
    responses((status = OK, description = "One page.", body = ListResponse)))]
pub async fn list(
    links: LinkService,
    query: QueryParams<ListQuery>,
) -> AdminResult<Json<ListResponse>> {
    let (count, cursor) = (page_size(query.count)?, non_empty(&query.cursor));
    let (tag, search) = (non_empty(&query.tag), non_empty(&query.search));
    let of_scan = [("HOST", &query.host), ("URL", &query.url), ("MATCH", &query.pattern)];
    let of_scan = of_scan.map(|(keyword, value)| Some([keyword, non_empty(value)?]));
    let LinkPage { links, cursor } = if query.sort.is_none() && search.is_none() && !query.unvisited
    {
        let criteria = of_scan.into_iter().chain([tag.map(|tag| ["TAG", tag])]);
        links.list_by_scan(&Vec::from_iter(criteria.flatten().flatten()), cursor, count).await?
    } else if of_scan.iter().any(Option::is_some) {
        let message = "host, url and match cannot be combined with sort, search or unvisited";
        return Err(Problem::bad_input(message));
    } else {
        let (search, unvisited) = (Vec::from_iter(search.map(String::from)), query.unvisited);
        let filter = Filter { search, unvisited, ..Filter::of(&links.namespace, tag) };
        let sort = if query.sort == Some(Sort::Visits) { SortBy::Visits } else { SortBy::Created };
        links.list(&filter, sort, cursor, count).await?
    };
    Ok(Json(ListResponse { links, cursor }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SummaryQuery {
    #[serde(rename = "ns")]
    #[param(inline)]
    _namespace: Option<NamespaceName>,
    /// Leave it out for the whole namespace.
    tag: Option<String>,
    /// How many days to give, ending today.
    #[param(minimum = 1, default = 30)]
    days: Option<u64>,
}

/// Add up the links of a tag or a namespace, and their statistics
#[utoipa::path(get, path = "/stats", params(SummaryQuery),
    responses((status = OK, description = "Each top list has at most 50 names.", body = Summary)))]
pub async fn summary(
    links: LinkService,
    query: QueryParams<SummaryQuery>,
) -> AdminResult<Json<Summary>> {
    links.summary(non_empty(&query.tag), query.days.unwrap_or(DEFAULT_DAYS)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TagsQuery {
    #[serde(rename = "ns")]
    #[param(inline)]
    _namespace: Option<NamespaceName>,
    /// From the page before.
    cursor: Option<String>,
    /// How many tags to give at most.
    #[param(minimum = 1, maximum = 1000, default = 100)]
    count: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct TagPage {
    tags: Vec<TagTotals>,
    /// Null at the end.
    #[schema(required)]
    cursor: Option<String>,
}

/// List a namespace's tags, each with its totals
#[utoipa::path(get, path = "/tags", params(TagsQuery),
    responses((status = OK, description = "One page, in the order of the tags.", body = TagPage)))]
pub async fn tags(links: LinkService, query: QueryParams<TagsQuery>) -> AdminResult<Json<TagPage>> {
    let (tags, cursor) = links.tags(non_empty(&query.cursor), page_size(query.count)?).await?;
    Ok(Json(TagPage { tags, cursor }))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoQuery {}

#[derive(Serialize, ToSchema)]
pub struct NamespaceList {
    /// The default one has the empty name.
    namespaces: BTreeSet<String>,
}

/// List the namespaces that have links, and that you may read
#[utoipa::path(get, path = "/namespaces",
    responses((status = OK, description = "All of them.", body = NamespaceList)))]
pub async fn namespaces(
    links: LinkService,
    _: QueryParams<NoQuery>,
) -> AdminResult<Json<NamespaceList>> {
    Ok(Json(NamespaceList { namespaces: links.namespaces().await? }))
}

fn page_size(count: Option<usize>) -> AdminResult<usize> {
    Some(count.unwrap_or(DEFAULT_COUNT))
        .filter(|count| (1..=MAX_COUNT).contains(count))
        .ok_or_else(|| Problem::bad_input(format!("count takes a number from 1 to {MAX_COUNT}")))
}
