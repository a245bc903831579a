//! A Bloom filter, and the slots for which its answers can be trusted.

use shorten_core::bloom::{BloomFilter, SlotSet};
use shorten_core::key::slot;

use super::answer::Answer;
use crate::redis::Context;

pub struct View {
    pub filter: BloomFilter,
    /// For each database, the slots that the scan is proven to have read whole. `None` is all.
    pub proven_slots: Option<Vec<SlotSet>>,
}

impl View {
    #[inline]
    pub fn ask(&self, context: &Context, link_key: &[u8]) -> Answer {
        let is_proven = self.proven_slots.as_ref().is_none_or(|databases| {
            let slots = databases.get(context.database() as usize);
            slots.is_some_and(|slots| slots.contains(slot::of(link_key)))
        });
        if !is_proven {
            Answer::Unknown
        } else if self.filter.may_contain(link_key) {
            Answer::Maybe
        } else {
            Answer::No
        }
    }
}
