//! Visits that an index is yet to be told of.
//!
//! Finding one link's entry waits for memory four times. For many at once, those waits overlap.

use super::Index;
use super::place::SmallCode;

const BATCH: usize = 32;

#[derive(Default)]
pub struct RecentVisits(Vec<(SmallCode, u64)>);

impl RecentVisits {
    /// As for [`Index::count_visits`]. Returns whether it is time to [`Self::count_in`].
    #[inline]
    pub fn add(&mut self, code: &[u8], visits: u64) -> bool {
        self.0.push((code.into(), visits));
        self.0.len() >= BATCH
    }

    /// Call this before any other use of the index.
    #[inline]
    pub fn count_in(&mut self, index: &mut Index) {
        if self.0.len() == BATCH {
            index.links.warm::<BATCH>(self.0.iter().map(|(code, _)| &**code));
        }
        self.0.drain(..).for_each(|(code, visits)| index.count_visits(&code, visits));
    }
}
