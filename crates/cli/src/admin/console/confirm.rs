//! Disabling, enabling and deleting a link.

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use shorten_core::link::Status;

use super::context::{PageContext, page};
use super::display::number;
use super::fields::Fields;
use super::messages::Notice;
use super::middleware::Submission;
use crate::admin::extract::PathParams;
use crate::admin::links::{LinkChange, LinkService, Rights};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::link::LinkInfo;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum LinkAction {
    Disable,
    Enable,
    Delete,
}

impl LinkAction {
    /// The one that a link's page offers beside deleting.
    pub fn switch_of(link: &LinkInfo) -> Self {
        if link.status == Status::Disabled { Self::Enable } else { Self::Disable }
    }

    /// What follows the path of the link.
    pub fn path(self) -> &'static str {
        match self {
            Self::Disable => "/disable",
            Self::Enable => "/enable",
            Self::Delete => "/delete",
        }
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Disable => "Disable",
            Self::Enable => "Enable",
            Self::Delete => "Delete",
        }
    }
}

/// All that it shows is in its fields, so that it can come back while Redis is down.
#[derive(Template)]
#[template(path = "console/confirm.html")]
struct ConfirmPage {
    context: PageContext,
    code: String,
    action: LinkAction,
    fields: Fields,
    notice: Option<Notice>,
}

pub async fn ask(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    path: PathParams<(String, LinkAction)>,
) -> AdminResult<Response> {
    let (code, action) = path.0.0;
    let Rights { edit, delete, .. } = context.rights;
    Problem::unless_allowed(if action == LinkAction::Delete { delete } else { edit })?;
    let link = links.changeable(&code).await?;
    let mut fields = Fields::about(&link);
    fields.add("url", link.url_text().chars().take(300).collect::<String>());
    fields.add("visits", number(&link.visits));
    fields.add("force", if link.shared { "on" } else { "" });
    Ok(page(StatusCode::OK, ConfirmPage { context, code, action, fields, notice: None }))
}

pub async fn change(
    path: PathParams<(String, LinkAction)>,
    Extension(Submission { context, links, fields }): Extension<Submission>,
) -> Response {
    let (code, action) = path.0.0;
    let outcome = async { apply(&links?, &code, action, &fields).await };
    let Err(problem) = outcome.await else {
        return context.done(&code, &action.verb().to_lowercase());
    };
    let notice = Some(Notice::of_form(&problem));
    page(problem.status(), ConfirmPage { context, code, action, fields, notice })
}

async fn apply(
    links: &LinkService,
    code: &str,
    action: LinkAction,
    fields: &Fields,
) -> AdminResult<()> {
    fields.check_same_link(links, code).await?;
    let force = fields.has("force");
    if action != LinkAction::Delete {
        let disabled = Some(action == LinkAction::Disable);
        return links.edit(code, &LinkChange { disabled, force, ..LinkChange::default() }).await;
    }
    match links.delete(code, force).await {
        // The code exists, so it has been deleted already, as by the first of two clicks.
        Err(problem) if problem.status() == StatusCode::NOT_FOUND => Ok(()),
        deleted => deleted,
    }
}
