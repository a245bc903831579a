//! Signing in and out.

use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use serde::Deserialize;

use super::context::{PageContext, page};
use super::messages::Notice;
use super::state::Console;
use crate::admin::access::{ClientIp, Credentials};
use crate::admin::extract::{FormBody, QueryParams};

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SignInForm {
    user: String,
    password: String,
    /// The page that asked for the sign-in.
    next: String,
}

#[derive(Template)]
#[template(path = "console/sign_in.html")]
struct SignInPage {
    context: PageContext,
    typed: SignInForm,
    notice: Option<Notice>,
}

pub async fn show(query: QueryParams<SignInForm>) -> Response {
    let context = PageContext::default();
    page(StatusCode::OK, SignInPage { context, typed: query.0.0, notice: None })
}

pub async fn sign_in(
    State(console): State<Console>,
    Extension(peer): Extension<ClientIp>,
    headers: HeaderMap,
    posted: FormBody<SignInForm>,
) -> Response {
    let typed = posted.0.0;
    let credentials = Credentials::new(typed.user.trim(), &typed.password);
    if let Err(problem) = console.authenticator.authenticate(Some(&credentials), Some(peer)).await {
        let (context, notice) = (PageContext::default(), Some(Notice::of(&problem)));
        return page(problem.status(), SignInPage { context, typed, notice });
    }
    (console.sessions.start(credentials, &headers), Redirect::to(&own_address(&typed.next)))
        .into_response()
}

/// Only the path and the query are used, so that it leads to no other site.
fn own_address(next: &str) -> String {
    let url = url::Url::parse(&format!("http://console{next}")).ok();
    let address = url.as_ref().map(|url| &url[url::Position::BeforePath..]);
    address.filter(|address| !address.starts_with("//")).unwrap_or("/").into()
}

pub async fn sign_out(State(console): State<Console>, cookies: CookieJar) -> impl IntoResponse {
    (console.sessions.end(cookies), Redirect::to("/sign-in"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signing_in_leads_to_no_other_site() {
        assert_eq!(own_address("/links?ns=a&q=b"), "/links?ns=a&q=b");
        for next in
            ["", "//other.example", "/\\other.example", "/.//other.example", "@other.example"]
        {
            assert_eq!(own_address(next), "/", "{next}");
        }
    }
}
