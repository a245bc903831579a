//! What the Bloom filter says about a key, and how often it helped.

use crate::redis::{Counter, InfoSection};

static REJECTIONS: Counter = Counter::new();
static FALSE_POSITIVES: Counter = Counter::new();

#[derive(Clone, Copy, PartialEq)]
pub enum Membership {
    /// There is no such link, and no statistics are left from one.
    No,
    Maybe,
    Unknown,
}

impl Membership {
    #[inline]
    pub(super) fn counted(self) -> Self {
        if self == Self::No {
            REJECTIONS.add_one();
        }
        self
    }

    #[inline]
    pub fn may_exist(self) -> bool {
        self != Self::No
    }

    /// Records that the keyspace had no such key.
    #[inline]
    pub fn was_missing(self) {
        if self == Self::Maybe {
            FALSE_POSITIVES.add_one();
        }
    }
}

pub fn report(section: &InfoSection) {
    section.add(c"bloom_rejections", REJECTIONS.get());
    section.add(c"bloom_false_positives", FALSE_POSITIVES.get());
}
