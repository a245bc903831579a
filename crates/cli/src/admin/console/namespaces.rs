//! Choosing a namespace.

use std::collections::BTreeSet;

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use url::form_urlencoded;

use super::context::{PageContext, address_in, page};
use super::lookup::{self, Found};
use super::messages::Notice;
use super::state::Console;
use crate::admin::extract::QueryParams;
use crate::admin::links::LinkService;
use crate::admin::problem::{AdminResult, Problem};
use crate::links::namespace;

pub const PATH: &str = "/namespaces";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PendingSearch {
    q: String,
}

#[derive(Template)]
#[template(path = "console/namespaces.html")]
struct NamespacesPage {
    context: PageContext,
    names: BTreeSet<String>,
    notice: Option<Notice>,
    /// A search that waits for the choice.
    search: String,
}

impl NamespacesPage {
    fn address_of(&self, name: &str) -> String {
        address_in(
            name,
            if self.search.is_empty() { "/" } else { "/links" },
            &[("q", &self.search)],
        )
    }
}

pub async fn show(
    State(console): State<Console>,
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    search: QueryParams<PendingSearch>,
) -> Response {
    let (mut names, notice) = match links.namespaces().await {
        Ok(names) => (names, None),
        Err(problem) => (BTreeSet::new(), Some(Notice::of_index(&problem))),
    };
    names.extend(home(&console, &links).await);
    page(StatusCode::OK, NamespacesPage { context, names, notice, search: search.0.0.q })
}

/// For a user who may do nothing in the chosen namespace. If that is only the default one, the user
/// gets the same page in their own.
pub async fn lead_elsewhere(
    console: &Console,
    links: &LinkService,
    page: &Uri,
) -> AdminResult<Response> {
    if !links.namespace.is_empty() {
        return Err(Problem::new("NOPERM", "this namespace is closed to this user"));
    }
    let own = match home(console, links).await {
        None => links
            .namespaces()
            .await
            .ok()
            .filter(|all| all.len() == 1)
            .and_then(|mut all| all.pop_first()),
        home => home,
    };
    let Some(own) = own.filter(|own| !own.is_empty()) else {
        let Query(PendingSearch { q }) = Query::try_from_uri(page)?;
        let address = match lookup::find(console, links, q.trim()).await? {
            Some(Found::ShortUrl(address)) => address,
            _ => address_in("", PATH, &[("q", &q)]),
        };
        return Ok(Redirect::to(&address).into_response());
    };
    let query = Vec::from_iter(form_urlencoded::parse(page.query().unwrap_or_default().as_bytes()));
    let kept =
        query.iter().filter(|(name, _)| name != "ns").map(|(name, value)| (&**name, &**value));
    // With two slashes, the address would be that of another site.
    let path = format!("/{}", page.path().trim_start_matches(['/', '\\']));
    Ok(Redirect::to(&address_in(&own, &path, &Vec::from_iter(kept))).into_response())
}

/// One that the user may use even if it has no links yet: the default one, or a tenant's, which has
/// the name of its user.
async fn home(console: &Console, links: &LinkService) -> Option<String> {
    for name in [Some(String::new()), namespace::parse(links.caller.name()).ok()] {
        if console.rights(&links.in_namespace(name.as_ref()?)).await.any() {
            return name;
        }
    }
    None
}
