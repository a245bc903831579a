//! Why a request has failed. The API sends it as JSON, and the console draws it.

use axum::Json;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::connection::RedisFailure;
use crate::text::terminal::quoted;

pub const MAX_BODY_BYTES: usize = 512 * 1024;

pub type AdminResult<T> = Result<T, Problem>;

#[derive(Clone, Serialize, ToSchema)]
pub struct Problem {
    /// One word that programs can rely on. Most are the module's own, such as TAKEN.
    #[schema(example = "TAKEN")]
    pub error: String,
    /// The cause, for people.
    pub message: String,
}

impl Problem {
    pub fn new(word: &str, message: impl Into<String>) -> Self {
        Self { error: word.into(), message: message.into() }
    }

    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::new("ERR", message)
    }

    pub fn bad_cursor() -> Self {
        Self::bad_input("the cursor is not one that a request of this kind gave")
    }

    pub fn stale_cursor() -> Self {
        Self::new("STALE", "the servers have changed since this began; start it again")
    }

    pub fn no_link(code: &str) -> Self {
        Self::new("NOTFOUND", format!("there is no link {} in this namespace", quoted(code)))
    }

    pub fn no_page() -> Self {
        Self::new("NOTFOUND", "there is nothing at this address")
    }

    /// For the page of a form that could not be sent.
    pub fn unless_allowed(is_allowed: bool) -> AdminResult<()> {
        let refusal = || Self::new("NOPERM", "this user may not run the command in this namespace");
        is_allowed.then_some(()).ok_or_else(refusal)
    }

    pub fn wrong_method() -> Self {
        Self::new("BADMETHOD", "this address does not take that method")
    }

    /// What one of axum's extractors has refused.
    pub fn unreadable(status: StatusCode, cause: String) -> Self {
        match status {
            StatusCode::PAYLOAD_TOO_LARGE => Self::too_large(),
            StatusCode::UNSUPPORTED_MEDIA_TYPE => Self::new("BADTYPE", cause),
            _ => Self::bad_input(cause),
        }
    }

    pub fn too_large() -> Self {
        Self::new("TOOLARGE", format!("the body is too large; it may have {MAX_BODY_BYTES} bytes"))
    }

    pub fn status(&self) -> StatusCode {
        match &*self.error {
            "ERR" | "BADURL" | "BADCODE" => StatusCode::BAD_REQUEST,
            "NOAUTH" => StatusCode::UNAUTHORIZED,
            "NOPERM" | "DENIED" | "QUOTA" | "EVICTABLE" | "CROSSSITE" => StatusCode::FORBIDDEN,
            "NOTFOUND" => StatusCode::NOT_FOUND,
            "BADMETHOD" => StatusCode::METHOD_NOT_ALLOWED,
            "TAKEN" | "SHARED" | "STALE" => StatusCode::CONFLICT,
            "TOOLARGE" => StatusCode::PAYLOAD_TOO_LARGE,
            "BADTYPE" => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "UNCONFIRMED" => StatusCode::PRECONDITION_REQUIRED,
            "TOOMANY" => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl From<RedisFailure> for Problem {
    fn from(failure: RedisFailure) -> Self {
        match failure {
            _ if failure.is_refused_sign_in() => {
                Self::new("NOAUTH", "the user or the password is wrong")
            }
            _ if failure.is_forbidden_key() => Self::new(
                "NOPERM",
                "this user has no permissions for that link; check the namespace",
            ),
            _ if failure.is_one_of(&["SHARED"]) => Self::new(
                "SHARED",
                "others may have been given this link; set force to change it for everyone",
            ),
            RedisFailure::Refused { word, detail } => Self { error: word, message: detail },
            RedisFailure::SlotsMoving => Self::new("TRYAGAIN", failure.to_string()),
            _ => Self::new("UNAVAILABLE", format!("cannot use Redis: {failure}")),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.status(), Json(&self)).into_response();
        let headers = response.headers_mut();
        if self.status() == StatusCode::UNAUTHORIZED {
            let challenge = r#"Basic realm="Redis user", charset="UTF-8""#;
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static(challenge));
        }
        if self.status() == StatusCode::SERVICE_UNAVAILABLE || self.error == "TOOMANY" {
            headers.insert(RETRY_AFTER, HeaderValue::from_static("2"));
        }
        response.extensions_mut().insert(self);
        response
    }
}
