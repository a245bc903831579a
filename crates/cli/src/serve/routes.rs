//! From a request to its answer.

use std::cell::Cell;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::header::HOST;
use hyper::http::request::Parts as Request;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use qrcode::QrCode;

use super::address::Address;
use super::pages::{self, Refusal, Response};
use super::resolve::Outcome;
use super::upstream::Upstream;
use super::visitor::Visitors;
use super::worker::Port;
use super::{Shared, location};
use crate::connection::{RedisFailure, Reply};
use crate::qr;
use crate::text::terminal::report;
use shorten_core::link::Status;

const COMPLAINT_INTERVAL: Duration = Duration::from_secs(10);

/// One thread's view of the gateway.
pub struct Gateway {
    pub(super) shared: Arc<Shared>,
    pub(super) upstream: Upstream,
    visitors: Visitors,
    last_complaint: Cell<Option<Instant>>,
}

impl Gateway {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self {
            upstream: Upstream::new(&shared.server, shared.args.redis_timeout),
            visitors: Visitors::new(),
            last_complaint: Cell::default(),
            shared,
        }
    }

    pub async fn answer(&self, request: &Request, peer: IpAddr, port: Port) -> Response {
        if !matches!(request.method, Method::GET | Method::HEAD) {
            return Refusal::Method.page();
        }
        let Shared { args, metrics, .. } = &*self.shared;
        let serves_metrics = port == Port::Monitoring || args.metrics_listen.is_none();
        match request.uri.path() {
            "/healthz" => {
                let checked = Box::pin(self.upstream.check()).await;
                self.or_unavailable(checked.map(|()| pages::text("ok\n")))
            }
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
        let base = qr::configured_base(&redis, namespace).await?;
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

    /// Records a failure, without letting an outage flood the log.
    pub(super) fn complain(&self, effect: &str, failure: &RedisFailure) {
        self.shared.metrics.redis_errors.inc();
        let last = self.last_complaint.get();
        if last.is_none_or(|last| last.elapsed() > COMPLAINT_INTERVAL) {
            self.last_complaint.set(Some(Instant::now()));
            report(format_args!("{effect}: Redis at {}: {failure}", self.shared.server));
        }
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
