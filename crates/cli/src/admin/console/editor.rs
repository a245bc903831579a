//! The pages that create and edit a link.

use askama::Template;
use axum::Extension;
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use shorten_core::link::{MAX_TARGETS, Rule, Status};

use super::context::{PageContext, page};
use super::display::DEVICES;
use super::form::{Faults, LinkForm, TargetRow};
use super::messages::{Notice, field_at_fault};
use super::middleware::Submission;
use crate::admin::extract::{CodeParam, QueryParams};
use crate::admin::links::{LinkService, NewLink};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::link::LinkInfo;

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

    fn refused(mut self, problem: &Problem) -> Response {
        let notice = Notice::of_form(problem);
        match field_at_fault(problem) {
            Some(field) => self.faults.add(field, notice.text),
            None => self.notice = Some(notice),
        }
        page(problem.status(), self)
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
    let outcome = match (links, page.form.new_link()) {
        (Err(problem), _) => Err(problem),
        (_, Err(faults)) => return page.with_faults(faults),
        (Ok(links), Ok(link)) => create_once(&links, &link).await,
    };
    match outcome {
        Ok(code) => page.context.done(&code, "create"),
        Err(problem) => {
            if problem.error == "TAKEN" {
                page.form.renew_token();
            }
            page.refused(&problem)
        }
    }
}

/// A link without an alias has an id, which makes a repeat safe. An alias is a repeat if this user
/// has that very link already.
async fn create_once(links: &LinkService, link: &NewLink) -> AdminResult<String> {
    let (refusal, code) = match (links.create(link).await, link.stored_code()) {
        (Err(refusal), Some(code)) if refusal.error == "TAKEN" => (refusal, code),
        (outcome, _) => return outcome,
    };
    let is_own = |found: &LinkInfo| {
        found.creator.as_deref().unwrap_or("default") == links.caller.name()
            && !found.shared
            && found.title() == link.rules.words(Rule::Title).concat()
            && found.tags() == link.rules.words(Rule::Tags)
    };
    match links.describe(&code).await {
        // The module compares the rest.
        Ok(found) if is_own(&found) => links.create_again(link).await,
        Err(problem) if problem.error == "UNAVAILABLE" => Err(problem),
        _ => Err(refusal),
    }
}

pub async fn edit_page(
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    code: CodeParam,
) -> AdminResult<Response> {
    Problem::unless_allowed(context.rights.edit)?;
    let link: LinkInfo = links.describe(&code).await?;
    if link.status == Status::Deleted {
        return Err(Problem::no_link(&code));
    }
    let form = LinkForm::of(&link, &context.zone);
    Ok(page(StatusCode::OK, FormPage::new(context, Some(link.code), form)))
}

pub async fn edit(
    code: CodeParam,
    Extension(Submission { context, links, fields }): Extension<Submission>,
) -> Response {
    let page = FormPage::new(context, Some(code.to_string()), LinkForm { fields });
    let (links, change) = match (links, page.form.change()) {
        (Err(problem), _) => return page.refused(&problem),
        (_, Err(faults)) => return page.with_faults(faults),
        (_, Ok(change)) if change.is_empty() => return page.context.done(&code, "nothing"),
        (Ok(links), Ok(change)) => (links, change),
    };
    let saved = async {
        page.form.fields.same_link(&links, &code).await?;
        links.edit(&code, &change).await
    };
    match saved.await {
        Ok(()) => page.context.done(&code, "edit"),
        Err(problem) => page.refused(&problem),
    }
}
