//! From a request to its answer.

use std::net::IpAddr;
use std::time::Instant;

use hyper::header::HOST;
use hyper::http::request::Parts as Request;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use qrcode::QrCode;

use super::address::Address;
use super::gateway::{Gateway, Shared};
use super::health::{self, Health};
use super::location;
use super::pages::{self, Refusal, Response};
use super::resolve::Outcome;
use crate::connection::Reply;
use crate::qr;
use shorten_core::link::Status;

/// Which of the gateway's listeners a request came to.
#[derive(Clone, Copy, PartialEq)]
pub enum Port {
    Links,
    Monitoring,
}

impl Gateway {
    pub async fn answer(&self, request: &Request, peer: IpAddr, port: Port) -> Response {
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return Refusal::Method.page();
        }
        let Shared { args, metrics, .. } = &*self.shared;
        let serves_metrics = port == Port::Monitoring || args.metrics_listen.is_none();
        match request.uri.path() {
            "/healthz" => self.or_unavailable(Box::pin(self.health()).await),
            "/metrics" if serves_metrics => match metrics.render() {
                Ok(text) => pages::document(prometheus::TEXT_FORMAT, text),
                Err(_) => pages::empty(StatusCode::INTERNAL_SERVER_ERROR),
            },
            path if path == "/metrics" || port == Port::Monitoring => Refusal::Unknown.page(),
            "/favicon.ico" => pages::empty(StatusCode::NO_CONTENT),
            // Previews and search engines must be free to follow a link.
            "/robots.txt" => pages::text("User-agent: *\nAllow: /\n"),
            _ => {
                let start = Instant::now();
                let response = self.or_unavailable(self.link(request, peer).await);
                metrics.record(response.status(), start.elapsed());
                response
            }
        }
    }

    async fn health(&self) -> Reply<Response> {
        let failure = match health::check(&self.upstream, &self.shared.args).await? {
            Health::Good => return Ok(pages::text("ok\n")),
            Health::Unproven => {
                return Ok(pages::text(
                    "Redis answers, but this user's key patterns leave links out.\n",
                ));
            }
            Health::Uncounted(failure) => failure,
        };
        self.complain("Cannot count visits", &failure);
        // Another gateway may have the primary. Any other refusal is the same for all of them.
        if !failure.is_one_of(&["READONLY"]) {
            return Ok(pages::text("Links work, but Redis refuses to count visits.\n"));
        }
        let mut response = pages::text("Redis is a replica, so visits are not counted.\n");
        *response.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
        Ok(response)
    }

    async fn link(&self, request: &Request, peer: IpAddr) -> Reply<Response> {
        let args = &self.shared.args;
        let Some(address) = Address::parse(request.uri.path()) else {
            return Ok(Refusal::Unknown.page());
        };
        let namespace = args.namespaces.of(host(request)).unwrap_or_default();
        match (address.rest, address.exact()) {
            ("", _) => {}
            ("qr.svg", Some(code)) => {
                return Box::pin(self.qr_code(request, code, namespace)).await;
            }
            _ if args.forward_path && !address.climbs() => {}
            _ => return Ok(Refusal::Unknown.page()),
        }

        let counts = !args.no_count && request.method == Method::GET;
        let visitor = counts.then(|| self.visitors.describe(&request.headers, peer, args));
        let mut outcome = match address.exact() {
            Some(code) => self.resolve(code, namespace, visitor.as_ref()).await?,
            None => Outcome::Free,
        };
        if matches!(outcome, Outcome::Free) {
            for code in address.fallbacks(args.lowercase_fallback) {
                outcome = self.resolve(&code, namespace, visitor.as_ref()).await?;
                if !matches!(outcome, Outcome::Free) {
                    break;
                }
            }
        }

        let query = request.uri.query().filter(|_| !args.no_forward_query);
        Ok(match outcome {
            Outcome::Url(url) => match location::build(url, address.rest, query.unwrap_or("")) {
                Some(location) => pages::redirect(args.status, location),
                None => Refusal::Unsafe.page(),
            },
            Outcome::Refused(refusal) => refusal.page(),
            Outcome::Free => Refusal::Unknown.page(),
        })
    }

    async fn qr_code(&self, request: &Request, code: &str, namespace: &str) -> Reply<Response> {
        match self.describe(code, namespace).await?.map(|link| link.status) {
            // A poster is printed before its campaign starts.
            Some(Status::Active | Status::Pending) => {}
            Some(_) => return Ok(Refusal::Gone.page()),
            None => return Ok(Refusal::Unknown.page()),
        }
        let redis = self.upstream.connection().await?;
        let base = qr::configured_base(&redis, namespace, code).await?;
        let drawing = base
            .or_else(|| origin(request))
            .and_then(|base| QrCode::new(qr::short_url(&base, code)).ok());
        Ok(match drawing {
            Some(drawing) => pages::document("image/svg+xml", qr::as_svg(&drawing)),
            None => pages::empty(StatusCode::BAD_REQUEST),
        })
    }

    fn or_unavailable(&self, answer: Reply<Response>) -> Response {
        answer.unwrap_or_else(|failure| {
            self.complain("Answering 503", &failure);
            Refusal::Unavailable.page()
        })
    }
}

fn host(request: &Request) -> &str {
    let header = || request.headers.get(HOST)?.to_str().ok();
    let in_target = request.uri.authority().map(Authority::as_str);
    in_target.or_else(header).unwrap_or_default()
}

/// The address at which the visitor reached the gateway.
fn origin(request: &Request) -> Option<String> {
    let forwarded = request.headers.get("x-forwarded-proto");
    let is_tls = forwarded.is_some_and(|scheme| scheme == "https");
    let scheme = if is_tls { "https" } else { "http" };
    let host: Authority = host(request).parse().ok()?;
    Some(format!("{scheme}://{host}/"))
}
