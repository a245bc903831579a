//! Whether the Bloom filter in use should be replaced, and whether now is the time.
//!
//! The module is not notified of keys that go, since that would slow every DEL and EXPIRE of its
//! host. It infers them from the number of keys, and cannot tell whose they were without a scan.

#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

const MIN_CAPACITY: u64 = 4096;

/// A scan has to read the host's keys too. The next scan waits this long for each of them, so that
/// in a large database a few busy links cost at most a few percent of a core.
const COOLDOWN_PER_OTHER_KEY: Duration = Duration::from_micros(10);
/// While keys come and go, the links are counted this seldom: under 1% of a core.
const CHECK_AFTER: Duration = Duration::from_secs(60);
const CHECK_AFTER_PER_KEY: Duration = Duration::from_micros(200);
/// A bulk change is over when it has paused for this long.
const BULK_PAUSE: Duration = Duration::from_secs(1);

/// Fewer keys than this are never worth a scan.
const FEW: u64 = 64;

/// Leaves room for two fifths more.
pub fn capacity_for(links: u64) -> u64 {
    (links + links * 2 / 5).max(MIN_CAPACITY)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RebuildReason {
    /// The size is wrong, and the list of digests can fix that without a scan.
    Resize,
    /// The Bloom filter has grown layers, or slots have come.
    Outgrown,
    /// Many links have probably gone.
    Stale,
    /// It is far too small, or has another error rate than the setting.
    Urgent,
}

/// The Bloom filter in use and its server, at one moment.
#[derive(Clone, Copy)]
pub struct FilterUsage {
    pub inserted: u64,
    pub capacity: u64,
    pub has_wanted_error_rate: bool,
    /// How many links the list of digests has, if there is one.
    pub listed_links: Option<u64>,
    /// The server's keys of any kind.
    pub keys: u64,
}

pub struct RebuildPolicy {
    /// Keys of any kind: what the new keys add up to since the last scan began.
    pub expected_keys: u64,
    keys_at_last_tick: u64,
    most_keys: u64,
    pub links_since_tick: u64,
    has_flushed: bool,
    /// A scan proves no slot that is empty. With this many links, a new scan would prove more.
    outgrows_proof_at: u64,
    last_bulk: Option<Instant>,
    cooldown_until: Instant,
    check_at: Instant,
}

impl RebuildPolicy {
    pub fn new(keys: u64, now: Instant) -> Self {
        Self {
            expected_keys: keys,
            keys_at_last_tick: keys,
            most_keys: keys,
            links_since_tick: 0,
            has_flushed: false,
            outgrows_proof_at: u64::MAX,
            last_bulk: None,
            cooldown_until: now,
            check_at: now + CHECK_AFTER + CHECK_AFTER_PER_KEY.mul_f64(keys as f64),
        }
    }

    pub fn on_scan_start(&mut self, keys: u64, now: Instant) {
        *self = Self { last_bulk: self.last_bulk, ..Self::new(keys, now) };
    }

    /// `other_keys` were not links.
    pub fn on_scan_end(&mut self, other_keys: u64, now: Instant) {
        self.cooldown_until = now + COOLDOWN_PER_OTHER_KEY.mul_f64(other_keys as f64);
    }

    /// For a scan that covers only the slots in which it found these links.
    pub fn on_partial_proof(&mut self, links: u64) {
        self.outgrows_proof_at = capacity_for(links);
    }

    pub fn on_flush(&mut self, keys: u64) {
        self.has_flushed |= keys < self.expected_keys;
    }

    pub fn is_in_bulk(&self, now: Instant) -> bool {
        self.last_bulk.is_some_and(|last| now - last < BULK_PAUSE)
    }

    /// Why the Bloom filter should be replaced, sooner or later.
    pub fn reason(&self, usage: FilterUsage, now: Instant) -> Option<RebuildReason> {
        let FilterUsage { inserted, capacity, keys, .. } = usage;
        let many = (inserted / 4).max(FEW);
        let gone = self.expected_keys.saturating_sub(keys);
        let fall = self.most_keys.saturating_sub(keys);
        let is_stale = gone > many
            && (self.has_flushed
                || inserted > keys + many
                || (fall > many.max(self.most_keys / 16) && capacity > MIN_CAPACITY)
                || (inserted > FEW && now >= self.check_at));
        let is_too_large = |links| !self.is_in_bulk(now) && capacity > capacity_for(links) / 8 * 9;

        if !usage.has_wanted_error_rate {
            Some(RebuildReason::Urgent)
        } else if is_stale {
            Some(if inserted > 5 * capacity { RebuildReason::Urgent } else { RebuildReason::Stale })
        } else if keys.saturating_sub(self.expected_keys) > many {
            // An atomic slot migration shows keys long after they were announced.
            Some(RebuildReason::Outgrown)
        } else if usage.listed_links.is_some_and(|links| inserted > capacity || is_too_large(links))
        {
            Some(RebuildReason::Resize)
        } else if inserted > 5 * capacity {
            Some(RebuildReason::Urgent)
        } else {
            (inserted > capacity.min(self.outgrows_proof_at)).then_some(RebuildReason::Outgrown)
        }
    }

    /// Returns the reason to act on now.
    pub fn tick(&mut self, usage: FilterUsage, now: Instant) -> Option<RebuildReason> {
        // A scan in the middle of a bulk change would be wrong again at once. But steady traffic
        // must not keep a large Bloom filter alive, so shrinking only waits while keys fall fast.
        let slow = usage.inserted / 500;
        let is_growing = std::mem::take(&mut self.links_since_tick) > slow;
        let is_falling = self.keys_at_last_tick.saturating_sub(usage.keys) > slow;
        self.keys_at_last_tick = usage.keys;
        self.most_keys = self.most_keys.max(usage.keys);
        if is_growing {
            self.last_bulk = Some(now);
        }
        let has_cooled_down = now >= self.cooldown_until;
        self.reason(usage, now).filter(|reason| match reason {
            RebuildReason::Resize => true,
            RebuildReason::Urgent => has_cooled_down,
            RebuildReason::Stale => has_cooled_down && !is_falling,
            RebuildReason::Outgrown => has_cooled_down && !is_growing,
        })
    }
}
