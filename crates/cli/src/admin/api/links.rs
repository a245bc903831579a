//! The routes under `/api/v1/links`. Their comments go into the OpenAPI document.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::document::LinkSchema;
use crate::admin::extract::{CodeParam, JsonBody, QueryParams};
use crate::admin::links::{LinkChange, LinkService, NewLink, path_of};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::listed::ListedLink;
use crate::links::stats::Stats;

const DEFAULT_COUNT: u64 = 100;
const MAX_COUNT: u64 = 1000;
const TIME_FOR_A_PAGE: Duration = Duration::from_millis(250);
/// A page stays in memory until its client has read it.
const BYTES_IN_A_PAGE: usize = 1 << 20;

// Every route refuses an unknown parameter: after `?namespace=` it would act on another link.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct NamespaceQuery {
    /// The namespace. Leave it out for the default one.
    #[serde(rename = "ns")]
    #[param(pattern = "^[A-Za-z0-9_.-]{0,64}$")]
    _namespace: Option<String>,
}

/// Create a link
#[utoipa::path(post, path = "/links", params(NamespaceQuery), request_body = NewLink,
    responses((status = CREATED, description = "The link, also for a repeat.", body = LinkSchema,
        headers(("Location" = String, description = "Where this API describes the link.")))))]
pub async fn create(
    links: LinkService,
    _: QueryParams<NamespaceQuery>,
    new: JsonBody<NewLink>,
) -> AdminResult<impl IntoResponse> {
    let code = links.create(&new).await?;
    // The link has been made, so the caller must get its code even if no more can be read.
    let link = links
        .describe(&code)
        .await
        .unwrap_or_else(|_| ListedLink::bare(&[("code", &code), ("url", new.url.trim())]));
    let query = if links.namespace.is_empty() { "" } else { "?ns=" };
    let location = format!("/api/v1{}{query}{}", path_of(&code), links.namespace);
    Ok((StatusCode::CREATED, [(LOCATION, location)], Json(link)))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    /// The namespace. Leave it out for the default one.
    #[serde(rename = "ns")]
    #[param(pattern = "^[A-Za-z0-9_.-]{0,64}$")]
    _namespace: Option<String>,
    tag: Option<String>,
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
    count: Option<u64>,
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

/// List links, in no order
#[utoipa::path(get, path = "/links", params(ListQuery),
    responses((status = OK, description = "One page.", body = ListResponse)))]
pub async fn list(
    links: LinkService,
    query: QueryParams<ListQuery>,
) -> AdminResult<Json<ListResponse>> {
    let count = query.count.unwrap_or(DEFAULT_COUNT);
    if !(1..=MAX_COUNT).contains(&count) {
        return Err(Problem::bad_input(format!("count takes a number from 1 to {MAX_COUNT}")));
    }
    let mut criteria = Vec::new();
    for (keyword, value) in
        [("TAG", &query.tag), ("HOST", &query.host), ("URL", &query.url), ("MATCH", &query.pattern)]
    {
        criteria.extend(
            value.iter().filter(|value| !value.is_empty()).flat_map(|value| [keyword, value]),
        );
    }
    let mut found = Vec::new();
    let mut bytes = 0;
    let cursor = query.cursor.as_deref().unwrap_or_default();
    let rest = links.scan(&criteria, cursor, TIME_FOR_A_PAGE, |page: Vec<ListedLink>| {
        bytes += page.iter().map(ListedLink::bytes).sum::<usize>();
        found.extend(page);
        // Filling the last places would take many small steps.
        Some(count.saturating_sub(found.len() as u64))
            .filter(|&room| room > count / 4 && bytes < BYTES_IN_A_PAGE)
    });
    let cursor = rest.await?.map(|rest| rest.to_string());
    Ok(Json(ListResponse { links: found, cursor }))
}

/// Describe a link, whatever its status
#[utoipa::path(get, path = "/links/{code}", params(("code" = String, Path), NamespaceQuery),
    responses((status = OK, description = "The link.", body = LinkSchema)))]
pub async fn show(
    links: LinkService,
    _: QueryParams<NamespaceQuery>,
    code: CodeParam,
) -> AdminResult<Json<ListedLink>> {
    links.describe(&code).await.map(Json)
}

/// Change a link
#[utoipa::path(patch, path = "/links/{code}", params(("code" = String, Path), NamespaceQuery),
    request_body = LinkChange,
    responses((status = OK, description = "The link as it is afterwards.", body = LinkSchema)))]
pub async fn edit(
    links: LinkService,
    _: QueryParams<NamespaceQuery>,
    code: CodeParam,
    change: JsonBody<LinkChange>,
) -> AdminResult<Json<ListedLink>> {
    if change.is_empty() {
        return Err(Problem::bad_input("nothing to change; give url, disabled or a rule"));
    }
    links.edit(&code, &change).await?;
    Ok(Json(links.describe(&code).await.unwrap_or_else(|_| ListedLink::bare(&[("code", &code)]))))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DeleteQuery {
    /// The namespace. Leave it out for the default one.
    #[serde(rename = "ns")]
    #[param(pattern = "^[A-Za-z0-9_.-]{0,64}$")]
    _namespace: Option<String>,
    /// Delete a shared link, for everyone who was given it.
    #[serde(default)]
    force: bool,
}

/// Delete a link and its statistics. Its code stays retired
#[utoipa::path(delete, path = "/links/{code}", params(("code" = String, Path), DeleteQuery),
    responses((status = NO_CONTENT, description = "It is deleted.")))]
pub async fn delete(
    links: LinkService,
    query: QueryParams<DeleteQuery>,
    code: CodeParam,
) -> AdminResult<StatusCode> {
    links.delete(&code, query.force).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StatsQuery {
    /// The namespace. Leave it out for the default one.
    #[serde(rename = "ns")]
    #[param(pattern = "^[A-Za-z0-9_.-]{0,64}$")]
    _namespace: Option<String>,
    /// How many days to give, ending today.
    #[param(minimum = 1, default = 30)]
    days: Option<u64>,
}

/// Give a link's statistics
#[utoipa::path(get, path = "/links/{code}/stats", params(("code" = String, Path), StatsQuery),
    responses((status = OK, description = "As SHORTEN.STATS gives them.", body = Stats)))]
pub async fn stats(
    links: LinkService,
    code: CodeParam,
    period: QueryParams<StatsQuery>,
) -> AdminResult<Json<Stats>> {
    links.stats(&code, period.days).await.map(Json)
}
