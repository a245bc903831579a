//! The answer to a request for a link, or for its QR code.

use std::borrow::Cow;
use std::net::IpAddr;

use hyper::body::Incoming;
use hyper::header::{ALLOW, HOST, HeaderValue};
use hyper::http::request::Parts as Request;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use qrcode::QrCode;
use shorten_core::key::code::QR_SUFFIX;

use super::form::{Form, new_token};
use super::gateway::Gateway;
use super::pages::{self, Refusal, Response};
use super::question::{Answer, Question, unpack};
use super::visitor::Visitor;
use crate::connection::QueryResult;
use crate::qr;

impl Gateway {
    pub async fn link(&self, request: &Request, body: Incoming, peer: IpAddr) -> Response {
        let args = &self.shared.args;
        let Some(host) = host(request) else {
            return pages::bad_request("A request needs one Host header.\n");
        };
        let form = match request.method {
            Method::GET | Method::HEAD => Form::default(),
            Method::POST => match Box::pin(Form::read(body)).await {
                Some(Form { token: None, password: None }) if !args.confirm => {
                    return self.refuse_method(request);
                }
                Some(form) => Form { token: form.token.or_else(|| Some(new_token())), ..form },
                None => return pages::bad_request("The form is too long or incomplete.\n"),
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
        let visitor = Visitor::of(request, peer, args, &self.agents);
        let counts = !args.no_count && request.method != Method::HEAD;
        // Without the page, a person's request is its own confirmation.
        let token =
            form.token.or_else(|| (counts && !args.confirm && !visitor.is_bot).then(new_token));
        let question = Question {
            args,
            host,
            typed: percent_decode_str(whole).into(),
            path: whole.find('/').filter(|_| args.forward_path).map(|slash| &whole[slash..]),
            query: request.uri.query().filter(|_| !args.no_forward_query),
            visitor,
            token: token.as_deref().filter(|_| counts),
            password: form.password.as_deref().filter(|_| counts),
        };
        if let Some(code) = whole.strip_suffix(QR_SUFFIX) {
            match Box::pin(self.qr_code(request, &question, code)).await.transpose() {
                Some(response) => return self.or_unavailable(request, response),
                // It may be a page below the link of the first segment.
                None if args.forward_path && code.contains('/') => {}
                None => return self.refuse(request, Refusal::Unknown),
            }
        }
        match self.resolve(&question, counts).await {
            Ok(answer) => self.respond(request, answer, &question),
            Err(failure) => {
                // The host may be all that is wrong: it chooses the keys.
                self.log_failure(&format!("Answering 503 for {host:.300}"), &failure);
                self.unavailable(request, &question)
            }
        }
    }

    fn respond(&self, request: &Request, answer: Answer, question: &Question) -> Response {
        let (args, html) = (&self.shared.args, &self.shared.html);
        if let Some(Ok(location)) = answer.location.map(HeaderValue::from_maybe_shared) {
            // After a 307 or a 308, the browser would POST to the destination.
            let is_post = request.method == Method::POST;
            return pages::redirect(
                if is_post { StatusCode::SEE_OTHER } else { args.status },
                location,
            );
        }
        match answer.status {
            200 if args.no_count => self.refuse(request, Refusal::Withheld),
            // A visit may have been spent on the token before the password was mistyped.
            status if answer.outcome == "password" => {
                html.password(status, &question.token.map_or_else(new_token, String::from))
            }
            200 if args.confirm => html.confirm(&new_token()),
            200 => self.refuse(request, Refusal::Withheld),
            404 => self.not_found(request),
            410 => self.refuse(request, Refusal::Gone),
            503 => self.unavailable(request, question),
            _ => self.refuse(request, Refusal::Unsafe),
        }
    }

    fn unavailable(&self, request: &Request, question: &Question) -> Response {
        match question.token {
            Some(token) if question.password.is_some() => self.shared.html.password(503, token),
            token => self.shared.html.unavailable(request, token),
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

    /// `None` if the code, which is still percent-encoded, has no link.
    async fn qr_code(
        &self,
        request: &Request,
        question: &Question<'_>,
        code: &str,
    ) -> QueryResult<Option<Response>> {
        let code = &*Cow::from(percent_decode_str(code));
        let answer = unpack(self.upstream.query(&question.for_qr_code(code)).await?)?;
        match answer.status {
            404 => return Ok(None),
            _ if request.method == Method::POST => {
                return Ok(Some(self.refuse(request, Refusal::Method)));
            }
            200 => {}
            _ => return Ok(Some(self.refuse(request, Refusal::Gone))),
        }
        let own_url = || [own_base(request, question).as_bytes(), code].concat().into();
        let short_url = answer.location.unwrap_or_else(own_url);
        Ok(Some(match QrCode::new(qr::ascii(&String::from_utf8_lossy(&short_url))) {
            Ok(drawing) => pages::document("image/svg+xml", qr::as_svg(&drawing)),
            Err(_) => pages::bad_request("The short URL does not fit in a QR code.\n"),
        }))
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
