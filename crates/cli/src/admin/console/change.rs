//! Creating, editing, disabling and deleting a link.

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use shorten_core::link::Status;

use super::form::{Field, LinkForm, field_at_fault};
use super::frame::{Frame, page, sentence};
use super::shown::number;
use crate::admin::extract::{Code, Posted};
use crate::admin::links::{LinkChange, Links, path_of};
use crate::admin::problem::{Outcome, Problem};
use crate::links::link::Link;

#[derive(Template)]
#[template(path = "console/form.html")]
struct FormPage {
    frame: Frame,
    /// `None` for a new link.
    edited: Option<String>,
    is_shared: bool,
    form: LinkForm,
    refusal: Option<Problem>,
}

impl FormPage {
    fn url(&self) -> Field {
        self.form.field("url", "Destination URL", "", self.refusal.as_ref())
    }

    fn alias(&self) -> Field {
        self.form.field(
            "code",
            "Alias",
            "Optional. Without one, a code is made for you.",
            self.refusal.as_ref(),
        )
    }

    fn rules(&self) -> Vec<Field> {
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

    fn send(self) -> Outcome<Response> {
        match &self.refusal {
            Some(problem) if problem.status() == StatusCode::UNAUTHORIZED => Err(problem.clone()),
            refusal => Ok(page(refusal.as_ref().map_or(StatusCode::OK, Problem::status), self)),
        }
    }
}

fn done(frame: &Frame, code: &str, what: &str) -> Outcome<Response> {
    Ok(Redirect::to(&frame.with(&path_of(code), &[("done", what)])).into_response())
}

async fn living(links: &Links, code: &str) -> Outcome<Link> {
    let link: Link = links.describe(code).await?;
    if link.status == Status::Deleted { Err(Problem::no_link(code)) } else { Ok(link) }
}

pub async fn ask_new(Extension(frame): Extension<Frame>) -> Outcome<Response> {
    FormPage { frame, edited: None, is_shared: false, form: LinkForm::default(), refusal: None }
        .send()
}

pub async fn create(
    Extension(links): Extension<Links>,
    Extension(frame): Extension<Frame>,
    posted: Posted<LinkForm>,
) -> Outcome<Response> {
    let form = posted.0.0;
    match async { links.create(&form.new_link()?).await }.await {
        Ok(code) => done(&frame, &code, "created"),
        Err(problem) => {
            FormPage { frame, edited: None, is_shared: false, form, refusal: Some(problem) }.send()
        }
    }
}

pub async fn ask_edit(
    Extension(links): Extension<Links>,
    Extension(frame): Extension<Frame>,
    code: Code,
) -> Outcome<Response> {
    let link = living(&links, &code).await?;
    let (is_shared, form) = (!link.owned, LinkForm::of(&link));
    FormPage { frame, edited: Some(link.code), is_shared, form, refusal: None }.send()
}

pub async fn edit(
    Extension(links): Extension<Links>,
    Extension(frame): Extension<Frame>,
    code: Code,
    posted: Posted<LinkForm>,
) -> Outcome<Response> {
    let form = posted.0.0;
    let saved = match form.change() {
        Ok(change) if change.is_empty() => return done(&frame, &code, "unchanged"),
        Ok(change) => links.edit(&code, &change).await,
        Err(problem) => Err(problem),
    };
    let Err(problem) = saved else { return done(&frame, &code, "saved") };
    let is_shared = problem.error == "SHARED" || !form.get("force").is_empty();
    FormPage { frame, edited: Some(code.0.0), is_shared, form, refusal: Some(problem) }.send()
}

#[derive(Template)]
#[template(path = "console/confirm.html")]
struct ConfirmPage {
    frame: Frame,
    link: Link,
    /// Otherwise it is about to be disabled.
    deletes: bool,
}

#[derive(Deserialize)]
pub struct State {
    disabled: bool,
    #[serde(default)]
    force: bool,
}

pub async fn set_state(
    Extension(links): Extension<Links>,
    Extension(frame): Extension<Frame>,
    code: Code,
    state: Posted<State>,
) -> Outcome<Response> {
    let change =
        LinkChange { disabled: Some(state.disabled), force: state.force, ..LinkChange::default() };
    match links.edit(&code, &change).await {
        Err(problem) if problem.error == "SHARED" && state.disabled => {
            let link = living(&links, &code).await?;
            Ok(page(problem.status(), ConfirmPage { frame, link, deletes: false }))
        }
        edited => {
            edited.and(done(&frame, &code, if state.disabled { "disabled" } else { "enabled" }))
        }
    }
}

pub async fn ask_delete(
    Extension(links): Extension<Links>,
    Extension(frame): Extension<Frame>,
    code: Code,
) -> Outcome<Response> {
    Ok(page(
        StatusCode::OK,
        ConfirmPage { frame, link: living(&links, &code).await?, deletes: true },
    ))
}

#[derive(Deserialize)]
pub struct Deletion {
    /// Whether the page said that the link is shared.
    force: bool,
}

pub async fn delete(
    Extension(links): Extension<Links>,
    Extension(frame): Extension<Frame>,
    code: Code,
    deletion: Posted<Deletion>,
) -> Outcome<Response> {
    links.delete(&code, deletion.force).await.and(done(&frame, &code, "deleted"))
}
