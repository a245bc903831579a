//! The HTTP API. docs/api.md describes it.

mod bulk;
mod create;
mod document;
mod links;
mod lists;
mod query;

use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::routing::get;
use axum::{Json, Router};
use axum_extra::headers::authorization::Basic;
use axum_extra::headers::{Authorization, HeaderMapExt};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::access::{Authenticator, ClientIp, Credentials};
use super::links::{LinkService, namespace_in};
use super::problem::{AdminResult, Problem};

/// How long a request waits for an index to be built.
const PATIENCE: Duration = Duration::from_secs(20);

pub fn routes(authenticator: Authenticator) -> Router {
    let (router, routes) = OpenApiRouter::new()
        .routes(routes!(create::create, lists::list, bulk::edit_all, bulk::delete_all))
        .routes(routes!(links::show, links::edit, links::delete))
        .routes(routes!(links::stats))
        .routes(routes!(lists::summary))
        .routes(routes!(lists::tags))
        .routes(routes!(lists::namespaces))
        .split_for_parts();
    let document = Json(document::complete(routes));
    let version_1 = router
        .route("/openapi.json", get(async || document))
        .method_not_allowed_fallback(async || Problem::wrong_method());
    Router::new()
        .nest("/v1", version_1)
        .fallback(async || Problem::no_page())
        .with_state(authenticator)
}

impl FromRequestParts<Authenticator> for LinkService {
    type Rejection = Problem;

    async fn from_request_parts(
        request: &mut Parts,
        authenticator: &Authenticator,
    ) -> AdminResult<Self> {
        let basic = request.headers.typed_try_get::<Authorization<Basic>>();
        let basic = basic.map_err(|_| Problem::new("NOAUTH", "use HTTP Basic authentication"))?;
        let credentials = basic.map(|basic| Credentials::new(basic.username(), basic.password()));
        let caller = authenticator
            .authenticate(credentials.as_ref(), request.extensions.get::<ClientIp>().copied());
        Ok(Self {
            caller: caller.await?,
            namespace: namespace_in(&request.uri)?,
            patience: PATIENCE,
        })
    }
}
