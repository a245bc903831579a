//! One pass over the keys of all databases, and the evidence that it was complete.

use shorten_core::bloom::{SlotSet, Survey};
use shorten_core::key::slot;

use crate::redis::{Context, KeyScan, ScanPosition};

pub struct Walk {
    /// The databases that are left. The last one is being read.
    pending: Vec<u32>,
    scan: KeyScan,
    /// `None` before the first step in a database.
    position: Option<ScanPosition>,
    /// `None` where a scan cannot skip a slot, so that reaching its end is proof enough.
    evidence: Option<Evidence>,
}

#[derive(Default)]
struct Evidence {
    survey: Survey,
    /// For each database that has been read.
    proven: Vec<SlotSet>,
}

impl Walk {
    pub fn new(databases: u32, needs_evidence: bool) -> Self {
        Self {
            pending: (0..databases).rev().collect(),
            scan: KeyScan::new(),
            position: None,
            evidence: needs_evidence.then(Evidence::default),
        }
    }

    /// Visits a few keys, each with its database. Returns false once there are no more.
    pub fn step(&mut self, context: &Context, mut visit: impl FnMut(u32, &[u8])) -> bool {
        let Some(&database) = self.pending.last() else { return false };
        let position = self.scan.step(context, database, &mut |name| {
            if let Some(evidence) = &mut self.evidence {
                evidence.survey.saw_key_in(slot::of(name));
            }
            visit(database, name);
        });
        self.position = Some(position).filter(|&position| position != ScanPosition::End);
        if self.position.is_none() {
            self.pending.pop();
            self.scan = KeyScan::new();
            if let Some(Evidence { survey, proven }) = &mut self.evidence {
                proven.push(std::mem::take(survey).finish());
            }
        }
        !self.pending.is_empty()
    }

    /// Must be called before the server runs anything else.
    pub fn pause(&mut self) {
        if let (Some(evidence), Some(position)) = (&mut self.evidence, self.position) {
            evidence.survey.pause(position == ScanPosition::AtKey);
        }
    }

    /// SWAPDB exchanges whole tables, so the walk follows them and loses nothing.
    pub fn follow_swap(&mut self, first: u32, second: u32) {
        assert!(self.evidence.is_none(), "a cluster has no SWAPDB");
        for database in self.pending.iter_mut().filter(|number| [first, second].contains(number)) {
            *database = first + second - *database;
        }
    }

    /// For each database, the slots that were read whole; or `None` if all were.
    pub fn into_proven_slots(self) -> Option<Vec<SlotSet>> {
        self.evidence.map(|evidence| evidence.proven)
    }
}
