//! The Bloom filter in use, the one being built, and how the server's events change them.

use std::time::Duration;

use shorten_core::bloom::BloomFilter;
use shorten_core::key;

use super::build::Build;
use super::census::Census;
use super::need::Gauge;
use super::view::View;
use crate::host::background::Slice;
use crate::host::{server, settings};
use crate::redis::{self, Context, InfoSection, KeyEvent, Listener, ServerEvent, log_notice};

pub struct Upkeep {
    current: Option<View>,
    build: Option<Build>,
    /// Bloom filters that are being freed, a shard at a time.
    retired: Vec<BloomFilter>,
    gauge: Gauge,
    longest_slice: Duration,

    is_loading: bool,
    is_listening: bool,
    may_listen: bool,
}

impl Upkeep {
    pub fn new(context: &Context) -> Self {
        let may_listen = server::databases() == 1 || context.release().is_known_to_bear_listeners();
        if !may_listen {
            log_notice(
                "the Bloom filter is off, because on this Valkey release it could break MOVE and COPY; to turn it on, use Valkey 8.1.9, 9.0.5, 9.1.1 or later, or only one database",
            );
        }
        Self {
            current: None,
            build: None,
            retired: Vec::new(),
            gauge: Gauge::new(),
            longest_slice: Duration::ZERO,
            is_loading: false,
            is_listening: false,
            may_listen,
        }
    }

    #[inline]
    pub fn view(&self) -> Option<&View> {
        self.current.as_ref()
    }

    #[inline]
    pub fn on_key_event(&mut self, context: &Context, name: &[u8], event: KeyEvent) {
        self.gauge.count_key(event);
        let Some(link_key) = key::link_of(&settings::current().prefix, name) else { return };
        if event == KeyEvent::Arrived {
            if let Some(view) = &mut self.current {
                view.filter.insert(link_key);
            }
            if let Some(build) = &mut self.build {
                build.on_arrival(link_key);
            }
        }
        if link_key.len() == name.len() {
            let database = context.database();
            self.gauge.count_link(database, event);
            if let Some(build) = &mut self.build {
                build.count(database, event);
            }
        } else if event != KeyEvent::Arrived {
            self.gauge.count_removed_statistics();
        }
    }

    pub fn on_server_event<L: Listener>(&mut self, context: &Context, event: ServerEvent) {
        match event {
            ServerEvent::LoadStarted | ServerEvent::LoadEnded => {
                self.is_loading = event == ServerEvent::LoadStarted;
                self.discard();
            }
            ServerEvent::DatabasesSwapped(first, second) => {
                self.gauge.census.swap(first, second);
                self.build.iter_mut().for_each(|build| build.follow_swap(first, second));
            }
            ServerEvent::Flushed(database) => {
                self.gauge.on_flush(context, database);
                match (database, &mut self.build) {
                    (Some(database), Some(build)) => _ = build.census.flush(database),
                    _ => self.abandon_build(),
                }
            }
            ServerEvent::ConfigChanged if !self.is_on() => self.discard(),
            ServerEvent::Tick => self.tick::<L>(context),
            ServerEvent::ConfigChanged | ServerEvent::RoleChanged | ServerEvent::FlushStarted => {}
        }
    }

    /// Runs one slice of whatever there is to do.
    pub fn work(&mut self, context: &Context, slice: &Slice) {
        let mut has_stepped = false;
        while self.has_work() && !slice.is_over() {
            if let Some(filter) = self.retired.last_mut() {
                if !filter.free_shard() {
                    self.retired.pop();
                }
                continue;
            }
            has_stepped = true;
            if let Some(build) = self.build.take_if(|build| !build.step(context)) {
                let other_keys = build.other_keys;
                let (view, census) = build.finish();
                self.adopt(view, census, other_keys);
            }
        }
        if let Some(build) = self.build.as_mut().filter(|_| has_stepped) {
            build.pause();
        }
        self.longest_slice = self.longest_slice.max(slice.length());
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
        let is_due = match &self.current {
            Some(view) => self.gauge.need(&view.filter).is_some(),
            None => self.is_on(),
        };
        let filters = self.retired.iter().chain(self.current.iter().map(|view| &view.filter));
        let bytes = filters.map(BloomFilter::bytes).chain(self.build.iter().map(Build::bytes));
        section.add(c"bloom_state", state);
        section.add(c"bloom_in_use", u8::from(self.current.is_some()));
        section.add(c"bloom_bytes", bytes.sum::<usize>());
        section.add(c"bloom_work_pending", u8::from(self.has_work() || is_due));
        section.add(c"bloom_longest_slice_us", self.longest_slice.as_micros());
    }

    fn tick<L: Listener>(&mut self, context: &Context) {
        let should_build = match &self.current {
            Some(view) => self.gauge.tick(context, &view.filter),
            None => self.is_on() && !self.is_loading,
        };
        if should_build && self.build.is_none() {
            self.start_build::<L>(context);
        }
    }

    fn start_build<L: Listener>(&mut self, context: &Context) {
        if !std::mem::replace(&mut self.is_listening, true) {
            redis::listen_to_keys::<L>(context);
        }
        let links = self.gauge.on_build_start(context).filter(|_| self.current.is_some());
        // Keys that are hidden from a scan are left out of the total too.
        let total_is_true = context.server_is_starting() || !server::may_hide_slots();
        if total_is_true && context.total_keys() == 0 {
            self.adopt(Build::empty(), Census::default(), 0);
        } else {
            self.build = Some(Build::new(links));
        }
    }

    fn adopt(&mut self, view: View, census: Census, other_keys: u64) {
        self.retired.extend(self.current.replace(view).map(|old| old.filter));
        self.gauge.on_build_end(census, other_keys);
    }

    fn abandon_build(&mut self) {
        self.retired.extend(self.build.take().and_then(Build::abandon));
    }

    pub fn has_work(&self) -> bool {
        self.build.is_some() || !self.retired.is_empty()
    }

    fn is_on(&self) -> bool {
        self.may_listen && settings::current().bloom
    }
}
