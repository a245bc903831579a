//! Counts the links of the capped namespaces by a scan, while links come and go.

use std::collections::{BTreeMap, BTreeSet};

use shorten_core::key;

use crate::host::full_scan::FullScan;
use crate::host::{server, settings};
use crate::redis::Context;

/// Past this many, a link that is created during the scan may be counted twice.
const MAX_CREATED_MEANWHILE: usize = 4096;

pub type Counts = BTreeMap<Vec<u8>, u64>;

/// It never counts too few, as long as links arrive only through the module's commands.
pub struct Recount {
    pub counts: Counts,
    /// Keys of any kind.
    pub keys_read: u64,
    scan: FullScan,
    /// The keys of links that were counted when they were created, and that the scan has not
    /// reached.
    created_meanwhile: BTreeSet<(u32, Vec<u8>)>,
}

impl Recount {
    pub fn new() -> Self {
        let counts = settings::current().caps.keys().map(|name| (name.clone(), 0)).collect();
        let scan = FullScan::new(server::databases(), false);
        Self { counts, keys_read: 0, scan, created_meanwhile: BTreeSet::new() }
    }

    /// Returns false once the count is complete.
    pub fn step(&mut self, context: &Context) -> bool {
        let prefix = &settings::current().prefix;
        self.scan.step(context, |database, name| {
            self.keys_read += 1;
            let count =
                key::namespace_of_link(prefix, name).and_then(|name| self.counts.get_mut(name));
            if let Some(count) = count
                && (self.created_meanwhile.is_empty()
                    || !self.created_meanwhile.remove(&(database, name.into())))
            {
                *count += 1;
            }
        })
    }

    pub fn on_create(&mut self, namespace: &[u8], database: u32, name: &[u8]) {
        if let Some(count) = self.counts.get_mut(namespace) {
            *count += 1;
            if self.created_meanwhile.len() < MAX_CREATED_MEANWHILE {
                self.created_meanwhile.insert((database, name.into()));
            }
        }
    }

    /// Whether the scan has counted any other link yet is not known, so that one stays counted.
    pub fn on_purge(&mut self, namespace: &[u8], database: u32, name: &[u8]) {
        if let Some(count) = self.counts.get_mut(namespace)
            && self.created_meanwhile.remove(&(database, name.into()))
        {
            *count -= 1;
        }
    }

    pub fn follow_swap(&mut self, first: u32, second: u32) {
        self.scan.follow_swap(first, second);
        self.created_meanwhile.clear();
    }
}
