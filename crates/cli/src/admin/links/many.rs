//! Questions and changes that concern many links.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::Serialize;
use shorten_core::index::{Place, SortBy};
use utoipa::ToSchema;

use super::service::LinkService;
use crate::admin::problem::{AdminResult, Problem};
use crate::connection::{QueryResult, RedisFailure};
use crate::links::bulk::BulkChange;
use crate::links::cursor::Cursor;
use crate::links::filter::Filter;
use crate::links::index::Index;
use crate::links::listed::ListedLink;
use crate::links::namespace;
use crate::links::ordered::OrderedPages;
use crate::links::pages::PagedScan;
use crate::links::selection::{Position, Selection};
use crate::links::totals::{Summary, TagTotals, Totals};

const TIME_FOR_A_PAGE: Duration = Duration::from_millis(250);
const TIME_FOR_CHANGES: Duration = Duration::from_secs(5);
/// A page stays in memory until its client has read it.
const BYTES_IN_A_PAGE: usize = 1 << 20;
const MOST_REFUSALS: usize = 100;
/// As many as one link keeps.
const NAMES_IN_A_TOP_LIST: usize = 50;

#[derive(Default)]
pub struct LinkPage {
    pub links: Vec<ListedLink>,
    pub cursor: Option<String>,
}

/// What one request has done.
#[derive(Default, Serialize, ToSchema)]
pub struct BulkProgress {
    pub changed: u64,
    pub refused: u64,
    /// The first 100 of those.
    pub refusals: Vec<Refusal>,
    /// Null at the end. Otherwise send the same request again with this cursor.
    #[schema(required)]
    pub cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Refusal {
    pub code: String,
    #[serde(flatten)]
    pub problem: Problem,
}

impl LinkService {
    /// Up to `count` links in that order, from the index.
    pub async fn list(
        &self,
        filter: &Filter,
        sort: SortBy,
        cursor: Option<&str>,
        count: usize,
    ) -> AdminResult<LinkPage> {
        let after = cursor.map(|cursor| Place::parse(sort, cursor.as_bytes())).transpose();
        let after = after.map_err(|_| Problem::bad_cursor())?;
        let page = self.caller.with_redis(async |redis| {
            let index = Index::open_quietly(redis, self.patience).await?;
            let mut pages = OrderedPages::new(index, filter, sort, after);
            let (mut links, mut bytes, mut start) = (Vec::new(), 0, None);
            while links.len() < count
                && bytes < BYTES_IN_A_PAGE
                && start.is_none_or(|start: Instant| start.elapsed() < TIME_FOR_A_PAGE)
                && let Some(page) = pages.next(count - links.len()).await?
            {
                // The wait for the index does not count.
                start.get_or_insert_with(Instant::now);
                bytes += page.iter().map(ListedLink::bytes).sum::<usize>();
                links.extend(page);
            }
            pages.index.finish().await?;
            let cursor = pages.after.map(|place| Position::Index(place).to_string());
            Ok(LinkPage { links, cursor })
        });
        page.await
    }

    /// About `count` links in no order, with the retired codes. `criteria` are for SHORTEN.SCAN.
    pub async fn list_by_scan(
        &self,
        criteria: &[&str],
        cursor: Option<&str>,
        count: usize,
    ) -> AdminResult<LinkPage> {
        let from = cursor.filter(|&cursor| cursor != "0");
        let from = from.map(|cursor| Cursor::parse(cursor).ok_or_else(Problem::bad_cursor));
        let (from, start) = (from.transpose()?, Instant::now());
        let options = [&["WITHINFO"], &*namespace::option(&self.namespace), criteria].concat();
        let page = self.caller.with_redis(async |redis| {
            let pages = PagedScan::of_links_from(redis, &options, from).await?;
            let Some(mut pages) = pages else { return Ok(None) };
            let (mut page, mut bytes) = (LinkPage::default(), 0);
            pages.count = count as u64;
            while let Some(links) = pages.next::<ListedLink>().await? {
                bytes += links.iter().map(ListedLink::bytes).sum::<usize>();
                page.links.extend(links);
                let room = count.saturating_sub(page.links.len());
                // Filling the last places would take many small steps.
                let is_full = room <= count / 4 || bytes >= BYTES_IN_A_PAGE;
                if is_full || start.elapsed() >= TIME_FOR_A_PAGE {
                    page.cursor = pages.pause().await?.map(|rest| rest.to_string());
                    break;
                }
                pages.count = room as u64;
            }
            Ok(Some(page))
        });
        page.await?.ok_or_else(Problem::stale_cursor)
    }

    /// Of the namespace, or of the links with that tag.
    pub async fn totals(&self, tag: Option<&str>) -> AdminResult<Totals> {
        let filter = Filter::of(&self.namespace, tag);
        self.ask_index(async |index| index.totals(&filter).await).await
    }

    pub async fn summary(&self, tag: Option<&str>, days: u64) -> AdminResult<Summary> {
        let filter = Filter::of(&self.namespace, tag);
        self.ask_index(async |index| index.summary(&filter, days, NAMES_IN_A_TOP_LIST).await).await
    }

    pub async fn tags(
        &self,
        cursor: Option<&str>,
        count: usize,
    ) -> AdminResult<(Vec<TagTotals>, Option<String>)> {
        self.ask_index(async |index| index.tags(&self.namespace, cursor, count).await).await
    }

    pub async fn namespaces(&self) -> AdminResult<BTreeSet<String>> {
        self.ask_index(async |index| index.namespaces().await).await
    }

    /// Fails if every link would refuse the change.
    pub async fn check_change(&self, change: &BulkChange) -> AdminResult<()> {
        let filter = Filter::of(&self.namespace, None);
        self.caller.with_redis(async |redis| change.check(redis, &filter).await).await
    }

    /// Changes links with the tag for a few seconds, from `cursor` on.
    pub async fn change_tagged(
        &self,
        tag: &str,
        change: &BulkChange,
        cursor: Option<&str>,
    ) -> AdminResult<BulkProgress> {
        let from = cursor.map(|text| Position::parse(text).ok_or_else(Problem::bad_cursor));
        let (from, filter) = (from.transpose()?, Filter::of(&self.namespace, Some(tag)));
        let progress = self.caller.with_redis(async |redis| {
            let selection = Selection::resume(redis, &filter, change.wanted, from, self.patience);
            let Some(mut selection) = selection.await? else { return Ok(None) };
            let (mut progress, start) = (BulkProgress::default(), Instant::now());
            while let Some(links) = selection.next().await? {
                let on_refusal = |link: &ListedLink, failure| progress.refuse(link, failure);
                progress.changed += change.apply(redis, &links, on_refusal).await?;
                if start.elapsed() > TIME_FOR_CHANGES {
                    progress.cursor = selection.pause().await?.map(|rest| rest.to_string());
                    break;
                }
            }
            Ok(Some(progress))
        });
        progress.await?.ok_or_else(Problem::stale_cursor)
    }

    async fn ask_index<T>(
        &self,
        question: impl AsyncFnOnce(&Index) -> QueryResult<T>,
    ) -> AdminResult<T> {
        let answer = self.caller.with_redis(async |redis| {
            let index = Index::open_quietly(redis, self.patience).await?;
            let answer = question(&index).await?;
            index.finish().await.map(|()| answer)
        });
        answer.await
    }
}

impl BulkProgress {
    fn refuse(&mut self, link: &ListedLink, failure: RedisFailure) {
        self.refused += 1;
        if self.refusals.len() < MOST_REFUSALS {
            self.refusals.push(Refusal { code: link.text("code"), problem: failure.into() });
        }
    }
}
