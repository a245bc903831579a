//! A Bloom filter, and the slots for which its answers can be trusted.

use shorten_core::bloom::{BloomFilter, Digest, SlotSet};
use shorten_core::key::slot;

use super::membership::Membership;
use crate::redis::Context;

/// For each database, the slots that a scan is proven to have read whole. `None` is all.
pub type ProvenSlots = Option<Vec<SlotSet>>;

pub struct ActiveFilter {
    pub filter: BloomFilter,
    pub proven_slots: ProvenSlots,
}

impl ActiveFilter {
    #[inline]
    pub fn check(&self, context: &Context, link_key: &[u8], digest: Digest) -> Membership {
        let is_proven = self.proven_slots.as_ref().is_none_or(|databases| {
            let slots = databases.get(context.database() as usize);
            slots.is_some_and(|slots| slots.contains(slot::of(link_key)))
        });
        if !is_proven {
            Membership::Unknown
        } else if self.filter.may_contain(digest) {
            Membership::Maybe
        } else {
            Membership::No
        }
    }
}
