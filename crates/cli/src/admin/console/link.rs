//! A link's page, and its QR code.

use std::collections::BTreeMap;

use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use qrcode::QrCode;
use serde::Deserialize;
use shorten_core::link::Status;

use super::confirm::LinkAction;
use super::context::{PageContext, page};
use super::display::number;
use super::fields::Fields;
use super::lookup::short_url;
use super::messages::Notice;
use super::state::Console;
use super::visits::{self, Visits};
use crate::admin::extract::{CodeParam, QueryParams};
use crate::admin::links::{LinkService, path_of};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::link::LinkInfo;
use crate::qr;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LinkQuery {
    days: u16,
    /// What has just been done to the link.
    done: String,
}

#[derive(Template)]
#[template(path = "console/link.html")]
struct LinkPage {
    context: PageContext,
    link: LinkInfo,
    short_url: Option<String>,
    done: Option<&'static str>,
    days: u16,
    visits: Result<Visits, Notice>,
}

impl LinkPage {
    fn periods(&self) -> BTreeMap<u16, String> {
        visits::periods(|days| self.context.with(&path_of(&self.link.code), &[("days", days)]))
    }
}

/// For a change that has been made, when the link cannot be read afterwards.
#[derive(Template)]
#[template(path = "console/done.html")]
struct DonePage {
    context: PageContext,
    code: String,
    notice: Notice,
}

pub async fn show(
    State(console): State<Console>,
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    code: CodeParam,
    query: QueryParams<LinkQuery>,
) -> AdminResult<Response> {
    let link: LinkInfo = match links.describe(&code).await {
        Err(problem) if !query.done.is_empty() && problem.status() != StatusCode::NOT_FOUND => {
            let notice = Notice::of(&problem);
            return Ok(page(problem.status(), DonePage { context, code: code.0.0, notice }));
        }
        link => link?,
    };
    let days = visits::period(query.days);
    let stats = links.stats(&code, Some(days.into())).await;
    let visits = stats.map(|it| Visits::of(it, days)).map_err(|problem| Notice::of(&problem));
    let done = match &*query.done {
        "delete" if link.status == Status::Deleted => Some("The link is deleted."),
        _ if link.status == Status::Deleted => None,
        "create" => Some("Your short link is ready."),
        "edit" => Some("Your changes are saved."),
        "nothing" => Some("Nothing was changed."),
        "disable" if link.status == Status::Disabled => Some("The link is disabled."),
        "enable" if link.status != Status::Disabled => Some("The link is enabled."),
        _ => None,
    };
    let short_url = short_url(&console, &links, &link).await;
    Ok(page(StatusCode::OK, LinkPage { context, link, short_url, done, days, visits }))
}

pub async fn qr_as_svg(
    State(console): State<Console>,
    Extension(links): Extension<LinkService>,
    code: CodeParam,
) -> AdminResult<Response> {
    let svg = qr::as_svg(&qr_code(&console, &links, &code).await?);
    Ok(([(CONTENT_TYPE, "image/svg+xml")], svg).into_response())
}

pub async fn qr_as_png(
    State(console): State<Console>,
    Extension(links): Extension<LinkService>,
    code: CodeParam,
) -> AdminResult<Response> {
    let png = qr::as_png(&qr_code(&console, &links, &code).await?);
    let png = png.map_err(|error| Problem::bad_input(error.to_string()))?;
    Ok(([(CONTENT_TYPE, "image/png")], png).into_response())
}

async fn qr_code(console: &Console, links: &LinkService, code: &str) -> AdminResult<QrCode> {
    let url = short_url(console, links, &links.describe(code).await?).await;
    QrCode::new(qr::ascii(&url.ok_or_else(Problem::no_page)?))
        .map_err(|_| Problem::bad_input("the short URL does not fit in a QR code"))
}
