//! Building a Bloom filter, in steps of a few microseconds.

use std::ops::ControlFlow::{self, Break, Continue};

use shorten_core::bloom::{BloomFilter, Digest, DigestCursor, capacity_for};

use super::active::ActiveFilter;
use super::key_list::KeyList;
use crate::host::full_scan::FullScan;
use crate::host::{server, settings};
use crate::redis::{self, Context, Counter};

pub static SCANS: Counter = Counter::new();

const DIGESTS_IN_A_STEP: usize = 256;

pub enum Build {
    /// A scan completes the key list. Sizing by all keys instead could take a lot of the host's
    /// memory for a few links.
    Scanning(FullScan),
    Allocating(BloomFilter),
    Filling(BloomFilter, DigestCursor),
    /// For a key list that has only counted, because memory is short.
    FillingByScan(BloomFilter, FullScan),
}

impl Build {
    pub fn by_scan() -> Self {
        Self::Scanning(new_scan())
    }

    /// From a complete key list.
    pub fn for_links(links: u64) -> Self {
        Self::Allocating(unallocated_filter(links))
    }

    pub fn of_empty_keyspace() -> ActiveFilter {
        let mut filter = unallocated_filter(0);
        while filter.allocate_shard() {}
        ActiveFilter { filter, proven_slots: None }
    }

    pub fn step(
        self,
        context: &Context,
        key_list: &mut KeyList,
        digest_of: impl Fn(&[u8]) -> Option<Digest>,
    ) -> ControlFlow<ActiveFilter, Self> {
        Continue(match self {
            Self::Scanning(mut scan) => {
                if scan.step(context, |_, name, _| key_list.add(digest_of(name))) {
                    return Continue(Self::Scanning(scan));
                }
                key_list.covers = Some(scan.into_proven_slots());
                Self::for_links(key_list.digests.distinct())
            }
            Self::Allocating(mut filter) => {
                match (filter.allocate_shard(), key_list.digests.is_storing()) {
                    (true, _) => Self::Allocating(filter),
                    (false, true) => Self::Filling(filter, DigestCursor::default()),
                    (false, false) => Self::FillingByScan(filter, new_scan()),
                }
            }
            Self::Filling(filter, _) if !key_list.digests.is_storing() => {
                Self::FillingByScan(filter, new_scan())
            }
            Self::Filling(mut filter, mut cursor) => {
                if !key_list
                    .digests
                    .read(&mut cursor, DIGESTS_IN_A_STEP, |digest| _ = filter.insert(digest))
                {
                    let proven_slots = key_list.covers.clone().expect("the key list is complete");
                    return Break(ActiveFilter { filter, proven_slots });
                }
                Self::Filling(filter, cursor)
            }
            Self::FillingByScan(mut filter, mut scan) => {
                if !scan.step(context, |_, name, _| {
                    _ = digest_of(name).map(|digest| filter.insert(digest))
                }) {
                    return Break(ActiveFilter { filter, proven_slots: scan.into_proven_slots() });
                }
                Self::FillingByScan(filter, scan)
            }
        })
    }

    /// Before the filling starts there is nothing to do: the key list or the scan will give the
    /// key.
    #[inline]
    pub fn on_arrival(&mut self, digest: Digest) {
        if let Self::Filling(filter, _) | Self::FillingByScan(filter, _) = self {
            filter.insert(digest);
        }
    }

    pub fn scan(&mut self) -> Option<&mut FullScan> {
        match self {
            Self::Scanning(scan) | Self::FillingByScan(_, scan) => Some(scan),
            Self::Allocating(_) | Self::Filling(..) => None,
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Scanning(_) => 0,
            Self::Allocating(filter)
            | Self::Filling(filter, _)
            | Self::FillingByScan(filter, _) => filter.bytes(),
        }
    }

    pub fn abandon(self) -> Option<BloomFilter> {
        match self {
            Self::Scanning(_) => None,
            Self::Allocating(filter)
            | Self::Filling(filter, _)
            | Self::FillingByScan(filter, _) => Some(filter),
        }
    }
}

fn new_scan() -> FullScan {
    SCANS.add_one();
    FullScan::new(server::databases(), server::may_hide_slots())
}

fn unallocated_filter(links: u64) -> BloomFilter {
    let error_rate = settings::current().bloom_error_rate;
    BloomFilter::unallocated(capacity_for(links), error_rate, redis::random_bytes())
}
