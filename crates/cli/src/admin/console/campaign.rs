//! Ending, disabling or enabling all links with a tag.

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use jiff::Timestamp;
use serde::Deserialize;

use super::context::{PageContext, page};
use super::display::number;
use super::fields::Fields;
use super::messages::Notice;
use super::middleware::Submission;
use crate::admin::extract::{PathParams, QueryParams};
use crate::admin::links::{BulkProgress, LinkService, Refusal};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::bulk::BulkChange;

const MOST_NAMED_REFUSALS: usize = 20;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum TagAction {
    End,
    Disable,
    Enable,
}

impl TagAction {
    fn path(self) -> &'static str {
        match self {
            Self::End => "/tags/end",
            Self::Disable => "/tags/disable",
            Self::Enable => "/tags/enable",
        }
    }

    fn verb(self) -> &'static str {
        match self {
            Self::End => "End",
            Self::Disable => "Disable",
            Self::Enable => "Enable",
        }
    }

    fn change(self) -> BulkChange {
        match self {
            Self::End => BulkChange::end(Timestamp::now().as_second()),
            Self::Disable => BulkChange::edit(vec!["DISABLE".into()]),
            Self::Enable => BulkChange::edit(vec!["ENABLE".into()]),
        }
    }
}

#[derive(Deserialize)]
pub struct TagQuery {
    tag: String,
}

#[derive(PartialEq)]
enum Stage {
    Asking,
    /// A request works for a few seconds, and the page then sends its form again.
    Working,
    /// Some links have stayed as they were.
    Finished,
}

/// Its fields carry the progress from one request to the next.
#[derive(Template)]
#[template(path = "console/campaign.html")]
struct CampaignPage {
    context: PageContext,
    tag: String,
    action: TagAction,
    fields: Fields,
    stage: Stage,
    notice: Option<Notice>,
}

impl CampaignPage {
    fn count(&self, name: &str) -> u64 {
        count(&self.fields, name)
    }

    /// Each code with the reason.
    fn refusals(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.all("code").zip(self.fields.all("reason"))
    }
}

pub async fn ask(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    action: PathParams<TagAction>,
    query: QueryParams<TagQuery>,
) -> AdminResult<Response> {
    Problem::unless_allowed(context.rights.edit)?;
    let (action, tag) = (action.0.0, query.0.0.tag);
    let count = links.totals(Some(&tag)).await?.links;
    if count == 0 {
        return Ok(Redirect::to(&context.to_tag(&tag)).into_response());
    }
    let mut fields = Fields::default();
    fields.add("links", count.to_string());
    let stage = Stage::Asking;
    Ok(page(StatusCode::OK, CampaignPage { context, tag, action, fields, stage, notice: None }))
}

pub async fn change(
    action: PathParams<TagAction>,
    query: QueryParams<TagQuery>,
    Extension(Submission { context, links, mut fields }): Extension<Submission>,
) -> Response {
    let (action, tag) = (action.0.0, query.0.0.tag);
    let cursor = Some(fields.get("cursor")).filter(|cursor| !cursor.is_empty());
    let progress = async { links?.change_tagged(&tag, &action.change(), cursor).await };
    let (status, stage, notice) = match progress.await {
        Err(problem) => (problem.status(), Stage::Asking, Some(Notice::of_form(&problem))),
        Ok(progress) => {
            let stage = if progress.cursor.is_some() { Stage::Working } else { Stage::Finished };
            record(&mut fields, progress);
            (StatusCode::OK, stage, None)
        }
    };
    if stage == Stage::Finished && count(&fields, "refused") == 0 {
        let done = action.verb().to_lowercase();
        return Redirect::to(&context.with("/", &[("tag", &tag), ("done", &done)])).into_response();
    }
    page(status, CampaignPage { context, tag, action, fields, stage, notice })
}

fn record(fields: &mut Fields, progress: BulkProgress) {
    for (name, more) in [("changed", progress.changed), ("refused", progress.refused)] {
        fields.set(name, count(fields, name).saturating_add(more).to_string());
    }
    fields.set("cursor", progress.cursor.unwrap_or_default());
    let room = MOST_NAMED_REFUSALS.saturating_sub(fields.all("code").count());
    for Refusal { code, problem } in progress.refusals.into_iter().take(room) {
        let is_shared = problem.error == "SHARED";
        fields.add("code", code);
        fields.add(
            "reason",
            if is_shared {
                "It is shared, so change it on its own page.".into()
            } else {
                Notice::of(&problem).text
            },
        );
    }
}

fn count(fields: &Fields, name: &str) -> u64 {
    fields.get(name).parse().unwrap_or(0)
}
