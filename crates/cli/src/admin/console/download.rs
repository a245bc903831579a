//! The links of a tag or a namespace as a table for a spreadsheet.

use std::io;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use shorten_core::index::SortBy;
use shorten_core::link::Rule;

use super::context::PageContext;
use super::list::{self, Rows};
use super::lookup::short_url;
use super::state::Console;
use super::zone::Zone;
use crate::admin::extract::QueryParams;
use crate::admin::links::LinkService;
use crate::admin::problem::AdminResult;
use crate::links::filter::Filter;
use crate::links::link::LinkInfo;
use crate::text::spreadsheet::guard;

/// They stay in memory until the client has read them, and a link can be large.
const LINKS_AT_ONCE: usize = 200;
/// Without the mark at its start, Excel does not read the file as UTF-8.
const HEADER: &str = "\u{feff}Short link,Code,Title,Destination,Status,Visits,Tags,Created,Created by,\
    Id,Starts,Ends,Expires,Visit limit,Password\n";

#[derive(Deserialize)]
pub struct DownloadQuery {
    tag: Option<String>,
}

struct Download {
    links: LinkService,
    filter: Filter,
    zone: Zone,
    /// What goes before a code, if that is known.
    base_url: Option<String>,
}

/// A failure on the way breaks the connection, so that the browser keeps no half of the file.
pub async fn as_csv(
    State(console): State<Console>,
    Extension(links): Extension<LinkService>,
    Extension(context): Extension<PageContext>,
    query: QueryParams<DownloadQuery>,
) -> AdminResult<Response> {
    let filter = Filter::of(&links.namespace, query.tag.as_deref());
    let mut download = Download { links, filter, zone: context.zone, base_url: None };
    let first = download.rows(None).await?;
    if let Some(LinkInfo { code, .. }) = first.links.first() {
        let url = short_url(&console, &download.links, &download.links.describe(code).await?).await;
        download.base_url = url.and_then(|url| Some(url.strip_suffix(code)?.to_owned()));
    }

    let start = download.lines(&first).map(|lines| [HEADER.as_bytes(), &lines].concat());
    let rest = stream::try_unfold((download, first.cursor), async |(download, cursor)| {
        let Some(cursor) = cursor else { return Ok(None) };
        let rows = download.rows(Some(cursor)).await.map_err(|it| io::Error::other(it.message))?;
        Ok(Some((download.lines(&rows)?, (download, rows.cursor))))
    });
    let name = utf8_percent_encode(query.tag.as_deref().unwrap_or("links"), NON_ALPHANUMERIC);
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8".into()),
        (CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}.csv")),
    ];
    Ok((headers, Body::from_stream(stream::iter([start]).chain(rest))).into_response())
}

impl Download {
    async fn rows(&self, after: Option<String>) -> AdminResult<Rows> {
        list::read(&self.links, &self.filter, SortBy::Created, after, LINKS_AT_ONCE).await
    }

    fn lines(&self, rows: &Rows) -> io::Result<Vec<u8>> {
        let mut table = csv::Writer::from_writer(Vec::new());
        for link in &rows.links {
            table.write_record(self.cells(link).map(|cell| guard(&cell).into_owned()))?;
        }
        table.into_inner().map_err(|error| error.into_error())
    }

    fn cells(&self, link: &LinkInfo) -> [String; 15] {
        let time = |seconds: Option<u64>| {
            let local = seconds.map(|seconds| self.zone.local(seconds));
            local.map(|it| it.strftime("%F %T%:z").to_string()).unwrap_or_default()
        };
        [
            self.base_url.as_ref().map(|base| format!("{base}{}", link.code)).unwrap_or_default(),
            link.code.clone(),
            link.title(),
            link.url_text(),
            link.status_label().into(),
            link.visits.to_string(),
            link.tags().join(", "),
            time(link.created),
            link.creator.clone().unwrap_or_default(),
            link.own_id().unwrap_or_default(),
            time(link.seconds(Rule::NotBefore)),
            time(link.seconds(Rule::NotAfter)),
            time(link.seconds(Rule::Expiry)),
            link.text(Rule::MaxVisits),
            link.text(Rule::Password),
        ]
    }
}
