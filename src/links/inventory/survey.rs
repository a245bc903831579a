//! One pass over all keys, and then over all that was known before it.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use shorten_core::index::ScanState;
use shorten_core::key::{self, Scope, code};

use super::database::{Database, Namespace};
use crate::host::full_scan::FullScan;
use crate::host::{server, settings};
use crate::links::{StoredLink, read, stats};
use crate::redis::{self, Context, Key};

/// A link takes ten times as long as the Bloom filter takes for a key.
const BUCKETS_IN_A_STEP: usize = 2;

pub struct Survey {
    /// Of any kind.
    pub keys_read: u64,
    keys_at_start: u64,
    phase: Phase,
}

enum Phase {
    Reading(FullScan),
    /// Each of these holds where it goes on. Doing a part twice does no harm.
    Correcting {
        database: u32,
        cursor: u64,
    },
    Sweeping {
        database: u32,
        namespace: Namespace,
        links_left: usize,
    },
}

impl Survey {
    pub fn new(context: &Context) -> Self {
        let scan = FullScan::new(server::databases(), false).with_steps_of(BUCKETS_IN_A_STEP);
        Self { keys_read: 0, keys_at_start: context.total_keys(), phase: Phase::Reading(scan) }
    }

    /// From 0 to just under 1.
    pub fn progress(&self) -> f64 {
        (self.keys_read as f64 / (self.keys_at_start + 1) as f64).min(0.99)
    }

    pub fn follow_swap(&mut self, first: u32, second: u32) {
        match &mut self.phase {
            Phase::Reading(scan) => scan.follow_swap(first, second),
            _ => self.phase = Phase::correcting(0),
        }
    }

    /// Returns false once it is over.
    pub fn step(
        &mut self,
        context: &Context,
        databases: &mut BTreeMap<u32, Database>,
        state: &mut ScanState,
    ) -> bool {
        match &mut self.phase {
            Phase::Reading(scan) => {
                let prefix = &settings::current().prefix;
                let has_more = scan.step(context, |number, name, key| {
                    self.keys_read += 1;
                    if let Some(found) = FoundKey::parse(prefix, name) {
                        found.read(key, databases.entry(number).or_default(), *state);
                    }
                });
                if !has_more {
                    state.is_counted = true;
                    self.phase = Phase::correcting(0);
                }
            }
            Phase::Correcting { database, cursor } => {
                let Some((&number, next)) = databases.range_mut(*database..).next() else {
                    return false;
                };
                let cursor = if number == *database { *cursor } else { 0 };
                self.phase = match next.census.correct_one(cursor, *state) {
                    Some(cursor) => Phase::Correcting { database: number, cursor },
                    None => Phase::sweeping(number, Namespace::default()),
                };
            }
            Phase::Sweeping { database, namespace, links_left } => {
                let number = *database;
                let next = databases.get_mut(&number).and_then(|database| {
                    let from = (Included(&**namespace), Unbounded);
                    let name = database.indexes.range::<[u8], _>(from).next()?.0;
                    if name != namespace {
                        return Some(Phase::sweeping(number, name.clone()));
                    }
                    database.update_index(namespace, *state, |index| index.sweep(links_left));
                    Some(match *links_left {
                        // No name lies between a name and this.
                        0 => Phase::sweeping(number, [namespace, &[0][..]].concat().into()),
                        links_left => {
                            let namespace = std::mem::take(namespace);
                            Phase::Sweeping { database: number, namespace, links_left }
                        }
                    })
                });
                self.phase = next.unwrap_or(Phase::correcting(number + 1));
            }
        }
        true
    }
}

impl Phase {
    fn correcting(database: u32) -> Self {
        Self::Correcting { database, cursor: 0 }
    }

    fn sweeping(database: u32, namespace: Namespace) -> Self {
        Self::Sweeping { database, namespace, links_left: usize::MAX }
    }
}

/// A key with the name of a link or of its counts.
struct FoundKey<'a> {
    namespace: &'a [u8],
    code: &'a [u8],
    holds_counts: bool,
}

impl<'a> FoundKey<'a> {
    #[inline]
    fn parse(prefix: &'a str, name: &'a [u8]) -> Option<Self> {
        let of_counts = name.strip_suffix(key::STATS);
        let link = of_counts.unwrap_or(name);
        let scope = Scope::of_link(prefix, link)?;
        let code = scope.code_of(link).filter(|code| code::is_valid(code))?;
        Some(Self { namespace: scope.namespace(), code, holds_counts: of_counts.is_some() })
    }

    fn read(&self, key: &Key, database: &mut Database, scan: ScanState) {
        let Self { namespace, code, .. } = *self;
        if self.holds_counts {
            database.update_index(namespace, scan, |index| {
                stats::visits_in(key).inspect(|&visits| index.set_counted_visits(code, visits));
            });
            return;
        }
        // The server may take hours to remove a key that has expired.
        let has_expired = key.expires_ms().is_some_and(|time| time < redis::now_ms());
        if let Some(size) = read::size_of_link(key).filter(|_| !has_expired) {
            database.census.add_found(namespace, size, scan);
            database.update_index(namespace, scan, |index| {
                index.set_link(code, StoredLink::of(key).as_ref().and_then(StoredLink::facts));
            });
        }
    }
}
