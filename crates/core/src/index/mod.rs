//! The links of one namespace in order, their totals, and a census of all namespaces.
//!
//! Only visited links are ranked by visits, and that is done in the background, so a visit only
//! marks its entry. No operation touches more than a few hundred links, so none stalls the server.

mod census;
mod count;
mod entry;
mod group;
mod order;
mod page;
mod paged;
mod place;
mod recent;
mod table;
#[cfg(test)]
mod tests;

use std::num::NonZeroU8;

pub use census::{Census, ScanState};
pub use count::Bounds;
use entry::Entry;
pub use group::Totals;
use group::{Groups, Ranking};
pub use page::{Page, Selection};
use paged::Paged;
pub use place::{Place, SortBy};
pub use recent::RecentVisits;
use table::{Id, Table};

/// What a link with one tag usually takes.
pub const USUAL_BYTES_PER_LINK: usize = 100;
const LINKS_IN_A_SWEEP_STEP: usize = 8;

/// Which scan a key was last known to exist in.
pub type Generation = NonZeroU8;

/// What a link's own key holds.
#[derive(Clone, Copy)]
pub struct LinkFacts<'a> {
    /// 0 if it is not known.
    pub created_us: u64,
    pub own_visits: u64,
    /// Never 0.
    pub bytes: u32,
    /// As they are stored, or empty.
    pub tags: &'a [u8],
}

pub struct Index {
    links: Table,
    groups: Groups,
    /// Links with visits that their place in the ranking does not show yet. It may name others too.
    unranked: Paged<Id>,
    /// Whatever is learnt now is marked with this.
    pub generation: Generation,
}

impl Index {
    pub fn new(generation: Generation, secret: u64) -> Self {
        let (groups, unranked) = Default::default();
        Self { links: Table::new(secret), groups, unranked, generation }
    }

    /// Takes note of a link's key. `None` stands for a link that is gone or retired.
    pub fn set_link(&mut self, code: &[u8], facts: Option<LinkFacts>) {
        let Some(facts) = facts else {
            return self.links.find(code).into_iter().for_each(|id| self.remove(id));
        };
        let id = self.links.find_or_add(code);
        let entry = &mut self.links[id];
        entry.link_seen = Some(self.generation);
        let counted = entry.counted_visits;
        if entry.is_listed() && entry.created_us == facts.created_us && entry.tags() == facts.tags {
            return self.set_counts(id, facts.own_visits, counted, facts.bytes, Ranking::Later);
        }
        self.unlist(id);
        let entry = &mut self.links[id];
        entry.created_us = facts.created_us;
        entry.own_visits = facts.own_visits;
        entry.bytes = facts.bytes;
        entry.tags = self.groups.share(facts.tags);
        self.groups.add(id, &self.links);
    }

    /// The same for a link that has just been made. What an earlier one left is not its own.
    pub fn add_new_link(&mut self, code: &[u8], facts: Option<LinkFacts>) {
        self.set_link(code, None);
        self.set_link(code, facts);
    }

    /// Takes note of the visits in a link's statistics, which a scan may find before the link.
    pub fn set_counted_visits(&mut self, code: &[u8], visits: u64) {
        self.update_statistics(code, |_| visits, Ranking::Now);
    }

    /// The same for what a list has read, which is 0 also where there are no statistics.
    pub fn correct_counted_visits(&mut self, code: &[u8], visits: u64) {
        if self.links.find(code).is_some_and(|id| self.links[id].counted_visits != visits) {
            self.set_counted_visits(code, visits);
        }
    }

    /// The link's statistics have been written, and have gained `visits`.
    #[inline]
    pub fn count_visits(&mut self, code: &[u8], visits: u64) {
        self.update_statistics(code, |counted| counted.saturating_add(visits), Ranking::Later);
    }

    /// At least as many as there are links to rank.
    #[inline]
    pub fn unranked(&self) -> usize {
        self.unranked.len()
    }

    /// Moves one visited link to its place. Returns false if there was none left.
    pub fn rank_one(&mut self) -> bool {
        let Some(id) = self.unranked.pop() else { return false };
        if let Some(entry) = self.links.get(id).filter(|entry| entry.unranked_visits > 0) {
            self.set_counts(id, entry.own_visits, entry.counted_visits, entry.bytes, Ranking::Now);
        }
        true
    }

    /// After a whole scan, forgets some of the keys that it did not find. `left` starts at
    /// `usize::MAX`, and is 0 at the end.
    pub fn sweep(&mut self, left: &mut usize) {
        // A removal fills its gap from the end, so going backwards misses nothing.
        let end = self.links.len().min(*left);
        *left = end.saturating_sub(LINKS_IN_A_SWEEP_STEP);
        for id in (*left as Id..end as Id).rev() {
            let entry = &mut self.links[id];
            if entry.link_seen != Some(self.generation) {
                self.remove(id);
            } else if entry.statistics_seen.take_if(|seen| *seen != self.generation).is_some() {
                let (own, bytes) = (entry.own_visits, entry.bytes);
                self.set_counts(id, own, 0, bytes, Ranking::Now);
            }
        }
    }

    /// Of all links, or of those with a tag.
    pub fn totals(&self, tag: Option<&[u8]>) -> Totals {
        self.groups.get(tag).map(|group| group.totals).unwrap_or_default()
    }

    /// In the order of their bytes.
    pub fn tags_after(&self, tag: &[u8]) -> impl Iterator<Item = (&[u8], Totals)> {
        self.groups.tags_after(tag)
    }

    /// An estimate of the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.links.bytes() + self.groups.bytes() + self.unranked.len() * size_of::<Id>()
    }

    pub fn bytes_per_link(&self) -> Option<usize> {
        self.bytes().checked_div(self.links.len())
    }

    /// Returns false once the rest is small enough to drop. Nothing else may be called afterwards.
    pub fn free_a_part(&mut self) -> bool {
        self.links.free_a_part() || self.groups.free_a_part() || self.unranked.free_page()
    }

    #[inline]
    fn update_statistics(&mut self, code: &[u8], visits: impl Fn(u64) -> u64, when: Ranking) {
        let id = self.links.find_or_add(code);
        let entry = &mut self.links[id];
        entry.statistics_seen = Some(self.generation);
        let counted = visits(entry.counted_visits);
        if !entry.is_listed() {
            entry.counted_visits = counted;
        } else if counted != entry.counted_visits {
            let (own, bytes) = (entry.own_visits, entry.bytes);
            self.set_counts(id, own, counted, bytes, when);
        }
    }

    /// For a listed link.
    #[inline]
    fn set_counts(&mut self, id: Id, own: u64, counted: u64, bytes: u32, when: Ranking) {
        let entry = &self.links[id];
        let before = Totals::of(entry);
        let was_unranked = entry.unranked_visits > 0;
        let rise = Entry::total_of(own, counted).checked_sub(entry.ranked_visits());
        let deferred = rise
            .and_then(|rise| u16::try_from(rise).ok())
            .filter(|&rise| rise == 0 || when == Ranking::Later);
        if deferred.is_none() {
            self.groups.unrank(id, &self.links);
        }
        let entry = &mut self.links[id];
        entry.own_visits = own;
        entry.counted_visits = counted;
        entry.bytes = bytes;
        entry.unranked_visits = deferred.unwrap_or(0);
        self.groups.correct_totals(entry, before);
        match deferred {
            None => self.groups.rank(id, &self.links),
            Some(1..) if !was_unranked => self.unranked.push(id),
            Some(_) => {}
        }
    }

    fn unlist(&mut self, id: Id) {
        if self.links[id].is_listed() {
            self.groups.remove(id, &self.links);
            let entry = &mut self.links[id];
            entry.bytes = 0;
            entry.unranked_visits = 0;
            self.groups.release(entry.tags.take());
        }
    }

    /// The last link takes its id, so that memory follows the number of links.
    fn remove(&mut self, id: Id) {
        self.unlist(id);
        let last = (self.links.len() - 1) as Id;
        if self.links[last].is_listed() {
            self.groups.renumber(last, id, &self.links);
        }
        if self.links[last].unranked_visits > 0 {
            self.unranked.push(id);
        }
        self.links.swap_remove(id);
    }
}
