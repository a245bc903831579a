//! What the index knows of many links together, added up over all primaries.

use std::collections::{BTreeMap, BTreeSet};

use redis::{FromRedisValue, ParsingError, Value, cmd};
use serde::Serialize;
use utoipa::ToSchema;

use super::filter::Filter;
use super::index::{Index, Paged};
use super::link::ReplyFields;
use super::namespace;
use super::stats::{Stats, StatsSum};
use crate::connection::QueryResult;

const NAMESPACES_IN_A_PAGE: u64 = 1000;

/// Retired codes are left out.
#[derive(Clone, Copy, Default, Serialize, ToSchema)]
pub struct Totals {
    pub links: u64,
    /// The links that have a visit.
    pub visited: u64,
    pub visits: u64,
    /// The size of their records.
    pub bytes: u64,
}

#[derive(Serialize, ToSchema)]
pub struct TagTotals {
    pub tag: String,
    #[serde(flatten)]
    pub totals: Totals,
}

/// Someone who visited two links counts as two visitors.
#[derive(Serialize, ToSchema)]
pub struct Summary {
    pub links: u64,
    /// The links that have a visit.
    pub visited: u64,
    #[serde(flatten)]
    pub stats: Stats,
}

impl Totals {
    fn add(self, other: Self) -> Self {
        Self {
            links: self.links + other.links,
            visited: self.visited + other.visited,
            visits: self.visits.saturating_add(other.visits),
            bytes: self.bytes + other.bytes,
        }
    }
}

/// SHORTEN.TOTALS gives the same map without a tag.
impl FromRedisValue for TagTotals {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        let mut fields = ReplyFields::from_redis_value(value)?;
        let totals = Totals {
            links: fields.take("links")?,
            visited: fields.take("visited")?,
            visits: fields.take("visits")?,
            bytes: fields.take("bytes")?,
        };
        Ok(Self { tag: fields.take::<Option<_>>("tag")?.unwrap_or_default(), totals })
    }
}

impl Index {
    /// The filter may have a namespace and a tag.
    pub async fn totals(&self, filter: &Filter) -> QueryResult<Totals> {
        let request = cmd("SHORTEN.TOTALS").arg(filter.index_options()).take();
        let parts: Vec<TagTotals> = self.ask_all(&request).await?;
        Ok(parts.into_iter().map(|part| part.totals).fold(Totals::default(), Totals::add))
    }

    /// With the `top` largest entries of each list.
    pub async fn summary(&self, filter: &Filter, days: u64, top: usize) -> QueryResult<Summary> {
        let Totals { links, visited, .. } = self.totals(filter).await?;
        let request =
            cmd("SHORTEN.SUMSTATS").arg(filter.index_options()).arg("DAYS").arg(days).take();
        let mut sum = StatsSum::default();
        self.read_all(&request, |stats| sum.add(stats)).await?;
        Ok(Summary { links, visited, stats: sum.finish(top) })
    }

    /// Up to `count` of the tags that follow `after`, and the cursor of the next page.
    pub async fn tags(
        &self,
        namespace: &str,
        after: Option<&str>,
        count: usize,
    ) -> QueryResult<(Vec<TagTotals>, Option<String>)> {
        let mut request = cmd("SHORTEN.TAGS");
        request.arg(namespace::option(namespace)).arg(after.map(|tag| ("AFTER", tag)));
        let pages: Vec<Paged<Vec<TagTotals>>> =
            self.ask_all(request.arg("COUNT").arg(count)).await?;
        // Past the tag at which one node has stopped, its share is not known.
        let end = pages.iter().filter_map(|(cursor, _)| cursor.clone()).min();
        let mut sums = BTreeMap::<String, Totals>::new();
        for TagTotals { tag, totals } in pages.into_iter().flat_map(|(_, page)| page) {
            if end.as_deref().is_none_or(|end| tag.as_bytes() <= end) {
                sums.entry(tag).and_modify(|sum| *sum = sum.add(totals)).or_insert(totals);
            }
        }
        let has_more = end.is_some() || sums.len() > count;
        let tags = sums.into_iter().take(count).map(|(tag, totals)| TagTotals { tag, totals });
        let tags = Vec::from_iter(tags);
        let cursor = tags.last().filter(|_| has_more).map(|last| last.tag.clone());
        Ok((tags, cursor))
    }

    /// Those that have links, and that the user may read.
    pub async fn namespaces(&self) -> QueryResult<BTreeSet<String>> {
        let request = cmd("SHORTEN.NAMESPACES").arg("COUNT").arg(NAMESPACES_IN_A_PAGE).take();
        let mut names = BTreeSet::new();
        self.read_all(&request, |page: Vec<String>| names.extend(page)).await?;
        Ok(names)
    }
}
