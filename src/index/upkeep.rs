//! When to build a new filter, and when to stop trusting the old one.

use std::time::{Duration, Instant};

use shorten_core::bloom::Filter;

use super::build::{Build, capacity_for};
use super::pace::Pace;
use super::view::View;
use crate::redis::{self, Context, InfoSection, KeyEvent, Listener, ServerEvent, log_notice};
use crate::{server, settings};

/// A scan reads the host's keys too. Resting this long for each keeps a few busy links from
/// costing a large database more than a few percent of a core.
const REST_PER_OTHER_KEY: Duration = Duration::from_micros(10);

pub struct Upkeep {
    current: Option<View>,
    build: Option<Build>,
    /// Filters that are being freed, a shard at a time.
    retired: Vec<Filter>,
    pace: Pace,

    /// About how many links there are. It only decides sizes and timing.
    links: u64,
    changes_since_tick: u64,
    rest_until: Instant,

    is_loading: bool,
    is_listening: bool,
    may_listen: bool,
    hides_slots: bool,
}

impl Upkeep {
    pub fn new(context: &Context) -> Self {
        // While any module listens to keys, Valkey 9.1 leaves a client in the wrong database after
        // MOVE or COPY. No release is known to be fixed.
        let may_listen = !(context.is_valkey() && context.in_database(1, || ()).is_some());
        if !may_listen {
            log_notice(
                "the Bloom filter is off: on Valkey with more than one database it would break MOVE and COPY; 'databases 1' turns it on",
            );
        }
        Self {
            current: None,
            build: None,
            retired: Vec::new(),
            pace: Pace::new(),
            links: 0,
            changes_since_tick: 0,
            rest_until: Instant::now(),
            is_loading: false,
            is_listening: false,
            may_listen,
            hides_slots: context.hides_arriving_slots(),
        }
    }

    #[inline]
    pub fn view(&self) -> Option<&View> {
        self.current.as_ref()
    }

    #[inline]
    pub fn on_key_event(&mut self, link_key: &[u8], is_link_itself: bool, event: KeyEvent) {
        let change = u64::from(is_link_itself);
        self.changes_since_tick += change;
        match event {
            KeyEvent::Arrived => {
                self.links += change;
                if let Some(view) = &mut self.current {
                    view.filter.insert(link_key);
                }
                if let Some(build) = &mut self.build {
                    build.on_arrival(link_key);
                }
            }
            KeyEvent::Left => {
                self.links = self.links.saturating_sub(change);
                if let Some(build) = &mut self.build {
                    build.departures += change;
                }
            }
        }
    }

    pub fn on_server_event<L: Listener>(&mut self, context: &Context, event: ServerEvent) {
        match event {
            ServerEvent::LoadStarted | ServerEvent::LoadEnded => {
                self.is_loading = event == ServerEvent::LoadStarted;
                self.discard();
            }
            ServerEvent::DatabasesSwapped => self.build.iter_mut().for_each(Build::rewind),
            // A replica turns its event loop while it frees the keys that a scan would read.
            ServerEvent::FlushStarted => self.pace.pause_until_tick(),
            ServerEvent::Flushed => {
                let keys = context.total_keys();
                self.links = self.links.min(keys);
                if keys == 0 {
                    self.abandon_build();
                }
            }
            ServerEvent::ConfigChanged if !self.is_on() => self.discard(),
            ServerEvent::Tick => self.tick::<L>(context),
            ServerEvent::ConfigChanged | ServerEvent::RoleChanged => {}
        }
    }

    /// Runs one slice of whatever there is to do.
    pub fn work(&mut self, context: &Context) {
        let slice = self.pace.start_slice();
        while self.has_work() && !slice.is_over() {
            if let Some(filter) = self.retired.last_mut() {
                if !filter.free_shard() {
                    self.retired.pop();
                }
            } else if let Some(build) = self.build.take_if(|build| !build.step(context)) {
                self.adopt(build);
            }
        }
        self.pace.end_slice(slice, self.has_work());
    }

    pub fn discard(&mut self) {
        self.retired.extend(self.current.take().map(|view| view.filter));
        self.abandon_build();
    }

    pub fn report(&self, section: &InfoSection) {
        let state = match &self.current {
            _ if !self.is_on() => "off",
            Some(_) if self.build.is_none() => "ready",
            _ => "building",
        };
        let filters = self.retired.iter().chain(self.current.iter().map(|view| &view.filter));
        let bytes = filters.map(Filter::bytes).chain(self.build.iter().map(Build::bytes));
        section.add(c"bloom_state", state);
        section.add(c"bloom_in_use", u8::from(self.current.is_some()));
        section.add(c"bloom_bytes", bytes.sum::<usize>());
        section.add(c"bloom_work_pending", u8::from(self.has_work() || self.need() != Need::None));
        section.add(c"bloom_longest_slice_us", self.pace.longest_slice.as_micros());
    }

    fn tick<L: Listener>(&mut self, context: &Context) {
        // A slot that migrates atomically takes its keys along without a word.
        if server::in_cluster() && self.current.is_some() {
            self.links = self.links.min(context.total_keys());
        }
        // A filter sized in the middle of a bulk change would be wrong again at once.
        let is_calm = std::mem::take(&mut self.changes_since_tick) <= self.links / 500;
        let is_rested = Instant::now() >= self.rest_until;
        let should_build = match self.need() {
            Need::Missing => !self.is_loading,
            Need::Pressing => is_rested,
            Need::Mild => is_rested && is_calm,
            Need::None => false,
        };
        if should_build && self.build.is_none() {
            self.start_build::<L>(context);
        }
        self.pace.tick::<L>(self.has_work());
        if self.has_work() {
            self.work(context);
        }
    }

    fn need(&self) -> Need {
        let Some(View { filter, .. }) = &self.current else {
            return if self.is_on() { Need::Missing } else { Need::None };
        };
        let (inserted, capacity) = (filter.inserted(), filter.capacity());
        let stale = inserted.saturating_sub(self.links);
        if inserted > 5 * capacity || filter.error_rate() != settings::current().bloom_error_rate {
            Need::Pressing
        } else if inserted > capacity
            || stale > (inserted / 4).max(64)
            || capacity > 2 * capacity_for(self.links)
        {
            Need::Mild
        } else {
            Need::None
        }
    }

    fn start_build<L: Listener>(&mut self, context: &Context) {
        if !std::mem::replace(&mut self.is_listening, true) {
            redis::listen_to_keys::<L>(context);
        }
        if (context.server_is_starting() || !self.hides_slots) && context.total_keys() == 0 {
            self.retired.extend(self.current.replace(Build::empty()).map(|view| view.filter));
            self.links = 0;
        } else {
            self.build =
                Some(Build::new(self.current.as_ref().map(|_| self.links), self.hides_slots));
        }
    }

    fn adopt(&mut self, build: Build) {
        self.rest_until = Instant::now() + REST_PER_OTHER_KEY.mul_f64(build.other_keys as f64);
        let departures = build.departures;
        let old = std::mem::replace(&mut self.current, build.into_view());
        self.retired.extend(old.map(|view| view.filter));
        self.links = self
            .current
            .iter()
            .map(|view| view.filter.inserted())
            .sum::<u64>()
            .saturating_sub(departures);
    }

    fn abandon_build(&mut self) {
        self.retired.extend(self.build.take().and_then(Build::into_view).map(|view| view.filter));
    }

    fn has_work(&self) -> bool {
        self.build.is_some() || !self.retired.is_empty()
    }

    fn is_on(&self) -> bool {
        self.may_listen && settings::current().bloom
    }
}

/// How much a new filter is needed.
#[derive(PartialEq)]
enum Need {
    None,
    /// The filter has grown layers, holds many deleted links, or is too large.
    Mild,
    Pressing,
    Missing,
}
