//! The pages that create and edit a link.

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use shorten_core::link::{MAX_TARGETS, Rule};

use super::context::{self, PageContext, page};
use super::creation::{Creation, create_once};
use super::display::DEVICES;
use super::form::{Faults, LinkForm, TargetRow};
use super::messages::{Notice, field_at_fault};
use super::middleware::Submission;
use crate::admin::extract::{CodeParam, QueryParams};
use crate::admin::links::LinkService;
use crate::admin::problem::{AdminResult, Problem};
use crate::links::bulk::BulkChange;

/// The conditions that need a value, each with its label and an example.
const VALUED_KINDS: [(&str, &str, &str); 3] =
    [("country", "Country", "FR"), ("language", "Language", "fr"), ("share", "Share, in %", "50")];

#[derive(Template)]
#[template(path = "console/form.html")]
struct FormPage {
    context: PageContext,
    /// `None` for a new link.
    edited: Option<String>,
    form: LinkForm,
    faults: Faults,
    /// A refusal that is about no field.
    notice: Option<Notice>,
}

impl FormPage {
    fn new(context: PageContext, edited: Option<String>, form: LinkForm) -> Self {
        Self { context, edited, form, faults: Faults::default(), notice: None }
    }

    /// Whether any of these fields has something to see.
    fn uses(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.form.fields.has(name) || self.faults.get(name).is_some())
    }

    /// With an empty one at the end, if there is room.
    fn target_rows(&self) -> Vec<TargetRow> {
        let mut rows = self.form.targets();
        rows.extend((rows.len() < MAX_TARGETS).then(TargetRow::default));
        rows
    }

    fn with_faults(self, faults: Faults) -> Response {
        page(StatusCode::BAD_REQUEST, Self { faults, ..self })
    }

    async fn refused(mut self, links: Option<&LinkService>, problem: &Problem) -> Response {
        let notice = Notice::of_form(problem);
        match (field_at_fault(problem), links) {
            (Some(field), Some(links)) if field == Rule::Targets.name() => {
                let row = self.refused_target(links, problem).await;
                self.faults.add(row.as_deref().unwrap_or(field), notice.text);
            }
            (Some(field), _) => self.faults.add(field, notice.text),
            (None, _) => self.notice = Some(notice),
        }
        page(problem.status(), self)
    }

    /// The module does not say which target's URL it has refused, so each is tried alone.
    async fn refused_target(&self, links: &LinkService, refusal: &Problem) -> Option<String> {
        for (place, row) in self.form.targets().into_iter().enumerate() {
            let tried = links.check_change(&BulkChange::edit(vec!["URL".into(), row.url])).await;
            if tried.is_err_and(|problem| problem.error == refusal.error) {
                return Some(format!("target-url-{place}"));
            }
        }
        None
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewQuery {
    tag: String,
}

pub async fn new_page(
    Extension(context): Extension<PageContext>,
    query: QueryParams<NewQuery>,
) -> AdminResult<Response> {
    Problem::unless_allowed(context.rights.makes_links())?;
    let form = LinkForm::blank(&context.zone, &query.tag);
    Ok(page(StatusCode::OK, FormPage::new(context, None, form)))
}

pub async fn create(
    Extension(Submission { context, links, fields }): Extension<Submission>,
) -> Response {
    let mut page = FormPage::new(context, None, LinkForm { fields });
    let (links, link) = match (links, page.form.new_link()) {
        (Err(problem), _) => return page.refused(None, &problem).await,
        (_, Err(faults)) => return page.with_faults(faults),
        (Ok(links), Ok(link)) => (links, link),
    };
    match create_once(&links, &link, &mut page.form).await {
        Ok(Creation::Done(code)) => page.context.done(&code, "create"),
        Ok(Creation::Earlier(code)) => {
            let notice = Notice::of(&Problem::new("TAKEN", "the first try has made a link"));
            let notice = Some(Notice { code: Some(code), ..notice });
            context::page(StatusCode::CONFLICT, FormPage { notice, ..page })
        }
        Err(problem) => page.refused(Some(&links), &problem).await,
    }
}

pub async fn edit_page(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    code: CodeParam,
) -> AdminResult<Response> {
    Problem::unless_allowed(context.rights.edit)?;
    let link = links.changeable(&code).await?;
    let form = LinkForm::of(&link, &context.zone);
    Ok(page(StatusCode::OK, FormPage::new(context, Some(link.code), form)))
}

pub async fn edit(
    code: CodeParam,
    Extension(Submission { context, links, fields }): Extension<Submission>,
) -> Response {
    let page = FormPage::new(context, Some(code.to_string()), LinkForm { fields });
    let (links, change) = match (links, page.form.change()) {
        (Err(problem), _) => return page.refused(None, &problem).await,
        (_, Err(faults)) => return page.with_faults(faults),
        (_, Ok(change)) if change.is_empty() => return page.context.done(&code, "nothing"),
        (Ok(links), Ok(change)) => (links, change),
    };
    let saved = async {
        page.form.fields.check_same_link(&links, &code).await?;
        links.edit(&code, &change).await
    };
    match saved.await {
        Ok(()) => page.context.done(&code, "edit"),
        Err(problem) => page.refused(Some(&links), &problem).await,
    }
}
