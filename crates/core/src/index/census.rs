//! The links and bytes of every namespace of one database, with the retired codes.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::count::{Bounds, Count};
use crate::link::Measure;

/// How far the scans have come.
#[derive(Clone, Copy, Default)]
pub struct ScanState {
    /// Of the latest one to start.
    pub number: u64,
    /// Whether one has read every key, so that a namespace which is not known is empty.
    pub is_counted: bool,
}

impl ScanState {
    fn bounds_of_unknown(self) -> Bounds {
        if self.is_counted { Bounds::default() } else { Bounds::UNKNOWN }
    }
}

pub struct Tally {
    pub namespace: Box<[u8]>,
    pub links: Count,
    pub bytes: Count,
    /// The scan that the counts are being checked by.
    scan: u64,
}

impl Tally {
    fn during(&mut self, scan: ScanState) -> &mut Self {
        if std::mem::replace(&mut self.scan, scan.number) != scan.number {
            self.links = Count::new(self.links.bounds);
            self.bytes = Count::new(self.bytes.bounds);
        }
        self
    }
}

pub struct Census {
    /// By a secret hash of the name, so that a cursor gives no tenant's name away.
    tallies: BTreeMap<u64, Tally>,
    hasher: FixedState,
}

impl Census {
    pub fn new(secret: u64) -> Self {
        Self { tallies: BTreeMap::new(), hasher: FixedState::with_seed(secret) }
    }

    #[inline]
    pub fn get(&self, namespace: &[u8]) -> Option<&Tally> {
        self.tallies.get(&self.hasher.hash_one(namespace))
    }

    /// Of the namespace in all of these databases together.
    #[inline]
    pub fn bounds<'a>(
        databases: impl IntoIterator<Item = &'a Self>,
        namespace: &[u8],
        measure: Measure,
        scan: ScanState,
    ) -> Bounds {
        let tallies = databases.into_iter().filter_map(|census| census.get(namespace));
        let counts = tallies.map(|it| if measure == Measure::Links { it.links } else { it.bytes });
        counts.map(|count| count.bounds).fold(scan.bounds_of_unknown(), Bounds::plus)
    }

    /// A command has changed a link's size. One that does not exist has none.
    #[inline]
    pub fn replace(
        &mut self,
        namespace: &[u8],
        old: Option<u64>,
        new: Option<u64>,
        scan: ScanState,
    ) {
        let tally = self.tally(namespace, scan);
        tally.links.replace(old.is_some().into(), new.is_some().into());
        tally.bytes.replace(old.unwrap_or(0), new.unwrap_or(0));
    }

    /// The scan has found a link.
    #[inline]
    pub fn add_found(&mut self, namespace: &[u8], bytes: u64, scan: ScanState) {
        let tally = self.tally(namespace, scan);
        tally.links.found += 1;
        tally.bytes.found += bytes;
    }

    /// After a whole scan, corrects the first tally from `cursor` on. Returns where to go on.
    pub fn correct_one(&mut self, cursor: u64, scan: ScanState) -> Option<u64> {
        let (&hash, tally) = self.tallies.range_mut(cursor..).next()?;
        let tally = tally.during(scan);
        tally.links.end_scan();
        tally.bytes.end_scan();
        if tally.links.bounds.high == 0 {
            self.tallies.remove(&hash);
        }
        hash.checked_add(1)
    }

    /// Each with the cursor that starts at it.
    pub fn starting_at(&self, cursor: u64) -> impl Iterator<Item = (u64, &Tally)> {
        self.tallies.range(cursor..).map(|(&hash, tally)| (hash, tally))
    }

    /// Returns whether there was one.
    pub fn free_tally(&mut self) -> bool {
        self.tallies.pop_last().is_some()
    }

    #[inline]
    fn tally(&mut self, namespace: &[u8], scan: ScanState) -> &mut Tally {
        let new = || {
            let count = Count::new(scan.bounds_of_unknown());
            Tally { namespace: namespace.into(), links: count, bytes: count, scan: scan.number }
        };
        self.tallies.entry(self.hasher.hash_one(namespace)).or_insert_with(new).during(scan)
    }
}
