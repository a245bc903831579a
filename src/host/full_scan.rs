//! One pass over the keys of all databases, and the proof that it was complete.

use shorten_core::bloom::{ScanProof, SlotSet};
use shorten_core::key::slot;

use crate::redis::{Context, Key, KeyScan, ScanPosition};

const BUCKETS_IN_A_STEP: usize = 32;

pub struct FullScan {
    /// The databases that are left. The last one is being read.
    pending: Vec<u32>,
    scan: KeyScan,
    buckets_in_a_step: usize,
    /// `None` before the first step in a database.
    position: Option<ScanPosition>,
    /// `None` where a scan cannot skip a slot, so that reaching its end is proof enough.
    proofs: Option<Proofs>,
}

#[derive(Default)]
struct Proofs {
    proof: ScanProof,
    /// For each database that has been read.
    proven: Vec<SlotSet>,
}

impl FullScan {
    pub fn new(databases: u32, needs_proof: bool) -> Self {
        Self {
            pending: (0..databases).rev().collect(),
            scan: KeyScan::new(),
            buckets_in_a_step: BUCKETS_IN_A_STEP,
            position: None,
            proofs: needs_proof.then(Proofs::default),
        }
    }

    pub fn with_steps_of(self, buckets: usize) -> Self {
        Self { buckets_in_a_step: buckets, ..self }
    }

    /// Visits a few keys, each with its database. Returns false once there are no more.
    pub fn step(&mut self, context: &Context, mut visit: impl FnMut(u32, &[u8], &Key)) -> bool {
        let Some(&database) = self.pending.last() else { return false };
        let position =
            self.scan.step(context, database, self.buckets_in_a_step, &mut |name, key| {
                if let Some(proofs) = &mut self.proofs {
                    proofs.proof.saw_key_in(slot::of(name));
                }
                visit(database, name, key);
            });
        self.position = Some(position).filter(|&position| position != ScanPosition::End);
        if self.position.is_none() {
            self.pending.pop();
            self.scan = KeyScan::new();
            if let Some(Proofs { proof, proven }) = &mut self.proofs {
                proven.push(std::mem::take(proof).finish());
            }
        }
        !self.pending.is_empty()
    }

    /// Must be called before the server runs anything else.
    pub fn pause(&mut self) {
        if let (Some(proofs), Some(position)) = (&mut self.proofs, self.position) {
            proofs.proof.pause(position == ScanPosition::AtKey);
        }
    }

    /// SWAPDB exchanges whole tables, so the scan follows them and loses nothing.
    pub fn follow_swap(&mut self, first: u32, second: u32) {
        assert!(self.proofs.is_none(), "a cluster has no SWAPDB");
        for database in self.pending.iter_mut().filter(|number| [first, second].contains(number)) {
            *database = first + second - *database;
        }
    }

    /// For each database, the slots that were read whole; or `None` if all were.
    pub fn into_proven_slots(self) -> Option<Vec<SlotSet>> {
        self.proofs.map(|proofs| proofs.proven)
    }
}
