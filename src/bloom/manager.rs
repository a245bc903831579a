//! The Bloom filter in use, the one being built, and how the server's events change them.

use std::ops::ControlFlow::{Break, Continue};
use std::time::{Duration, Instant};

use shorten_core::bloom::{
    BloomFilter, Digest, FilterUsage, RebuildPolicy, RebuildReason, capacity_for,
};
use shorten_core::key;

use super::active::ActiveFilter;
use super::build::{Build, SCANS};
use super::key_list::KeyList;
use super::lazy_free::LazyFree;
use super::membership::Membership;
use crate::host::background::TimeSlice;
use crate::host::full_scan::FullScan;
use crate::host::{clock, server, settings};
use crate::redis::{self, Context, EventListener, InfoSection, ServerEvent, log_notice};

/// The background fills a Bloom filter of this size within a second.
const MOST_LINKS_AFTER_LOAD: u64 = 2_000_000;
/// A build that cannot wait makes the load up to a tenth longer, within these bounds.
const SHORTEST_BUILD_IN_LOAD: Duration = Duration::from_millis(20);
const LONGEST_BUILD_IN_LOAD: Duration = Duration::from_secs(1);
/// Counting the keys reads every database, so with very many it is done less often.
const DATABASES_IN_A_TICK: u32 = 256;

pub struct FilterManager {
    current: Option<ActiveFilter>,
    /// There is one during every build.
    key_list: Option<KeyList>,
    build: Option<Build>,
    lazy_free: LazyFree,
    policy: RebuildPolicy,
    digest_secret: u64,
    longest_slice: Duration,
    ticks: u32,

    is_loading: bool,
    load_start: Instant,
    /// Whether the load in progress has served clients from the old data.
    was_async_load: bool,
    is_listening: bool,
    may_listen: bool,
}

impl FilterManager {
    pub fn new(context: &Context) -> Self {
        let may_listen = server::databases() == 1 || context.release().supports_keyspace_events();
        if !may_listen {
            log_notice(
                "the Bloom filter is off, because on this Valkey release it could break MOVE and COPY; to turn it on, use Valkey 8.1.9, 9.0.5, 9.1.1 or later, or only one database",
            );
        }
        Self {
            current: None,
            key_list: None,
            build: None,
            lazy_free: LazyFree::default(),
            policy: RebuildPolicy::new(0, clock::now()),
            digest_secret: u64::from_le_bytes(redis::random_bytes()),
            longest_slice: Duration::ZERO,
            ticks: 0,
            is_loading: false,
            load_start: clock::now(),
            was_async_load: false,
            is_listening: false,
            may_listen,
        }
    }

    #[inline]
    pub fn check(&self, context: &Context, link_key: &[u8]) -> Membership {
        let check = |active: &ActiveFilter| {
            active.check(context, link_key, Digest::of(link_key, self.digest_secret))
        };
        self.current.as_ref().map_or(Membership::Unknown, check)
    }

    #[inline]
    pub fn prefetch(&self, link_key: &[u8]) {
        if let Some(active) = &self.current {
            active.filter.prefetch(Digest::of(link_key, self.digest_secret), redis::prefetch);
        }
    }

    #[inline]
    pub fn on_new_key(&mut self, name: &[u8]) {
        let digest = digest_of(name, self.digest_secret);
        self.policy.expected_keys += 1;
        if let Some(key_list) = &mut self.key_list {
            key_list.add(digest);
        }
        let Some(digest) = digest else { return };
        if let Some(active) = &mut self.current {
            self.policy.links_since_tick += u64::from(active.filter.insert(digest));
        }
        if let Some(build) = &mut self.build {
            build.on_arrival(digest);
        }
    }

    pub fn on_server_event<L: EventListener>(&mut self, context: &Context, event: ServerEvent) {
        match event {
            ServerEvent::LoadStarted => {
                self.is_loading = true;
                self.was_async_load = false;
                self.load_start = clock::now();
                self.drop_filters();
                if self.is_on() && self.is_listening {
                    self.key_list.get_or_insert_default();
                }
            }
            ServerEvent::LoadReplacedAll => {
                self.was_async_load = true;
                self.key_list.iter_mut().for_each(|key_list| key_list.covers = Some(None));
            }
            ServerEvent::LoadEnded { has_failed } => self.end_load(context, has_failed),
            ServerEvent::Flushed(database) => self.on_flush(context, database),
            ServerEvent::DatabasesSwapped(first, second) => {
                self.scan().into_iter().for_each(|scan| scan.follow_swap(first, second));
            }
            ServerEvent::ConfigChanged if !self.is_on() => self.discard(),
            ServerEvent::Tick if self.is_on() && !self.is_loading => self.tick::<L>(context),
            ServerEvent::Tick
            | ServerEvent::ConfigChanged
            | ServerEvent::RoleChanged
            | ServerEvent::FlushStarted => {}
        }
    }

    /// Runs one slice of whatever there is to do.
    pub fn work(&mut self, context: &Context, slice: &TimeSlice) {
        self.work_until(context, || slice.is_over());
        self.longest_slice = self.longest_slice.max(slice.length());
    }

    pub fn has_work(&self) -> bool {
        self.build.is_some() || !self.lazy_free.is_empty()
    }

    pub fn discard(&mut self) {
        self.drop_filters();
        self.drop_key_list();
    }

    pub fn report(&self, section: &InfoSection, keys: u64) {
        let state = match &self.current {
            _ if !self.is_on() => "off",
            Some(_) if self.build.is_none() => "ready",
            _ => "building",
        };
        let is_due = match &self.current {
            Some(ActiveFilter { filter, .. }) => {
                let has_large_key_list =
                    self.key_list.is_some() && filter.capacity() > capacity_for(0);
                has_large_key_list || self.rebuild_reason(filter, keys).is_some()
            }
            None => self.is_on(),
        };
        let bytes = self.lazy_free.bytes()
            + self.current.as_ref().map_or(0, |active| active.filter.bytes())
            + self.build.as_ref().map_or(0, Build::bytes)
            + self.key_list.as_ref().map_or(0, |key_list| key_list.digests.bytes());
        section.add(c"bloom_state", state);
        section.add(c"bloom_in_use", u8::from(self.current.is_some()));
        section.add(c"bloom_bytes", bytes);
        section.add(c"bloom_scans", SCANS.get());
        section.add(c"bloom_work_pending", u8::from(self.has_work() || is_due));
        section.add(c"bloom_longest_slice_us", self.longest_slice.as_micros());
    }

    fn work_until(&mut self, context: &Context, is_over: impl Fn() -> bool) {
        let secret = self.digest_secret;
        let mut has_stepped = false;
        while self.has_work() && !is_over() {
            if !self.lazy_free.is_empty() {
                self.lazy_free.free_a_part();
                continue;
            }
            let (Some(build), Some(key_list)) = (self.build.take(), &mut self.key_list) else {
                break;
            };
            let was_scanning = matches!(build, Build::Scanning(_));
            has_stepped = true;
            match build.step(context, key_list, |name| digest_of(name, secret)) {
                Continue(build) => {
                    if was_scanning && !matches!(build, Build::Scanning(_)) {
                        self.policy.on_scan_end(key_list.other_keys(), clock::now());
                        if let Some(Some(_)) = key_list.covers {
                            self.policy.on_partial_proof(key_list.digests.distinct());
                        }
                    }
                    self.build = Some(build);
                }
                Break(active) => self.adopt(active),
            }
        }
        self.scan().filter(|_| has_stepped).into_iter().for_each(|scan| scan.pause());
    }

    fn end_load(&mut self, context: &Context, has_failed: bool) {
        let keys = context.total_keys();
        self.is_loading = false;
        self.policy = RebuildPolicy::new(keys, clock::now());
        // The count is a second guard, against a server that would load keys without a word.
        let is_complete = |key_list: &&KeyList| {
            !has_failed && key_list.covers.is_some() && key_list.keys_seen >= keys
        };
        let Some(key_list) = self.key_list.as_ref().filter(is_complete) else {
            return self.discard();
        };
        self.policy.expected_keys = key_list.keys_seen;
        let links = key_list.digests.distinct();
        self.build = Some(Build::for_links(links));
        // In the background, the scan that counts links for their caps would go first.
        let cannot_wait = links > MOST_LINKS_AFTER_LOAD
            || redis::is_memory_short()
            || settings::current().has_caps();
        if cannot_wait && !self.was_async_load {
            let tenth = (clock::now() - self.load_start) / 10;
            let end = clock::now() + tenth.clamp(SHORTEST_BUILD_IN_LOAD, LONGEST_BUILD_IN_LOAD);
            self.work_until(context, || clock::now() > end);
            self.free_key_list_if_memory_is_short();
            self.lazy_free = LazyFree::default();
        }
    }

    fn on_flush(&mut self, context: &Context, database: Option<u32>) {
        let keys = context.total_keys();
        let is_empty = keys == 0 && (database.is_none() || !server::may_hide_slots());
        let may_start = self.is_on() && self.is_listening && !self.is_loading;
        match &mut self.key_list {
            // It may have keys that are being loaded aside, so it keeps what it has.
            Some(key_list) if is_empty && self.is_loading => key_list.covers = Some(None),
            _ if is_empty && may_start => self.start_empty(),
            _ => self.policy.on_flush(keys),
        }
    }

    fn free_key_list_if_memory_is_short(&mut self) {
        if let Some(key_list) = self
            .key_list
            .as_mut()
            .filter(|key_list| !key_list.is_empty() && key_list.digests.is_storing())
            && redis::is_memory_short()
        {
            self.lazy_free.digests.push(key_list.digests.take_stored());
        }
    }

    fn tick<L: EventListener>(&mut self, context: &Context) {
        self.free_key_list_if_memory_is_short();
        self.ticks = self.ticks.wrapping_add(1);
        if self.current.is_some()
            && !self.ticks.is_multiple_of(1 + server::databases() / DATABASES_IN_A_TICK)
        {
            return;
        }
        let keys = context.total_keys();
        let key_list = self.key_list.as_ref().filter(|key_list| key_list.digests.is_storing());
        let now = clock::now();
        let reason = match &self.current {
            Some(active) => self.policy.tick(usage_of(&active.filter, key_list, keys), now),
            None => Some(RebuildReason::Urgent),
        };
        match (reason, key_list) {
            _ if self.build.is_some() => {}
            (Some(RebuildReason::Resize), Some(key_list)) => {
                let room = if self.policy.is_in_bulk(now) { 2 } else { 1 };
                self.build = Some(Build::for_links(room * key_list.digests.distinct()));
            }
            (Some(_), _) => self.start_scan::<L>(context, keys),
            (None, _) => self.drop_idle_key_list(),
        }
    }

    fn start_scan<L: EventListener>(&mut self, context: &Context, keys: u64) {
        if !std::mem::replace(&mut self.is_listening, true) {
            redis::listen_to_keys::<L>(context);
        }
        // Keys that are hidden from a scan are left out of the total too.
        if keys == 0 && (context.server_is_starting() || !server::may_hide_slots()) {
            return self.start_empty();
        }
        self.drop_key_list();
        self.key_list = Some(KeyList::default());
        self.build = Some(Build::by_scan());
        self.policy.on_scan_start(keys, clock::now());
    }

    fn start_empty(&mut self) {
        self.discard();
        self.lazy_free.free_small();
        self.current = Some(Build::of_empty_keyspace());
        self.key_list = Some(KeyList::of_empty_keyspace());
        self.policy = RebuildPolicy::new(0, clock::now());
    }

    fn adopt(&mut self, active: ActiveFilter) {
        let is_resized = self.rebuild_reason(&active.filter, self.policy.expected_keys)
            != Some(RebuildReason::Resize);
        self.lazy_free.filters.extend(self.current.replace(active).map(|old| old.filter));
        if is_resized {
            self.drop_idle_key_list();
        }
    }

    fn rebuild_reason(&self, filter: &BloomFilter, keys: u64) -> Option<RebuildReason> {
        self.policy.reason(usage_of(filter, self.key_list.as_ref(), keys), clock::now())
    }

    /// An empty one costs nothing, and lets the first links or a load do without a scan.
    fn drop_idle_key_list(&mut self) {
        let is_wanted = |key_list: &KeyList| {
            key_list.digests.is_storing()
                && (key_list.is_empty() || self.policy.is_in_bulk(clock::now()))
        };
        if !self.key_list.as_ref().is_some_and(is_wanted) {
            self.drop_key_list();
        }
    }

    fn drop_key_list(&mut self) {
        self.lazy_free.digests.extend(self.key_list.take().map(|key_list| key_list.digests));
    }

    fn drop_filters(&mut self) {
        let filters = [
            self.current.take().map(|active| active.filter),
            self.build.take().and_then(Build::abandon),
        ];
        self.lazy_free.filters.extend(filters.into_iter().flatten());
    }

    fn scan(&mut self) -> Option<&mut FullScan> {
        self.build.as_mut()?.scan()
    }

    fn is_on(&self) -> bool {
        self.may_listen && settings::current().bloom
    }
}

fn usage_of(filter: &BloomFilter, key_list: Option<&KeyList>, keys: u64) -> FilterUsage {
    FilterUsage {
        inserted: filter.inserted(),
        capacity: filter.capacity(),
        has_wanted_error_rate: filter.error_rate() == settings::current().bloom_error_rate,
        listed_links: key_list.map(|key_list| key_list.digests.distinct()),
        keys,
    }
}

#[inline]
fn digest_of(name: &[u8], secret: u64) -> Option<Digest> {
    key::link_of(&settings::current().prefix, name).map(|link_key| Digest::of(link_key, secret))
}
