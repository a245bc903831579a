//! Tells the access log which route a request took.

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;

/// A middleware. Only code inside a router sees what it has matched.
pub async fn record(request: Request, next: Next) -> Response {
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let mut response = next.run(request).await;
    if let Some(matched) = matched {
        response.extensions_mut().get_or_insert(matched);
    }
    response
}

pub fn of(response: &Response) -> &str {
    response.extensions().get::<MatchedPath>().map_or("-", MatchedPath::as_str)
}
