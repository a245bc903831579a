//! From a request to its answer.

use std::net::IpAddr;
use std::time::Instant;

use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::http::request::Parts as Request;
use hyper::{Method, StatusCode};
use shorten_core::key::code::QR_SUFFIX;

use super::gateway::Gateway;
use super::health::{self, Health};
use super::pages::{self, Refusal, Response};
use crate::connection::QueryResult;
use crate::http::{HttpHandler, ListenerKind, log};

/// They stay at the root under `--path-prefix`.
const OWN_PATHS: [&str; 4] = ["/healthz", "/metrics", "/favicon.ico", "/robots.txt"];

const UNCOUNTED: &str = "Links work, but Redis refuses to count visits.\n";

impl HttpHandler for Gateway {
    type Body = Full<Bytes>;

    async fn answer(
        &self,
        request: hyper::Request<Incoming>,
        peer: IpAddr,
        port: ListenerKind,
    ) -> Response {
        let (request, body) = request.into_parts();
        let start = Instant::now();
        let response = self.route(&request, body, peer, port, start).await;
        if log::logs_access() {
            let client = self.shared.args.proxies.client_ip(&request.headers, peer);
            let route = route_pattern(request.uri.path());
            log::access(client, &request.method, route, response.status(), start.elapsed());
        }
        response
    }

    async fn close(self) {
        if let Some(clicks) = self.clicks {
            clicks.finish().await;
        }
    }
}

impl Gateway {
    async fn route(
        &self,
        request: &Request,
        body: Incoming,
        peer: IpAddr,
        port: ListenerKind,
        start: Instant,
    ) -> Response {
        let metrics = &self.shared.metrics;
        let path = request.uri.path();
        if port == ListenerKind::Links && !OWN_PATHS.contains(&path) {
            let response = self.link(request, body, peer).await;
            metrics.record(response.status(), start.elapsed());
            return response;
        }
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return self.refuse(request, Refusal::Method);
        }
        match path {
            "/healthz" => self.or_unavailable(request, Box::pin(self.health()).await),
            "/metrics" if port == ListenerKind::Monitoring => match metrics.render() {
                Ok(text) => pages::document(prometheus::TEXT_FORMAT, text),
                Err(_) => pages::empty(StatusCode::INTERNAL_SERVER_ERROR),
            },
            "/favicon.ico" if port == ListenerKind::Links => pages::empty(StatusCode::NO_CONTENT),
            // Previews and search engines must be free to follow a link.
            "/robots.txt" if port == ListenerKind::Links => {
                pages::text("User-agent: *\nAllow: /\n")
            }
            _ => self.refuse(request, Refusal::Unknown),
        }
    }

    async fn health(&self) -> QueryResult<Response> {
        let failure = match health::check(&self.upstream, &self.shared.args).await? {
            Health::Good => return Ok(pages::text("ok\n")),
            Health::Unproven => {
                return Ok(pages::text(
                    "Redis answers, but this user's key patterns leave links out.\n",
                ));
            }
            Health::Obstructed(obstacle) => {
                self.log_obstacle(&obstacle);
                return Ok(pages::text(UNCOUNTED));
            }
            Health::Uncounted(failure) => failure,
        };
        self.log_failure("Cannot count visits", &failure);
        // Another gateway may have the primary. Any other refusal is the same for all of them.
        if !failure.is_one_of(&["READONLY"]) {
            return Ok(pages::text(UNCOUNTED));
        }
        let mut response = pages::text("Redis is a replica, so visits are not counted.\n");
        *response.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
        Ok(response)
    }
}

fn route_pattern(path: &str) -> &str {
    match path {
        _ if path == "/" || OWN_PATHS.contains(&path) => path,
        _ if path.ends_with(QR_SUFFIX) => "/{code}/qr.svg",
        _ => "/{code}",
    }
}
