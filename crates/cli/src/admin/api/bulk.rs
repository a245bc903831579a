//! The routes that change all links with a tag. Their comments go into the OpenAPI document.

use axum::Json;
use serde::Deserialize;
use utoipa::IntoParams;

use super::query::{NamespaceName, non_empty};
use crate::admin::extract::{JsonBody, QueryParams};
use crate::admin::links::{BulkProgress, LinkChange, LinkService};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::bulk::{BulkChange, Deletion};
use crate::links::selection::Wanted;
use crate::text::terminal::{counted, quoted};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EditQuery {
    #[serde(rename = "ns")]
    #[param(inline)]
    _namespace: Option<NamespaceName>,
    tag: String,
    /// Without it nothing changes, and the answer says how many links have the tag.
    #[serde(default)]
    confirm: bool,
    /// From the answer before.
    cursor: Option<String>,
}

/// Change every link with a tag. It is safe to repeat
#[utoipa::path(patch, path = "/links", params(EditQuery), request_body = LinkChange, responses(
    (status = OK, description = "What was done in a few seconds.", body = BulkProgress),
    (status = PRECONDITION_REQUIRED, description = "UNCONFIRMED.", body = Problem)))]
pub async fn edit_all(
    links: LinkService,
    query: QueryParams<EditQuery>,
    change: JsonBody<LinkChange>,
) -> AdminResult<Json<BulkProgress>> {
    let change = BulkChange::edit(change.options()?);
    check(&links, &change, &query.tag, query.confirm).await?;
    links.change_tagged(&query.tag, &change, non_empty(&query.cursor)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DeleteQuery {
    #[serde(rename = "ns")]
    #[param(inline)]
    _namespace: Option<NamespaceName>,
    tag: String,
    /// Remove everything, which frees the memory and the codes. It covers retired codes too.
    #[serde(default)]
    purge: bool,
    /// Also delete shared links, for everyone who was given them.
    #[serde(default)]
    force: bool,
    /// Without it nothing changes, and the answer says how many links have the tag.
    #[serde(default)]
    confirm: bool,
    /// From the answer before.
    cursor: Option<String>,
}

/// Delete every link with a tag. It is safe to repeat
#[utoipa::path(delete, path = "/links", params(DeleteQuery), responses(
    (status = OK, description = "What was done in a few seconds.", body = BulkProgress),
    (status = PRECONDITION_REQUIRED, description = "UNCONFIRMED.", body = Problem)))]
pub async fn delete_all(
    links: LinkService,
    query: QueryParams<DeleteQuery>,
) -> AdminResult<Json<BulkProgress>> {
    let how = if query.purge { Deletion::Purge } else { Deletion::Retire };
    let change = BulkChange::delete(how, query.force);
    check(&links, &change, &query.tag, query.confirm).await?;
    links.change_tagged(&query.tag, &change, non_empty(&query.cursor)).await.map(Json)
}

async fn check(
    links: &LinkService,
    change: &BulkChange,
    tag: &str,
    is_confirmed: bool,
) -> AdminResult<()> {
    if tag.is_empty() {
        return Err(Problem::bad_input("the tag is empty"));
    }
    links.check_change(change).await?;
    if is_confirmed {
        return Ok(());
    }
    // A full server has no index to count with, and needs a purge most.
    let totals = links.totals(Some(tag)).await;
    let found = totals.map_or("all links".into(), |it| counted(it.links, "link"));
    let retired =
        if change.wanted == Wanted::AlsoRetired { ", and all retired codes," } else { "" };
    let message = format!(
        "this concerns {found}{retired} with the tag {}; add confirm=true to do it",
        quoted(tag)
    );
    Err(Problem::new("UNCONFIRMED", message))
}
