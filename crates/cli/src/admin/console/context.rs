//! What is around every page: the signed-in user, the namespace, and the page for a failure.

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use url::form_urlencoded::Serializer;

use super::sessions::Console;
use crate::admin::links::{LinkService, namespace_in, path_of};
use crate::admin::problem::Problem;

#[derive(Clone, Default)]
pub struct PageContext {
    pub user: Option<String>,
    /// False with `--admin-open`, until someone signs in.
    pub has_session: bool,
    pub namespace: String,
}

impl PageContext {
    pub fn to(&self, path: &str) -> String {
        self.with(path, &[])
    }

    /// An address in the same namespace. Empty parameters are left out.
    pub fn with(&self, path: &str, parameters: &[(&str, &str)]) -> String {
        let all = [("ns", &*self.namespace)].into_iter().chain(parameters.iter().copied());
        match Serializer::new(String::new())
            .extend_pairs(all.filter(|(_, value)| !value.is_empty()))
            .finish()
        {
            query if query.is_empty() => path.into(),
            query => format!("{path}?{query}"),
        }
    }

    pub fn to_tag(&self, tag: &str) -> String {
        self.with("/links", &[("by", "tag"), ("q", tag)])
    }

    pub fn to_link(&self, code: &str, action: &str) -> String {
        self.to(&(path_of(code) + action))
    }
}

pub fn page(status: StatusCode, template: impl Template) -> Response {
    match template.render() {
        Ok(html) => (status, Html(html)).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// The module's messages start in lower case, and have no full stop.
pub fn sentence(message: &str) -> String {
    let mut characters = message.chars();
    characters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(characters)
        .chain(['.'])
        .collect()
}

#[derive(Template)]
#[template(path = "console/problem.html")]
struct ProblemPage {
    context: PageContext,
    heading: &'static str,
    message: String,
}

/// Gives the handlers their [`LinkService`] and [`PageContext`], and draws any [`Problem`].
pub async fn middleware(
    State(console): State<Console>,
    cookies: CookieJar,
    mut request: Request,
    next: Next,
) -> Response {
    let session = console.session(&cookies);
    let namespace = namespace_in(request.uri());
    let mut context = PageContext {
        user: session.as_ref().map(|session| session.user.clone()),
        has_session: session.is_some(),
        namespace: namespace.clone().unwrap_or_default(),
    };
    let back =
        if request.method() == Method::GET { request.uri().to_string() } else { String::new() };

    let caller = console.authenticator.authenticate(session.as_ref(), None).await;
    let problem = match caller.and_then(|caller| Ok(LinkService { caller, namespace: namespace? }))
    {
        Ok(links) => {
            context.user = Some(links.caller.name().into());
            request.extensions_mut().insert(links);
            request.extensions_mut().insert(context.clone());
            let mut response = next.run(request).await;
            let Some(problem) = response.extensions_mut().remove::<Problem>() else {
                return response;
            };
            problem
        }
        Err(problem) => problem,
    };
    let heading = match problem.status() {
        StatusCode::UNAUTHORIZED => {
            let sign_in =
                context.with("/sign-in", &[("next", if back == "/" { "" } else { &back })]);
            return (console.end_session(cookies), Redirect::to(&sign_in)).into_response();
        }
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::FORBIDDEN => "Not allowed",
        StatusCode::SERVICE_UNAVAILABLE => "Redis cannot do this right now",
        _ => "That did not work",
    };
    page(problem.status(), ProblemPage { context, heading, message: sentence(&problem.message) })
}
