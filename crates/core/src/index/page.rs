//! Reading the index in order.

use std::collections::BinaryHeap;

use super::Index;
use super::entry::Entry;
use super::group::Group;
use super::order::Places;
use super::place::{Place, SortBy};

/// A page by visits looks at every link that is not ranked yet.
const MOST_UNRANKED: usize = 4096;
/// A page ends early once it has skipped this many links.
const MOST_SKIPPED: usize = 1024;

#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    pub tag: Option<&'a [u8]>,
    pub sort: SortBy,
    pub only_unvisited: bool,
    /// With those that only bots have visited.
    pub only_visited: bool,
}

#[derive(Default)]
pub struct Page {
    pub links: Vec<Place>,
    /// What the next page comes after, or `None` at the end.
    pub next: Option<Place>,
}

impl Index {
    /// Up to `count` links, at least one, that follow `after`. `None` if too many have to be ranked
    /// first.
    pub fn page(&self, selection: Selection, after: Option<&Place>, count: usize) -> Option<Page> {
        let Some(group) = self.groups.get(selection.tag) else { return Some(Page::default()) };
        let is_by_visits = selection.sort == SortBy::Visits;
        let mut page = Page::default();
        if is_by_visits && !selection.only_unvisited && after.is_none_or(|place| place.visits > 0) {
            if self.unranked() > MOST_UNRANKED {
                return None;
            }
            page.links.extend(self.visited(group, selection.tag, after).take(count + 1));
        }

        // By visits, the unvisited links follow in the order of creation.
        let skips_visited = is_by_visits || selection.only_unvisited;
        let is_wanted = |entry: &Entry| match entry.visits() {
            0 => !selection.only_visited || entry.statistics_seen.is_some(),
            _ => !skips_visited,
        };
        let has_none = skips_visited && group.totals.visited == group.totals.links;
        let ids = group.by_created.below(after, Places(SortBy::Created, &self.links));
        let mut skipped = 0;
        for entry in ids.take_while(|_| !has_none).map(|id| &self.links[id]) {
            if page.links.len() > count {
                break;
            } else if is_wanted(entry) {
                page.links.push(entry.place(SortBy::Created));
            } else if skipped == MOST_SKIPPED {
                page.next = Some(entry.place(SortBy::Created));
                break;
            } else {
                skipped += 1;
            }
        }
        if page.links.len() > count {
            page.links.truncate(count);
            page.next = page.links.last().cloned();
        }
        Some(page)
    }

    /// Where a link is in a list, if the list has it.
    pub fn place_of(&self, code: &[u8], selection: Selection) -> Option<Place> {
        let entry = &self.links[self.links.find(code)?];
        let is_selected = entry.is_listed()
            && has_tag(entry, selection.tag)
            && !(selection.only_unvisited && entry.visits() > 0);
        is_selected.then(|| entry.place(selection.sort))
    }

    /// The ranking, with the links that have been visited since put in their places.
    fn visited<'a>(
        &'a self,
        group: &'a Group,
        tag: Option<&[u8]>,
        after: Option<&Place>,
    ) -> impl Iterator<Item = Place> + use<'a> {
        let place = |entry: &Entry| entry.place(SortBy::Visits);
        let risen = self.unranked.iter().filter_map(|&id| self.links.get(id));
        let risen =
            risen.filter(|entry| entry.unranked_visits > 0 && has_tag(entry, tag)).map(place);
        let mut risen = BinaryHeap::from_iter(risen.filter(|it| after.is_none_or(|end| it < end)));

        let ranked = group.by_visits.below(after, Places(SortBy::Visits, &self.links));
        let ranked = ranked.map(|id| &self.links[id]).filter(|entry| entry.unranked_visits == 0);
        let mut ranked = ranked.map(place).peekable();
        std::iter::from_fn(move || {
            if risen.peek() < ranked.peek() {
                return ranked.next();
            }
            let next = risen.pop()?;
            while risen.peek() == Some(&next) {
                risen.pop();
            }
            Some(next)
        })
    }
}

fn has_tag(entry: &Entry, tag: Option<&[u8]>) -> bool {
    tag.is_none_or(|tag| entry.each_tag().any(|own| own == tag))
}
