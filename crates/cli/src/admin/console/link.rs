//! A link's page.

use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use qrcode::QrCode;
use serde::Deserialize;
use shorten_core::link::Status;

use super::chart::Chart;
use super::context::{PageContext, page, sentence};
use super::display::number;
use super::sessions::Console;
use crate::admin::extract::{CodeParam, QueryParams};
use crate::admin::links::{LinkService, path_of};
use crate::admin::problem::{AdminResult, Problem};
use crate::links::days::NamedCounts;
use crate::links::link::LinkInfo;
use crate::links::stats::Stats;
use crate::qr;
use crate::text::terminal::quoted;

const PERIODS: [u16; 3] = [7, 30, 90];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LinkQuery {
    days: u16,
    done: String,
}

#[derive(Template)]
#[template(path = "console/link.html")]
struct LinkPage {
    context: PageContext,
    link: LinkInfo,
    short_url: Option<String>,
    notice: Option<&'static str>,
    days: u16,
    /// Or why there are none to show.
    stats: Result<(Stats, Chart), String>,
}

impl LinkPage {
    /// The days, the address and whether it is the one shown.
    fn periods(&self) -> [(u16, String, bool); PERIODS.len()] {
        let address = |days: u16| {
            self.context.with(&path_of(&self.link.code), &[("days", &days.to_string())])
        };
        PERIODS.map(|days| (days, address(days), days == self.days))
    }
}

fn top_lists(stats: &Stats) -> [(&'static str, &NamedCounts); 3] {
    [
        ("Referrers", &stats.referrers),
        ("Browsers", &stats.browsers),
        ("Countries", &stats.countries),
    ]
}

pub async fn show(
    State(console): State<Console>,
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    code: CodeParam,
    view: QueryParams<LinkQuery>,
) -> AdminResult<Response> {
    let link: LinkInfo = links.describe(&code).await.map_err(|problem| match &*view.done {
        "" => problem,
        _ => Problem {
            message: format!(
                "that is done, but the link {} cannot be shown: {}",
                quoted(&code),
                problem.message
            ),
            ..problem
        },
    })?;
    let days = if PERIODS.contains(&view.days) { view.days } else { 30 };
    let stats =
        links.stats(&code, Some(days.into())).await.map_err(|problem| sentence(&problem.message));
    let stats = stats.map(|stats| {
        let chart = Chart::of(&stats.days, days);
        (stats, chart)
    });
    let notice = match &*view.done {
        "deleted" if link.status == Status::Deleted => Some("The link is deleted."),
        _ if link.status == Status::Deleted => None,
        "created" => Some("Your short link is ready."),
        "saved" => Some("Your changes are saved."),
        "unchanged" => Some("Nothing was changed."),
        "disabled" if link.status == Status::Disabled => Some("The link is disabled."),
        "enabled" if link.status != Status::Disabled => Some("The link is enabled."),
        _ => None,
    };
    let short_url = short_url(&console, &links, &link).await;
    Ok(page(StatusCode::OK, LinkPage { context, link, short_url, notice, days, stats }))
}

pub async fn qr_code(
    State(console): State<Console>,
    Extension(links): Extension<LinkService>,
    code: CodeParam,
) -> AdminResult<Response> {
    let url = short_url(&console, &links, &links.describe(&code).await?)
        .await
        .ok_or_else(Problem::no_page)?;
    let drawing = QrCode::new(qr::ascii(&url));
    let drawing =
        drawing.map_err(|_| Problem::bad_input("the short URL does not fit in a QR code"))?;
    Ok(([(CONTENT_TYPE, "image/svg+xml")], qr::as_svg(&drawing)).into_response())
}

async fn short_url(console: &Console, links: &LinkService, link: &LinkInfo) -> Option<String> {
    if link.short_url.is_some() {
        return link.short_url.clone();
    }
    let gateway =
        console.gateway.as_ref().filter(|gateway| gateway.namespace == links.namespace)?;
    let opens =
        gateway.is_fixed || links.is_served_at(&gateway.site, &link.code).await != Some(false);
    opens.then(|| format!("http://{}/{}", gateway.site, link.code))
}
