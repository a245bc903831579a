//! What is around every page: the signed-in user, the namespace, and the addresses of other pages.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use url::form_urlencoded::Serializer;

use super::zone::Zone;
use crate::admin::links::{Rights, path_of};

#[derive(Clone, Default)]
pub struct PageContext {
    pub user: Option<String>,
    /// False with `--admin-open`, until someone signs in.
    pub has_session: bool,
    pub namespace: String,
    pub rights: Rights,
    pub zone: Zone,
    /// The page's own address, unless it answers a form.
    pub address: Option<String>,
    /// Whether a form that comes back must ask for the user and the password.
    pub is_signed_out: bool,
}

impl PageContext {
    pub fn to(&self, path: &str) -> String {
        self.with(path, &[])
    }

    pub fn with(&self, path: &str, parameters: &[(&str, &str)]) -> String {
        address_in(&self.namespace, path, parameters)
    }

    /// The overview of a tag, or with an empty one that of the namespace.
    pub fn to_tag(&self, tag: &str) -> String {
        self.for_tag("/", tag)
    }

    pub fn for_tag(&self, path: &str, tag: &str) -> String {
        self.with(path, &[("tag", tag)])
    }

    pub fn to_link(&self, code: &str, action: &str) -> String {
        self.to(&(path_of(code) + action))
    }

    /// Leads to the link's page, which then says what has been done.
    pub fn done(&self, code: &str, what: &str) -> Response {
        Redirect::to(&self.with(&path_of(code), &[("done", what)])).into_response()
    }
}

/// Empty parameters are left out.
pub fn address_in(namespace: &str, path: &str, parameters: &[(&str, &str)]) -> String {
    let all = [("ns", namespace)].into_iter().chain(parameters.iter().copied());
    let given = all.filter(|(_, value)| !value.is_empty());
    match Serializer::new(String::new()).extend_pairs(given).finish() {
        query if query.is_empty() => path.into(),
        query => format!("{path}?{query}"),
    }
}

pub fn page(status: StatusCode, template: impl Template) -> Response {
    match template.render() {
        Ok(html) => (status, Html(html)).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}
