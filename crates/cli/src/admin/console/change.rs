//! Creating, editing, disabling and deleting a link.

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use shorten_core::link::Status;

use super::context::{PageContext, page, sentence};
use super::display::number;
use super::form::{FormField, LinkForm, field_at_fault};
use crate::admin::extract::{CodeParam, FormBody};
use crate::admin::links::{LinkChange, LinkService, path_of};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::link::LinkInfo;

#[derive(Template)]
#[template(path = "console/form.html")]
struct FormPage {
    context: PageContext,
    /// `None` for a new link.
    edited: Option<String>,
    is_shared: bool,
    form: LinkForm,
    refusal: Option<Problem>,
}

impl FormPage {
    fn url(&self) -> FormField {
        self.form.field("url", "Destination URL", "", self.refusal.as_ref())
    }

    fn alias(&self) -> FormField {
        self.form.field(
            "code",
            "Alias",
            "Optional. Without one, a code is made for you.",
            self.refusal.as_ref(),
        )
    }

    fn rules(&self) -> Vec<FormField> {
        self.form.rule_fields(self.refusal.as_ref())
    }

    fn shows_rules(&self) -> bool {
        self.edited.is_some() || self.rules().iter().any(|field| !field.value.is_empty())
    }

    fn lacks_force(&self) -> bool {
        self.refusal.as_ref().and_then(field_at_fault) == Some("force")
    }

    /// A refusal that is about no field.
    fn general_refusal(&self) -> Option<String> {
        self.refusal
            .as_ref()
            .filter(|it| field_at_fault(it).is_none())
            .map(|it| sentence(&it.message))
    }

    fn send(self) -> AdminResult<Response> {
        match &self.refusal {
            Some(problem) if problem.status() == StatusCode::UNAUTHORIZED => Err(problem.clone()),
            refusal => Ok(page(refusal.as_ref().map_or(StatusCode::OK, Problem::status), self)),
        }
    }
}

fn done(context: &PageContext, code: &str, what: &str) -> AdminResult<Response> {
    Ok(Redirect::to(&context.with(&path_of(code), &[("done", what)])).into_response())
}

async fn undeleted_link(links: &LinkService, code: &str) -> AdminResult<LinkInfo> {
    let link: LinkInfo = links.describe(code).await?;
    if link.status == Status::Deleted { Err(Problem::no_link(code)) } else { Ok(link) }
}

pub async fn new_page(Extension(context): Extension<PageContext>) -> AdminResult<Response> {
    FormPage { context, edited: None, is_shared: false, form: LinkForm::default(), refusal: None }
        .send()
}

pub async fn create(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    posted: FormBody<LinkForm>,
) -> AdminResult<Response> {
    let form = posted.0.0;
    match async { links.create(&form.new_link()?).await }.await {
        Ok(code) => done(&context, &code, "created"),
        Err(problem) => {
            FormPage { context, edited: None, is_shared: false, form, refusal: Some(problem) }
                .send()
        }
    }
}

pub async fn edit_page(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    code: CodeParam,
) -> AdminResult<Response> {
    let link = undeleted_link(&links, &code).await?;
    let is_shared = link.shared;
    let form = LinkForm::of(&link);
    FormPage { context, edited: Some(link.code), is_shared, form, refusal: None }.send()
}

pub async fn edit(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    code: CodeParam,
    posted: FormBody<LinkForm>,
) -> AdminResult<Response> {
    let form = posted.0.0;
    let saved = match form.change() {
        Ok(change) if change.is_empty() => return done(&context, &code, "unchanged"),
        Ok(change) => links.edit(&code, &change).await,
        Err(problem) => Err(problem),
    };
    let Err(problem) = saved else { return done(&context, &code, "saved") };
    let is_shared = problem.error == "SHARED" || !form.get("force").is_empty();
    FormPage { context, edited: Some(code.0.0), is_shared, form, refusal: Some(problem) }.send()
}

#[derive(Template)]
#[template(path = "console/confirm.html")]
struct ConfirmPage {
    context: PageContext,
    link: LinkInfo,
    /// Otherwise it is about to be disabled.
    deletes: bool,
}

#[derive(Deserialize)]
pub struct StateForm {
    disabled: bool,
    #[serde(default)]
    force: bool,
}

pub async fn set_state(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    code: CodeParam,
    state: FormBody<StateForm>,
) -> AdminResult<Response> {
    let change =
        LinkChange { disabled: Some(state.disabled), force: state.force, ..LinkChange::default() };
    match links.edit(&code, &change).await {
        Err(problem) if problem.error == "SHARED" && state.disabled => {
            let link = undeleted_link(&links, &code).await?;
            Ok(page(problem.status(), ConfirmPage { context, link, deletes: false }))
        }
        edited => {
            edited.and(done(&context, &code, if state.disabled { "disabled" } else { "enabled" }))
        }
    }
}

pub async fn delete_page(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    code: CodeParam,
) -> AdminResult<Response> {
    Ok(page(
        StatusCode::OK,
        ConfirmPage { context, link: undeleted_link(&links, &code).await?, deletes: true },
    ))
}

#[derive(Deserialize)]
pub struct DeleteForm {
    /// Whether the page said that the link is shared.
    force: bool,
}

pub async fn delete(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    code: CodeParam,
    deletion: FormBody<DeleteForm>,
) -> AdminResult<Response> {
    links.delete(&code, deletion.force).await.and(done(&context, &code, "deleted"))
}
