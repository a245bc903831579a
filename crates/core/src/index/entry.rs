//! What the index holds of one link.

use std::borrow::Borrow;
use std::rc::Rc;

use super::Generation;
use super::place::{Place, SmallCode, SortBy};
use crate::arguments::MAX_NUMBER;

#[derive(Default)]
pub struct Entry {
    pub code: SmallCode,
    pub created_us: u64,
    /// A link's visits are in two keys, which a scan finds at different times.
    pub own_visits: u64,
    pub counted_visits: u64,
    pub tags: Option<SharedTags>,
    /// 0 while only the link's statistics are known.
    pub bytes: u32,
    /// The latest visits, which have not moved it in the ranking yet.
    pub unranked_visits: u16,
    pub link_seen: Option<Generation>,
    pub statistics_seen: Option<Generation>,
}

const _: () = assert!(size_of::<Entry>() <= 56);

/// A link's tags as they are stored, held once for all links that have the same.
#[derive(Clone, Eq, Ord, PartialEq, PartialOrd)]
pub struct SharedTags(pub Rc<Box<[u8]>>);

impl Borrow<[u8]> for SharedTags {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl Entry {
    /// No more than a reply can show, because clients make cursors of what they are shown.
    #[inline]
    pub fn total_of(own_visits: u64, counted_visits: u64) -> u64 {
        own_visits.saturating_add(counted_visits).min(MAX_NUMBER)
    }

    #[inline]
    pub fn is_listed(&self) -> bool {
        self.bytes > 0
    }

    #[inline]
    pub fn visits(&self) -> u64 {
        Self::total_of(self.own_visits, self.counted_visits)
    }

    #[inline]
    pub fn ranked_visits(&self) -> u64 {
        self.visits() - u64::from(self.unranked_visits)
    }

    #[inline]
    pub fn tags(&self) -> &[u8] {
        self.tags.as_ref().map_or(b"", Borrow::borrow)
    }

    #[inline]
    pub fn each_tag(&self) -> impl Iterator<Item = &[u8]> {
        self.tags().split(|&byte| byte == b'\n').filter(|tag| !tag.is_empty())
    }

    /// Where it belongs.
    pub fn place(&self, sort: SortBy) -> Place {
        self.place_with(sort, self.visits())
    }

    /// Where it stands for now.
    pub fn ranked_place(&self, sort: SortBy) -> Place {
        self.place_with(sort, self.ranked_visits())
    }

    fn place_with(&self, sort: SortBy, visits: u64) -> Place {
        Place::of_small(sort, visits, self.created_us, self.code.clone())
    }
}
