//! The routes under `/api/v1/links/CODE`. Their comments go into the OpenAPI document.

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;

use super::document::LinkSchema;
use super::query::{NamespaceName, NamespaceQuery};
use crate::admin::extract::{CodeParam, JsonBody, QueryParams};
use crate::admin::links::{LinkChange, LinkService};
use crate::admin::problem::AdminResult;
use crate::links::listed::ListedLink;
use crate::links::stats::Stats;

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
    links.edit(&code, &change).await?;
    Ok(Json(links.describe(&code).await.unwrap_or_else(|_| ListedLink::bare(&[("code", &code)]))))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DeleteQuery {
    #[serde(rename = "ns")]
    #[param(inline)]
    _namespace: Option<NamespaceName>,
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
    #[serde(rename = "ns")]
    #[param(inline)]
    _namespace: Option<NamespaceName>,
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
