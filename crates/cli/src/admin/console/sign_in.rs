//! Signing in and out.

use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::http::header::ORIGIN;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use serde::Deserialize;

use super::context::{PageContext, page, sentence};
use super::sessions::Console;
use crate::admin::access::{ClientIp, Credentials};
use crate::admin::extract::{FormBody, QueryParams};
use crate::links::namespace;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SignInForm {
    user: String,
    password: String,
    ns: String,
    /// The page that asked for the sign-in.
    next: String,
}

#[derive(Template)]
#[template(path = "console/sign_in.html")]
struct SignInPage {
    context: PageContext,
    typed: SignInForm,
    refusal: Option<String>,
}

pub async fn show(query: QueryParams<SignInForm>) -> Response {
    page(
        StatusCode::OK,
        SignInPage { context: PageContext::default(), typed: query.0.0, refusal: None },
    )
}

pub async fn sign_in(
    State(console): State<Console>,
    Extension(peer): Extension<ClientIp>,
    headers: HeaderMap,
    cookies: CookieJar,
    posted: FormBody<SignInForm>,
) -> Response {
    let typed = posted.0.0;
    let context = PageContext { namespace: typed.ns.trim().into(), ..PageContext::default() };
    let credentials = Credentials::new(typed.user.trim(), &typed.password);
    let refusal = match namespace::parse(&context.namespace) {
        Err(message) if !context.namespace.is_empty() => Some((StatusCode::BAD_REQUEST, message)),
        _ => console
            .authenticator
            .authenticate(Some(&credentials), Some(peer))
            .await
            .err()
            .map(|problem| (problem.status(), problem.message)),
    };
    if let Some((status, message)) = refusal {
        return page(status, SignInPage { context, typed, refusal: Some(sentence(&message)) });
    }
    let is_https =
        headers.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let cookies = console.end_session(cookies).add(console.start_session(credentials, is_https));
    (cookies, Redirect::to(&destination(&typed.next, &context))).into_response()
}

/// `next` in the chosen namespace. Only its path and query are used, so it leads to no other site.
fn destination(next: &str, context: &PageContext) -> String {
    let url = url::Url::parse(&format!("http://console{next}")).ok();
    let Some(url) = url.filter(|url| url.path().starts_with("/links")) else {
        return context.to("/");
    };
    let kept = Vec::from_iter(url.query_pairs().filter(|(name, _)| name != "ns"));
    context.with(url.path(), &Vec::from_iter(kept.iter().map(|(name, value)| (&**name, &**value))))
}

pub async fn sign_out(State(console): State<Console>, cookies: CookieJar) -> impl IntoResponse {
    (console.end_session(cookies), Redirect::to("/sign-in"))
}
