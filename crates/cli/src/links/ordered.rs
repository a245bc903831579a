//! The links of all primaries in one order, a page at a time.

use std::cmp::Reverse;

use redis::{Cmd, cmd};
use shorten_core::index::{Place, SortBy};

use super::filter::Filter;
use super::index::{Index, Paged};
use super::listed::ListedLink;
use crate::connection::{QueryResult, RedisFailure};

pub struct OrderedPages {
    pub index: Index,
    /// Where the next page starts. `None` before the first, and after the last.
    pub after: Option<Place>,
    is_finished: bool,
    request: Cmd,
    namespace: String,
    sort: SortBy,
}

impl OrderedPages {
    pub fn new(index: Index, filter: &Filter, sort: SortBy, after: Option<Place>) -> Self {
        let request =
            cmd("SHORTEN.LIST").arg(filter.index_options()).arg("BY").arg(sort.name()).take();
        let namespace = filter.namespace().into();
        Self { index, after, is_finished: false, request, namespace, sort }
    }

    /// Up to `count` links, or `None` after the last page. A page can be empty although more follow.
    pub async fn next(&mut self, count: usize) -> QueryResult<Option<Vec<ListedLink>>> {
        if self.is_finished {
            return Ok(None);
        }
        let mut request = self.request.clone();
        request.arg(self.after.as_ref().map(|place| ("AFTER", place.to_cursor())));
        let pages: Vec<Paged<Vec<ListedLink>>> =
            self.index.ask_all(request.arg("COUNT").arg(count)).await?;

        // Past the place where one node has stopped, the others' links must wait for its own.
        let mut end = None;
        for cursor in pages.iter().filter_map(|(cursor, _)| cursor.as_ref()) {
            let place = Place::parse(self.sort, cursor);
            end = end.max(Some(place.map_err(|error| RedisFailure::Unreadable(error.message))?));
        }
        let links = pages.into_iter().flat_map(|(_, links)| links);
        let placed = links.map(|link| (Reverse(link.place(self.sort)), link));
        let mut placed = Vec::from_iter(placed.filter(|(it, _)| Some(&it.0) >= end.as_ref()));
        placed.sort_by(|one, other| one.0.cmp(&other.0));
        if placed.len() > count {
            placed.truncate(count);
            end = placed.last().map(|(place, _)| place.0.clone());
        }
        self.is_finished = end.is_none();
        self.after = end;
        Ok(Some(placed.into_iter().map(|(_, link)| link.in_namespace(&self.namespace)).collect()))
    }
}
