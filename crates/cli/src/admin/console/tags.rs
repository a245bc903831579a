//! All tags of a namespace.

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;

use super::context::{PageContext, page};
use super::display::number;
use super::messages::Notice;
use crate::admin::extract::QueryParams;
use crate::admin::links::LinkService;
use crate::admin::problem::Problem;
use crate::links::totals::TagTotals;

const ROWS: usize = 100;

#[derive(Deserialize)]
pub struct TagsQuery {
    after: Option<String>,
}

#[derive(Template)]
#[template(path = "console/tags.html")]
struct TagsPage {
    context: PageContext,
    is_first: bool,
    /// With the cursor of the next page.
    tags: Result<(Vec<TagTotals>, Option<String>), Notice>,
}

impl TagsPage {
    fn after(&self, cursor: &str) -> String {
        self.context.with("/tags", &[("after", cursor)])
    }
}

pub async fn show(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    query: QueryParams<TagsQuery>,
) -> Response {
    let tags = links.tags(query.after.as_deref(), ROWS).await;
    let status = tags.as_ref().map_or_else(Problem::status, |_| StatusCode::OK);
    let tags = tags.map_err(|problem| Notice::of_index(&problem));
    page(status, TagsPage { context, is_first: query.after.is_none(), tags })
}
