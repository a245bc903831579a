//! The links that a filter selects: from the index where it can answer, and else from a scan.

use std::fmt;
use std::time::Duration;

use indicatif::ProgressBar;
use shorten_core::index::{Place, SortBy};

use super::cursor::Cursor;
use super::filter::Filter;
use super::index::{self, Index};
use super::listed::ListedLink;
use super::ordered::OrderedPages;
use super::pages::PagedScan;
use crate::connection::{QueryResult, Redis};

const LINKS_IN_A_PAGE: usize = 1000;

/// Which links are wanted besides the filter, and in what order.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    /// In that order if [`Selection::is_ordered`].
    Live(SortBy),
    /// Only a scan finds those.
    AlsoRetired,
}

pub struct Selection {
    source: Source,
    wanted: Wanted,
    only_unvisited: bool,
}

enum Source {
    /// With the page that showed that the index can answer.
    Index(OrderedPages, Option<Vec<ListedLink>>),
    Scan(PagedScan),
}

/// Where a later request can go on.
pub enum Position {
    Index(Place),
    Scan(Cursor),
}

impl Selection {
    pub async fn open(redis: &Redis, filter: &Filter, wanted: Wanted) -> QueryResult<Self> {
        let source = match Source::of_index(Index::open(redis), filter, wanted, None).await? {
            Some(source) => source,
            None => Source::Scan(PagedScan::of_links(redis, &filter.scan_options()).await?),
        };
        Ok(Self { source, wanted, only_unvisited: filter.unvisited })
    }

    /// The same for a server. `None` if `from` is out of date.
    pub async fn resume(
        redis: &Redis,
        filter: &Filter,
        wanted: Wanted,
        from: Option<Position>,
        patience: Duration,
    ) -> QueryResult<Option<Self>> {
        let scan = async |cursor| {
            let pages = PagedScan::of_links_from(redis, &filter.scan_options(), cursor).await;
            pages.map(|pages| pages.map(Source::Scan))
        };
        let index =
            |after| Source::of_index(Index::open_quietly(redis, patience), filter, wanted, after);
        let source = match from {
            Some(Position::Scan(cursor)) => scan(Some(cursor)).await?,
            Some(Position::Index(place)) => index(Some(place)).await?,
            None => match index(None).await? {
                None => scan(None).await?,
                source => source,
            },
        };
        Ok(source.map(|source| Self { source, wanted, only_unvisited: filter.unvisited }))
    }

    /// Otherwise a link can also come twice.
    pub fn is_ordered(&self) -> bool {
        matches!(self.source, Source::Index(..))
    }

    pub fn progress(&self) -> &ProgressBar {
        match &self.source {
            Source::Index(pages, _) => &pages.index.progress,
            Source::Scan(pages) => &pages.progress,
        }
    }

    /// `None` after the last page, unless slots have moved meanwhile, which is an error.
    pub async fn next(&mut self) -> QueryResult<Option<Vec<ListedLink>>> {
        let page = match &mut self.source {
            Source::Index(_, first @ Some(_)) => first.take(),
            Source::Index(pages, None) => match pages.next(LINKS_IN_A_PAGE).await? {
                None => pages.index.finish().await.map(|()| None)?,
                page => page,
            },
            Source::Scan(pages) => pages.next().await?,
        };
        Ok(page.map(|links| links.into_iter().filter(|link| self.is_wanted(link)).collect()))
    }

    fn is_wanted(&self, link: &ListedLink) -> bool {
        // The visits of a retired code are not known, and nor are those of a damaged link.
        let is_unvisited =
            || link.visits() == 0 && !link.is_retired() && link.text("error").is_empty();
        (self.wanted == Wanted::AlsoRetired || !link.is_retired())
            && (!self.only_unvisited || is_unvisited())
    }

    /// For a caller who stops early, and has relied on the order. `None` after the last page.
    pub async fn pause(&self) -> QueryResult<Option<Position>> {
        Ok(match &self.source {
            Source::Index(pages, _) => {
                pages.index.finish().await?;
                pages.after.clone().map(Position::Index)
            }
            Source::Scan(pages) => pages.pause().await?.map(Position::Scan),
        })
    }
}

impl Source {
    /// `None` if the index cannot answer.
    async fn of_index(
        index: impl Future<Output = QueryResult<Index>>,
        filter: &Filter,
        wanted: Wanted,
        after: Option<Place>,
    ) -> QueryResult<Option<Self>> {
        let (Wanted::Live(sort), true) = (wanted, filter.is_indexed()) else { return Ok(None) };
        let mut pages = OrderedPages::new(index.await?, filter, sort, after);
        match pages.next(LINKS_IN_A_PAGE).await {
            Err(failure) if index::is_unavailable(&failure) => Ok(None),
            first => Ok(Some(Self::Index(pages, first?))),
        }
    }
}

impl Position {
    /// For a selection in the order of creation.
    pub fn parse(text: &str) -> Option<Self> {
        let place = Place::parse(SortBy::Created, text.as_bytes());
        place.ok().map(Self::Index).or_else(|| Cursor::parse(text).map(Self::Scan))
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Index(place) => String::from_utf8_lossy(&place.to_cursor()).fmt(formatter),
            Self::Scan(cursor) => cursor.fmt(formatter),
        }
    }
}
