//! Counts the links of the capped namespaces by a scan, while links come and go.

use std::collections::{BTreeMap, BTreeSet};

use shorten_core::key;

use crate::host::walk::Walk;
use crate::host::{server, settings};
use crate::redis::Context;

/// Past this many, a link that is created during the scan may be counted twice.
const MAX_NEWCOMERS: usize = 4096;

pub type Counts = BTreeMap<Vec<u8>, u64>;

/// It never counts too few, as long as links arrive only through the module's commands.
pub struct Recount {
    pub counts: Counts,
    /// Keys of any kind.
    pub keys_read: u64,
    walk: Walk,
    /// The keys of links that were counted when they were created, and that the scan has not met.
    newcomers: BTreeSet<(u32, Vec<u8>)>,
}

impl Recount {
    pub fn new() -> Self {
        let counts = settings::current().caps.keys().map(|name| (name.clone(), 0)).collect();
        let walk = Walk::new(server::databases(), false);
        Self { counts, keys_read: 0, walk, newcomers: BTreeSet::new() }
    }

    /// Returns false once the count is complete.
    pub fn step(&mut self, context: &Context) -> bool {
        let prefix = &settings::current().prefix;
        self.walk.step(context, |database, name| {
            self.keys_read += 1;
            let count =
                key::namespace_of_link(prefix, name).and_then(|name| self.counts.get_mut(name));
            if let Some(count) = count
                && (self.newcomers.is_empty() || !self.newcomers.remove(&(database, name.into())))
            {
                *count += 1;
            }
        })
    }

    pub fn on_create(&mut self, namespace: &[u8], database: u32, name: &[u8]) {
        if let Some(count) = self.counts.get_mut(namespace) {
            *count += 1;
            if self.newcomers.len() < MAX_NEWCOMERS {
                self.newcomers.insert((database, name.into()));
            }
        }
    }

    /// Whether the scan has counted any other link yet is not known, so that one stays counted.
    pub fn on_purge(&mut self, namespace: &[u8], database: u32, name: &[u8]) {
        if let Some(count) = self.counts.get_mut(namespace)
            && self.newcomers.remove(&(database, name.into()))
        {
            *count -= 1;
        }
    }

    pub fn follow_swap(&mut self, first: u32, second: u32) {
        self.walk.follow_swap(first, second);
        self.newcomers.clear();
    }
}
