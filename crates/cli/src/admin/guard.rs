//! What keeps other sites from using a visitor's browser against the admin server.

use std::time::Duration;

use axum::body::HttpBody;
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERER, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::time::timeout;
use url::{Host, Url};

use super::problem::{AdminResult, MAX_BODY_BYTES, Problem};

/// With the sending of its body.
const LONGEST_REQUEST: Duration = Duration::from_secs(60);

const HEADERS: [(HeaderName, &str); 4] = [
    (
        CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // With `no-referrer`, browsers would not name the origin of our own forms.
    (REFERRER_POLICY, "same-origin"),
    (CACHE_CONTROL, "no-store"),
];

pub async fn protect(State(is_open): State<bool>, request: Request, next: Next) -> Response {
    let mut response = match check(&request, is_open) {
        Ok(()) => timeout(LONGEST_REQUEST, next.run(request)).await.unwrap_or_else(|_| {
            Problem::new("UNAVAILABLE", "the request took too long").into_response()
        }),
        Err(problem) => problem.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check(request: &Request, is_open: bool) -> AdminResult<()> {
    let headers = request.headers();
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    // A site can make its own name lead to 127.0.0.1, and the browser then takes us for that site.
    if is_open && !is_loopback(host) {
        return Err(Problem::new(
            "CROSSSITE",
            "with --admin-open, use the name localhost or a loopback address",
        ));
    }
    if !request.method().is_safe() && is_from_another_site(headers, host) {
        return Err(Problem::new(
            "CROSSSITE",
            "a page of another site cannot change anything here",
        ));
    }
    if request.body().size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(Problem::too_large());
    }
    Ok(())
}

fn is_loopback(authority: &str) -> bool {
    Url::parse(&format!("http://{authority}/")).is_ok_and(|url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    })
}

/// Browsers send `Sec-Fetch-Site` only to HTTPS and loopback addresses, and `Origin` to any. A
/// request with none of these headers is not a browser's.
fn is_from_another_site(headers: &HeaderMap, host: &str) -> bool {
    if let Some(site) = headers.get("sec-fetch-site") {
        return site != "same-origin" && site != "none";
    }
    headers.get(ORIGIN).or(headers.get(REFERER)).is_some_and(|source| {
        let source = Uri::try_from(source.as_bytes()).ok().filter(|uri| uri.scheme().is_some());
        source.is_none_or(|uri| uri.authority().is_none_or(|authority| authority != host))
    })
}
