//! The gateway's answers. No page repeats anything from the request or from Redis, but for a
//! form's token.

use http_body_util::Full;
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::header::{
    ALLOW, CACHE_CONTROL, CONTENT_TYPE, HeaderValue, LOCATION, RETRY_AFTER, VARY,
    X_CONTENT_TYPE_OPTIONS,
};

pub type Response = hyper::Response<Full<Bytes>>;

/// Why a request gets no redirect.
#[derive(Clone, Copy, PartialEq)]
pub enum Refusal {
    Unknown,
    Gone,
    /// A link with a visit limit or a password, asked for in a way that counts no visit.
    Withheld,
    Unsafe,
    Unavailable,
    Method,
}

impl Refusal {
    pub const ALL: [Self; 6] =
        [Self::Unknown, Self::Gone, Self::Withheld, Self::Unsafe, Self::Unavailable, Self::Method];

    pub fn status(self) -> StatusCode {
        match self {
            Self::Unknown => StatusCode::NOT_FOUND,
            Self::Gone => StatusCode::GONE,
            Self::Withheld => StatusCode::FORBIDDEN,
            Self::Unsafe => StatusCode::BAD_GATEWAY,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Self::Method => StatusCode::METHOD_NOT_ALLOWED,
        }
    }

    fn message(self) -> &'static str {
        match self {
            Self::Unknown => "There is no such link.\n",
            Self::Gone => "This link is no longer available.\n",
            Self::Withheld => {
                "This link allows a limited number of visits or has a password, and this request cannot open it.\n"
            }
            Self::Unsafe => "This link does not lead to a safe address.\n",
            Self::Unavailable => "Links cannot be looked up right now. Please try again shortly.\n",
            Self::Method => "This method is not allowed here.\n",
        }
    }

    /// A line of text, unless there is a `page`.
    pub fn response(self, page: Option<Response>) -> Response {
        let mut response = page.unwrap_or_else(|| text(self.message()));
        *response.status_mut() = self.status();
        let headers = response.headers_mut();
        headers.insert(VARY, HeaderValue::from_static("Accept"));
        match self {
            Self::Unavailable => headers.insert(RETRY_AFTER, HeaderValue::from_static("1")),
            Self::Method => headers.insert(ALLOW, HeaderValue::from_static("GET, HEAD")),
            _ => None,
        };
        response
    }
}

pub fn redirect(status: StatusCode, location: HeaderValue) -> Response {
    let mut response = empty(status);
    response.headers_mut().insert(LOCATION, location);
    response
}

pub fn bad_request(cause: &'static str) -> Response {
    let mut response = text(cause);
    *response.status_mut() = StatusCode::BAD_REQUEST;
    response
}

pub fn text(body: &'static str) -> Response {
    document("text/plain; charset=utf-8", body)
}

pub fn document(content_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = empty(StatusCode::OK);
    *response.body_mut() = Full::new(body.into());
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

pub fn empty(status: StatusCode) -> Response {
    let mut response = Response::default();
    *response.status_mut() = status;
    // A cached answer would hide an edit from the visitor, and the visit from the owner.
    let no_store = const { HeaderValue::from_static("no-store") };
    response.headers_mut().insert(CACHE_CONTROL, no_store);
    response
}
