//! Which slots a scan of one database is proven to have read whole.
//!
//! A cluster node scans slot after slot, and skips one that it hides, without saying so. What
//! it hides cannot change while the module holds the server, which it does for one slice at a time.
//! So a slot is proven only if every slice that may have worked on it was given one of its keys.

use std::cmp::Ordering;

use crate::key::slot;

#[derive(Clone, Default)]
pub struct SlotSet(Vec<u64>);

impl SlotSet {
    #[inline]
    pub fn contains(&self, slot: u16) -> bool {
        self.0.get(usize::from(slot / 64)).is_some_and(|word| word >> (slot % 64) & 1 == 1)
    }

    fn insert(&mut self, slot: u16) {
        self.0.resize(slot::COUNT / 64, 0);
        self.0[usize::from(slot / 64)] |= 1 << (slot % 64);
    }
}

#[derive(Default)]
pub struct ScanProof {
    proven: SlotSet,
    /// The slot of the latest key.
    current: Option<SlotRun>,
    /// A slice ended among empty buckets, so the scan may have entered the next slot unseen.
    may_have_skipped: bool,
    /// A slot came out of turn, so this server does not scan the way that the proof assumes.
    is_invalid: bool,
}

struct SlotRun {
    slot: u16,
    seen_in_earlier_slices: bool,
    seen_in_this_slice: bool,
}

impl ScanProof {
    #[inline]
    pub fn saw_key_in(&mut self, slot: u16) {
        let may_have_skipped = std::mem::take(&mut self.may_have_skipped);
        if let Some(run) = &mut self.current {
            match slot.cmp(&run.slot) {
                Ordering::Equal => return run.seen_in_this_slice = true,
                Ordering::Less => self.is_invalid = true,
                Ordering::Greater => self.close_run(),
            }
        }
        self.current = Some(SlotRun {
            slot,
            seen_in_earlier_slices: !may_have_skipped,
            seen_in_this_slice: true,
        });
    }

    /// Ends a slice. `is_at_key` says whether the last bucket that it read had a key.
    pub fn pause(&mut self, is_at_key: bool) {
        self.may_have_skipped |= !is_at_key;
        if let Some(run) = &mut self.current {
            run.seen_in_earlier_slices &= std::mem::take(&mut run.seen_in_this_slice);
        }
    }

    pub fn finish(mut self) -> SlotSet {
        self.close_run();
        if self.is_invalid { SlotSet::default() } else { self.proven }
    }

    fn close_run(&mut self) {
        if let Some(run) = self.current.take()
            && run.seen_in_earlier_slices
            && run.seen_in_this_slice
        {
            self.proven.insert(run.slot);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A digit is a key in that slot. `|` ends a slice at a key, and `/` among empty buckets.
    fn proven(scan: &str) -> String {
        let mut proof = ScanProof::default();
        for mark in scan.chars() {
            match mark.to_digit(10) {
                Some(slot) => proof.saw_key_in(slot as u16),
                None => proof.pause(mark == '|'),
            }
        }
        let slots = proof.finish();
        (0..10).filter(|&slot| slots.contains(slot)).map(|slot| slot.to_string()).collect()
    }

    #[test]
    fn a_slot_is_proven_by_a_key_in_each_slice() {
        assert_eq!(proven("1124|44/45"), "1245");
    }

    #[test]
    fn a_slot_that_may_have_been_left_early_or_entered_unseen_is_not() {
        assert_eq!(proven("122|33"), "13");
        assert_eq!(proven("122|"), "1");
        assert_eq!(proven("12|/23"), "13");
        assert_eq!(proven("12/34"), "14");
    }

    #[test]
    fn a_scan_in_another_order_proves_nothing() {
        assert_eq!(proven("1231"), "");
    }
}
