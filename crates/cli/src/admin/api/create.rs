//! `POST /api/v1/links`. Its comments go into the OpenAPI document.

use std::fmt;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use futures_util::future::join_all;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::document::LinkSchema;
use super::query::NamespaceQuery;
use crate::admin::extract::{JsonBody, QueryParams};
use crate::admin::links::{LinkService, NewLink, path_of};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::listed::ListedLink;

const MAX_LINKS: usize = 1000;

/// One link, or an array of at most 1,000.
#[derive(ToSchema)]
#[serde(untagged)]
pub enum NewLinks {
    One(Box<NewLink>),
    Many(Vec<NewLink>),
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum LinkOrProblem {
    #[schema(value_type = LinkSchema)]
    Link(ListedLink),
    Problem(Problem),
}

/// A link for a link, and an array for an array.
#[derive(ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "the module's reply is passed on as it comes")]
enum Created {
    One(Box<LinkSchema>),
    Many(Vec<LinkSchema>),
}

/// Create a link, or many
#[utoipa::path(post, path = "/links", params(NamespaceQuery), request_body = NewLinks, responses(
    (status = CREATED, description = "Also for a repeat.", body = Created, headers(
        ("Location" = String, description = "Where this API describes the link, if it is one."))),
    (status = MULTI_STATUS, body = Vec<LinkOrProblem>,
        description = "Some of an array were refused. Each has its link or its error, in order.")))]
pub async fn create(
    links: LinkService,
    _: QueryParams<NamespaceQuery>,
    new: JsonBody<NewLinks>,
) -> AdminResult<Response> {
    match &**new {
        NewLinks::One(new) => {
            let link = create_one(&links, new).await?;
            let query = if links.namespace.is_empty() { "" } else { "?ns=" };
            let location =
                format!("/api/v1{}{query}{}", path_of(&link.text("code")), links.namespace);
            Ok((StatusCode::CREATED, [(LOCATION, location)], Json(link)).into_response())
        }
        NewLinks::Many(all) if all.len() > MAX_LINKS => {
            Err(Problem::new("TOOLARGE", format!("an array may have {MAX_LINKS} links")))
        }
        NewLinks::Many(all) => {
            let outcomes = join_all(all.iter().map(|new| create_one(&links, new))).await;
            let is_whole = outcomes.iter().all(Result::is_ok);
            let status = if is_whole { StatusCode::CREATED } else { StatusCode::MULTI_STATUS };
            let entries = outcomes
                .into_iter()
                .map(|outcome| outcome.map_or_else(LinkOrProblem::Problem, LinkOrProblem::Link));
            Ok((status, Json(Vec::from_iter(entries))).into_response())
        }
    }
}

async fn create_one(links: &LinkService, new: &NewLink) -> AdminResult<ListedLink> {
    let code = links.create(&new.draft(&links.namespace)?).await?;
    // The link has been made, so the caller must get its code even if no more can be read.
    let bare = |_| ListedLink::bare(&[("code", &code), ("url", new.url.trim())]);
    Ok(links.describe(&code).await.unwrap_or_else(bare))
}

/// Deriving it would hide which field is at fault.
impl<'de> Deserialize<'de> for NewLinks {
    fn deserialize<D: Deserializer<'de>>(body: D) -> Result<Self, D::Error> {
        body.deserialize_any(OneOrMany)
    }
}

struct OneOrMany;

impl<'de> Visitor<'de> for OneOrMany {
    type Value = NewLinks;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a link, or an array of links")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<NewLinks, A::Error> {
        Box::deserialize(MapAccessDeserializer::new(fields)).map(NewLinks::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, links: A) -> Result<NewLinks, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(links)).map(NewLinks::Many)
    }
}
