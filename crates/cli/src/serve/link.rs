//! The answer to a request for a link, or for its QR code.

use std::net::IpAddr;

use hyper::body::Incoming;
use hyper::header::{ALLOW, HOST, HeaderValue};
use hyper::http::request::Parts as Request;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use qrcode::QrCode;

use super::gateway::Gateway;
use super::pages::{self, Refusal, Response};
use super::question::{Answer, Question, unpack};
use super::token;
use super::visitor::Visitor;
use crate::connection::QueryResult;
use crate::qr;

impl Gateway {
    pub async fn link(&self, request: &Request, body: Incoming, peer: IpAddr) -> Response {
        let args = &self.shared.args;
        let Some(host) = host(request) else {
            return pages::bad_request("A request needs one Host header.\n");
        };
        let posted_token = match request.method {
            Method::GET | Method::HEAD => None,
            Method::POST => match Box::pin(token::in_form(body)).await {
                Ok(None) if !args.confirm => return self.refuse_method(request),
                Ok(token) => Some(token.unwrap_or_else(token::random)),
                Err(()) => return pages::bad_request("The form is too long or incomplete.\n"),
            },
            _ => return self.refuse_method(request),
        };

        let within = request.uri.path().strip_prefix(&args.path_prefix);
        if let Some(url) = &args.root_url
            && (request.uri.path() == "/" || matches!(within, Some("" | "/")))
        {
            return pages::redirect(StatusCode::FOUND, url.clone());
        }
        let Some(whole) = within.and_then(|it| it.strip_prefix('/')).filter(|it| !it.is_empty())
        else {
            return self.not_found(request);
        };
        let (segment, rest) = whole.split_at(whole.find('/').unwrap_or(whole.len()));
        let is_qr_code = rest == "/qr.svg";
        let forwards_path = args.forward_path && !is_qr_code && !rest.is_empty();
        let visitor = Visitor::of(request, peer, args, &self.agents);
        let counts = !args.no_count && request.method != Method::HEAD;
        // Without the page, a person's request is its own confirmation.
        let token = posted_token
            .or_else(|| (counts && !args.confirm && !visitor.is_bot).then(token::random));
        let question = Question {
            args,
            host,
            typed: percent_decode_str(if is_qr_code || forwards_path { segment } else { whole })
                .into(),
            path: forwards_path.then_some(rest),
            query: request.uri.query().filter(|_| !args.no_forward_query),
            visitor,
            token: token.as_deref().filter(|_| counts && !is_qr_code),
        };
        if is_qr_code {
            return self.or_unavailable(request, Box::pin(self.qr_code(request, &question)).await);
        }
        match self.resolve(&question, counts).await {
            Ok(answer) => self.respond(request, answer, question.token),
            Err(failure) => {
                // The host may be all that is wrong: it chooses the keys.
                self.log_failure(&format!("Answering 503 for {host:.300}"), &failure);
                self.shared.html.unavailable(request, question.token)
            }
        }
    }

    fn respond(&self, request: &Request, answer: Answer, token: Option<&str>) -> Response {
        let args = &self.shared.args;
        if let Some(Ok(location)) = answer.location.map(HeaderValue::from_maybe_shared) {
            // After a 307 or a 308, the browser would POST to the destination.
            let is_post = request.method == Method::POST;
            return pages::redirect(
                if is_post { StatusCode::SEE_OTHER } else { args.status },
                location,
            );
        }
        match answer.status {
            200 if args.confirm && !args.no_count => self.shared.html.confirm(&token::random()),
            200 => self.refuse(request, Refusal::Withheld),
            404 => self.not_found(request),
            410 => self.refuse(request, Refusal::Gone),
            503 => self.shared.html.unavailable(request, token),
            _ => self.refuse(request, Refusal::Unsafe),
        }
    }

    fn refuse_method(&self, request: &Request) -> Response {
        let mut response = self.refuse(request, Refusal::Method);
        if self.shared.args.confirm {
            response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD, POST"));
        }
        response
    }

    fn not_found(&self, request: &Request) -> Response {
        match &self.shared.args.not_found_url {
            Some(url) => pages::redirect(StatusCode::FOUND, url.clone()),
            None => self.refuse(request, Refusal::Unknown),
        }
    }

    async fn qr_code(&self, request: &Request, question: &Question<'_>) -> QueryResult<Response> {
        if request.method == Method::POST {
            return Ok(self.refuse(request, Refusal::Method));
        }
        let code = &*question.typed;
        let answer = unpack(self.upstream.query(question.reading(code).arg("QR")).await?)?;
        match answer.status {
            200 => {}
            410 => return Ok(self.refuse(request, Refusal::Gone)),
            _ => return Ok(self.refuse(request, Refusal::Unknown)),
        }
        let own_url = || [own_base(request, question).as_bytes(), code].concat().into();
        let short_url = answer.location.unwrap_or_else(own_url);
        Ok(match QrCode::new(qr::ascii(&String::from_utf8_lossy(&short_url))) {
            Ok(drawing) => pages::document("image/svg+xml", qr::as_svg(&drawing)),
            Err(_) => pages::bad_request("The short URL does not fit in a QR code.\n"),
        })
    }
}

/// `None` unless the request names exactly one, since the host can choose the namespace.
fn host(request: &Request) -> Option<&str> {
    let mut headers = request.headers.get_all(HOST).iter();
    let (Some(header), None) = (headers.next(), headers.next()) else { return None };
    let host = request.uri.authority().map(Authority::as_str).or(header.to_str().ok())?;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte);
    (!host.is_empty() && host.bytes().all(is_allowed)).then_some(host)
}

/// The address at which the visitor reached the gateway.
fn own_base(request: &Request, Question { host, args, .. }: &Question) -> String {
    let forwarded = request.headers.get("x-forwarded-proto");
    let scheme = if forwarded.is_some_and(|scheme| scheme == "https") { "https" } else { "http" };
    format!("{scheme}://{host}{}/", args.path_prefix)
}
