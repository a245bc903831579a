//! The orders and totals of all links, and of those with each tag.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::rc::Rc;

use super::entry::{Entry, SharedTags};
use super::order::{BYTES_PER_SLOT, Order, Places};
use super::place::SortBy;
use super::table::{Id, Table};
use crate::link::Tags;

/// Besides their text.
const BYTES_PER_TAG: usize = 300;
const BYTES_PER_TAG_LIST: usize = 56;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub links: u64,
    pub visited: u64,
    pub visits: u128,
    pub bytes: u64,
}

impl Totals {
    #[inline]
    pub(super) fn of(entry: &Entry) -> Self {
        let visits = entry.visits();
        Self {
            links: 1,
            visited: (visits > 0).into(),
            visits: visits.into(),
            bytes: entry.bytes.into(),
        }
    }

    #[inline]
    fn replace(&mut self, old: Self, new: Self) {
        self.links = self.links - old.links + new.links;
        self.visited = self.visited - old.visited + new.visited;
        self.visits = self.visits - old.visits + new.visits;
        self.bytes = self.bytes - old.bytes + new.bytes;
    }
}

/// When a link whose visits have changed is moved to its new place.
#[derive(Clone, Copy, PartialEq)]
pub enum Ranking {
    Now,
    Later,
}

#[derive(Default)]
pub struct Group {
    pub totals: Totals,
    pub by_created: Order,
    /// Only the visited links.
    pub by_visits: Order,
}

#[derive(Default)]
pub struct Groups {
    all: Group,
    by_tag: BTreeMap<Box<[u8]>, Group>,
    tag_lists: BTreeSet<SharedTags>,
    bytes: usize,
}

impl Groups {
    pub fn get(&self, tag: Option<&[u8]>) -> Option<&Group> {
        tag.map_or(Some(&self.all), |tag| self.by_tag.get(tag))
    }

    pub fn tags_after<'a>(
        &'a self,
        tag: &[u8],
    ) -> impl Iterator<Item = (&'a [u8], Totals)> + use<'a> {
        let groups = self.by_tag.range::<[u8], _>((Excluded(tag), Unbounded));
        groups.map(|(tag, group)| (&**tag, group.totals))
    }

    /// The tags to put in an entry. Give them back to [`Self::release`].
    pub fn share(&mut self, stored: &[u8]) -> Option<SharedTags> {
        if stored.is_empty() {
            return None;
        }
        self.tag_lists.get(stored).cloned().or_else(|| {
            // A raw write can have stored anything.
            let Tags(valid) = Tags::parse(stored.split(|&byte| byte == b'\n')).ok()?;
            if !self.tag_lists.contains(&*valid) {
                self.bytes += BYTES_PER_TAG_LIST + valid.len();
                self.tag_lists.insert(SharedTags(Rc::new(valid.as_slice().into())));
            }
            self.tag_lists.get(&*valid).cloned()
        })
    }

    pub fn release(&mut self, tags: Option<SharedTags>) {
        if let Some(tags) = tags.filter(|tags| Rc::strong_count(&tags.0) == 2) {
            self.bytes -= BYTES_PER_TAG_LIST + tags.0.len();
            self.tag_lists.remove(&tags);
        }
    }

    pub fn add(&mut self, id: Id, links: &Table) {
        let entry = &links[id];
        for tag in entry.each_tag() {
            if !self.by_tag.contains_key(tag) {
                self.bytes += BYTES_PER_TAG + tag.len();
                self.by_tag.insert(tag.into(), Group::default());
            }
        }
        self.bytes += BYTES_PER_SLOT
            * self.for_each_of(entry, |group| {
                group.totals.replace(Totals::default(), Totals::of(entry));
                group.by_created.insert(id, Places(SortBy::Created, links));
            });
        self.rank(id, links);
    }

    pub fn remove(&mut self, id: Id, links: &Table) {
        let entry = &links[id];
        self.unrank(id, links);
        self.bytes -= BYTES_PER_SLOT
            * self.for_each_of(entry, |group| {
                group.totals.replace(Totals::of(entry), Totals::default());
                group.by_created.remove(id, Places(SortBy::Created, links));
            });
        for tag in entry.each_tag() {
            if self.by_tag[tag].totals.links == 0 {
                self.bytes -= BYTES_PER_TAG + tag.len();
                self.by_tag.remove(tag);
            }
        }
    }

    pub fn rank(&mut self, id: Id, links: &Table) {
        if links[id].ranked_visits() > 0 {
            let insert =
                |group: &mut Group| group.by_visits.insert(id, Places(SortBy::Visits, links));
            self.bytes += BYTES_PER_SLOT * self.for_each_of(&links[id], insert);
        }
    }

    pub fn unrank(&mut self, id: Id, links: &Table) {
        if links[id].ranked_visits() > 0 {
            let remove =
                |group: &mut Group| group.by_visits.remove(id, Places(SortBy::Visits, links));
            self.bytes -= BYTES_PER_SLOT * self.for_each_of(&links[id], remove);
        }
    }

    pub fn renumber(&mut self, old: Id, new: Id, links: &Table) {
        self.for_each_of(&links[old], |group| {
            group.by_created.renumber(old, new, Places(SortBy::Created, links));
            if links[old].ranked_visits() > 0 {
                group.by_visits.renumber(old, new, Places(SortBy::Visits, links));
            }
        });
    }

    /// `before` is what the link added to them until now.
    #[inline]
    pub fn correct_totals(&mut self, entry: &Entry, before: Totals) {
        let after = Totals::of(entry);
        if after != before {
            self.for_each_of(entry, |group| group.totals.replace(before, after));
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn free_a_part(&mut self) -> bool {
        if self.all.by_created.free_chunk() || self.all.by_visits.free_chunk() {
            return true;
        }
        match self.by_tag.pop_last() {
            Some((_, next)) => self.all = next,
            None => return self.tag_lists.pop_last().is_some(),
        }
        true
    }

    /// Returns how many groups the link is in.
    #[inline]
    fn for_each_of(&mut self, entry: &Entry, mut visit: impl FnMut(&mut Group)) -> usize {
        visit(&mut self.all);
        let mut count = 1;
        for tag in entry.each_tag() {
            visit(self.by_tag.get_mut(tag).expect("a listed link's tags have groups"));
            count += 1;
        }
        count
    }
}
