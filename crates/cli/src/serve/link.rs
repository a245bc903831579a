//! The answer to a request for a link, or for its QR code.

use std::net::IpAddr;

use hyper::header::{ALLOW, HOST, HeaderValue};
use hyper::http::request::Parts as Request;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use qrcode::QrCode;
use shorten_core::link::{Purpose, Rule, Status};

use super::gateway::Gateway;
use super::link_path::LinkPath;
use super::location;
use super::pages::{self, Refusal, Response};
use super::resolve::Resolution;
use super::visitor::Visitor;
use crate::connection::QueryResult;
use crate::qr;

impl Gateway {
    pub async fn link(&self, request: &Request, peer: IpAddr) -> QueryResult<Response> {
        let args = &self.shared.args;
        let is_post = request.method == Method::POST;
        let path = request.uri.path();
        let within = path.strip_prefix(&args.path_prefix);
        if let Some(url) = &args.root_url
            && (path == "/" || matches!(within, Some("" | "/")))
        {
            return Ok(pages::redirect(StatusCode::FOUND, url.clone()));
        }
        let Some(link_path) = within.and_then(LinkPath::parse) else {
            return Ok(self.not_found(request));
        };
        let namespace = args.namespaces.of(host(request)).unwrap_or_default();
        match (link_path.rest, link_path.exact()) {
            ("", _) => {}
            ("qr.svg", Some(_)) if is_post => return Ok(self.refuse(request, Refusal::Method)),
            ("qr.svg", Some(code)) => {
                return Box::pin(self.qr_code(request, code, namespace)).await;
            }
            _ if args.forward_path && !link_path.has_parent_segment() => {}
            _ => return Ok(self.not_found(request)),
        }

        let visitor = Visitor::describe(request, peer, args, &self.agents);
        let asks_first = args.confirm && !args.no_count && !is_post;
        let resolve = async |code: &str| match visitor.purpose {
            Purpose::Visit if asks_first => {
                Box::pin(self.resolve_unless_limited(code, namespace, &visitor)).await
            }
            _ => self.resolve(code, namespace, &visitor).await,
        };
        let mut resolution = match link_path.exact() {
            Some(code) => resolve(code).await?,
            None => Resolution::Free,
        };
        if matches!(resolution, Resolution::Free) {
            for code in link_path.fallbacks(args) {
                resolution = resolve(&code).await?;
                if !matches!(resolution, Resolution::Free) {
                    break;
                }
            }
        }

        let query = request.uri.query().filter(|_| !args.no_forward_query).unwrap_or_default();
        // After a 307 or a 308, the browser would POST to the destination.
        let status = if is_post { StatusCode::SEE_OTHER } else { args.status };
        Ok(match resolution {
            Resolution::Url(url) => {
                match location::build(url, link_path.rest, query, args.override_query) {
                    Some(location) => pages::redirect(status, location),
                    None => self.refuse(request, Refusal::Unsafe),
                }
            }
            Resolution::Refused(Refusal::Withheld) if asks_first => self.shared.html.confirm(),
            Resolution::Refused(Refusal::Unknown) | Resolution::Free => self.not_found(request),
            Resolution::Refused(refusal) => self.refuse(request, refusal),
        })
    }

    /// The answer to a method that links do not take.
    pub fn refuse_method(&self, request: &Request) -> Option<Response> {
        let confirms = self.shared.args.confirm;
        match request.method {
            Method::GET | Method::HEAD => return None,
            Method::POST if confirms => return None,
            _ => {}
        }
        let mut response = self.refuse(request, Refusal::Method);
        if confirms {
            response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD, POST"));
        }
        Some(response)
    }

    fn not_found(&self, request: &Request) -> Response {
        match &self.shared.args.not_found_url {
            Some(url) => pages::redirect(StatusCode::FOUND, url.clone()),
            None => self.refuse(request, Refusal::Unknown),
        }
    }

    async fn qr_code(
        &self,
        request: &Request,
        code: &str,
        namespace: &str,
    ) -> QueryResult<Response> {
        let link = self.describe(code, namespace).await?;
        match link.as_ref().map(|link| (link.status, link.rules.get(Rule::Fallback).is_some())) {
            // A poster is printed before its campaign starts, and may outlive it.
            Some(
                (Status::Active | Status::Pending, _) | (Status::Ended | Status::Exhausted, true),
            ) => {}
            Some(_) => return Ok(self.refuse(request, Refusal::Gone)),
            None => return Ok(self.refuse(request, Refusal::Unknown)),
        }
        let own_url = || Some(own_base(request, &self.shared.args.path_prefix)? + code);
        let short_url = link.and_then(|link| link.short_url).or_else(own_url);
        let drawing = short_url.and_then(|url| QrCode::new(qr::ascii(&url)).ok());
        Ok(match drawing {
            Some(drawing) => pages::document("image/svg+xml", qr::as_svg(&drawing)),
            None => pages::empty(StatusCode::BAD_REQUEST),
        })
    }
}

fn host(request: &Request) -> &str {
    let header = || request.headers.get(HOST)?.to_str().ok();
    let in_target = request.uri.authority().map(Authority::as_str);
    in_target.or_else(header).unwrap_or_default()
}

/// The address at which the visitor reached the gateway.
fn own_base(request: &Request, path_prefix: &str) -> Option<String> {
    let forwarded = request.headers.get("x-forwarded-proto");
    let is_tls = forwarded.is_some_and(|scheme| scheme == "https");
    let scheme = if is_tls { "https" } else { "http" };
    let host: Authority = host(request).parse().ok()?;
    Some(format!("{scheme}://{host}{path_prefix}/"))
}
