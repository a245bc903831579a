//! The census and the indexes of one database.

use std::collections::{BTreeMap, VecDeque};

use shorten_core::index::{Census, Generation, Index, RecentVisits, ScanState};

use crate::redis;

pub type Namespace = Box<[u8]>;

pub struct Database {
    pub census: Census,
    pub indexes: BTreeMap<Namespace, KeptIndex>,
    /// The namespaces whose index has links to rank.
    pub unranked: VecDeque<Namespace>,
    /// What each link took, in the indexes that were dropped for lack of memory.
    pub bytes_per_link: BTreeMap<Namespace, usize>,
}

pub struct KeptIndex {
    pub index: Index,
    /// The number of the survey that makes it complete.
    pub needs: u64,
    recent: RecentVisits,
}

impl Default for Database {
    fn default() -> Self {
        Self {
            census: Census::new(secret()),
            indexes: BTreeMap::new(),
            unranked: VecDeque::new(),
            bytes_per_link: BTreeMap::new(),
        }
    }
}

impl Database {
    pub fn add_index(&mut self, namespace: &[u8], needs: u64) {
        let index = Index::new(Generation::MIN, secret());
        self.indexes
            .insert(namespace.into(), KeptIndex { index, needs, recent: RecentVisits::default() });
    }

    #[inline]
    pub fn count_visits(&mut self, namespace: &[u8], scan: ScanState, code: &[u8], visits: u64) {
        if self.indexes.get_mut(namespace).is_some_and(|kept| kept.recent.add(code, visits)) {
            self.update_index(namespace, scan, |_| {});
        }
    }

    /// Does nothing if the namespace has none.
    #[inline]
    pub fn update_index<T>(
        &mut self,
        namespace: &[u8],
        scan: ScanState,
        update: impl FnOnce(&mut Index) -> T,
    ) -> Option<T> {
        let KeptIndex { index, recent, .. } = self.indexes.get_mut(namespace)?;
        index.generation = Generation::MIN.saturating_add((scan.number % 255) as u8);
        let was_ranked = index.unranked() == 0;
        recent.count_in(index);
        let outcome = update(index);
        if was_ranked && index.unranked() > 0 {
            self.unranked.push_back(namespace.into());
        }
        Some(outcome)
    }
}

fn secret() -> u64 {
    u64::from_le_bytes(redis::random_bytes())
}
