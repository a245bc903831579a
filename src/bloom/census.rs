//! About how many links there are. It decides sizes and timing, never an answer.

use std::collections::BTreeMap;

use crate::redis::KeyEvent;

/// It counts each database apart, because FLUSHDB does not say how many links it removes.
#[derive(Default)]
pub struct Census {
    by_database: BTreeMap<u32, u64>,
    total: u64,
}

impl Census {
    pub fn total(&self) -> u64 {
        self.total
    }

    #[inline]
    pub fn count(&mut self, database: u32, event: KeyEvent) {
        let links = self.by_database.entry(database).or_default();
        self.total -= *links;
        *links = if event == KeyEvent::Arrived { *links + 1 } else { links.saturating_sub(1) };
        self.total += *links;
    }

    /// Returns how many links the database had.
    pub fn flush(&mut self, database: u32) -> u64 {
        let links = self.by_database.remove(&database).unwrap_or(0);
        self.total -= links;
        links
    }

    pub fn swap(&mut self, first: u32, second: u32) {
        let moved = [(first, second), (second, first)]
            .map(|(from, to)| self.by_database.remove(&from).map(|links| (to, links)));
        self.by_database.extend(moved.into_iter().flatten());
    }
}
