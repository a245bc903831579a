//! Building a Bloom filter, in steps of a few microseconds.

use std::ops::ControlFlow::{self, Break, Continue};

use shorten_core::bloom::{BloomFilter, Digest, Place, capacity_for};

use super::ledger::Ledger;
use super::view::View;
use crate::host::walk::Walk;
use crate::host::{server, settings};
use crate::redis::{self, Context, Counter};

pub static SCANS: Counter = Counter::new();

const DIGESTS_IN_A_STEP: usize = 256;

pub enum Build {
    /// A scan completes the ledger. Sizing by all keys instead could take a lot of the host's
    /// memory for a few links.
    Gathering(Walk),
    Allocating(BloomFilter),
    Filling(BloomFilter, Place),
    /// For a ledger that has only counted, because memory is short.
    FillingByScan(BloomFilter, Walk),
}

impl Build {
    pub fn by_scan() -> Self {
        Self::Gathering(new_walk())
    }

    /// From a whole ledger.
    pub fn for_links(links: u64) -> Self {
        Self::Allocating(unallocated_filter(links))
    }

    pub fn of_empty_keyspace() -> View {
        let mut filter = unallocated_filter(0);
        while filter.allocate_shard() {}
        View { filter, proven_slots: None }
    }

    pub fn step(
        self,
        context: &Context,
        ledger: &mut Ledger,
        digest_of: impl Fn(&[u8]) -> Option<Digest>,
    ) -> ControlFlow<View, Self> {
        Continue(match self {
            Self::Gathering(mut walk) => {
                if walk.step(context, |_, name| ledger.hear(digest_of(name))) {
                    return Continue(Self::Gathering(walk));
                }
                ledger.covers = Some(walk.into_proven_slots());
                Self::for_links(ledger.digests.distinct())
            }
            Self::Allocating(mut filter) => {
                match (filter.allocate_shard(), ledger.digests.has_all()) {
                    (true, _) => Self::Allocating(filter),
                    (false, true) => Self::Filling(filter, Place::default()),
                    (false, false) => Self::FillingByScan(filter, new_walk()),
                }
            }
            Self::Filling(filter, _) if !ledger.digests.has_all() => {
                Self::FillingByScan(filter, new_walk())
            }
            Self::Filling(mut filter, mut place) => {
                if !ledger
                    .digests
                    .read(&mut place, DIGESTS_IN_A_STEP, |digest| _ = filter.insert(digest))
                {
                    let proven_slots = ledger.covers.clone().expect("the ledger is whole");
                    return Break(View { filter, proven_slots });
                }
                Self::Filling(filter, place)
            }
            Self::FillingByScan(mut filter, mut walk) => {
                if !walk.step(context, |_, name| {
                    _ = digest_of(name).map(|digest| filter.insert(digest))
                }) {
                    return Break(View { filter, proven_slots: walk.into_proven_slots() });
                }
                Self::FillingByScan(filter, walk)
            }
        })
    }

    /// Before the filling starts there is nothing to do: the ledger or the scan will give the key.
    #[inline]
    pub fn on_arrival(&mut self, digest: Digest) {
        if let Self::Filling(filter, _) | Self::FillingByScan(filter, _) = self {
            filter.insert(digest);
        }
    }

    pub fn walk(&mut self) -> Option<&mut Walk> {
        match self {
            Self::Gathering(walk) | Self::FillingByScan(_, walk) => Some(walk),
            Self::Allocating(_) | Self::Filling(..) => None,
        }
    }

    pub fn bytes(&self) -> usize {
        match self {
            Self::Gathering(_) => 0,
            Self::Allocating(filter)
            | Self::Filling(filter, _)
            | Self::FillingByScan(filter, _) => filter.bytes(),
        }
    }

    pub fn abandon(self) -> Option<BloomFilter> {
        match self {
            Self::Gathering(_) => None,
            Self::Allocating(filter)
            | Self::Filling(filter, _)
            | Self::FillingByScan(filter, _) => Some(filter),
        }
    }
}

fn new_walk() -> Walk {
    SCANS.add_one();
    Walk::new(server::databases(), server::may_hide_slots())
}

fn unallocated_filter(links: u64) -> BloomFilter {
    let error_rate = settings::current().bloom_error_rate;
    BloomFilter::unallocated(capacity_for(links), error_rate, redis::random_bytes())
}
