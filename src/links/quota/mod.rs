//! `shorten.max-links`. It needs no keyspace events, so it works with the Bloom filter off.
//!
//! Each capped namespace has a count that creates raise and purges lower. Links also leave unseen,
//! by expiry, so the count can be too high. A scan in the background corrects it.

mod recount;

use std::ffi::CString;
use std::time::{Duration, Instant};

use shorten_core::{Result, quote, refuse};

use crate::host::background::{self, Job, TimeSlice};
use crate::host::{clock, settings};
use crate::redis::{Context, InfoSection, ServerCell, ServerEvent};
use recount::{Counts, Recount};

/// After a refused create, the next scan waits this long for each key that the last one read. That
/// keeps a tenant at its cap from costing more than a few percent of a core.
const REST_PER_KEY: Duration = Duration::from_micros(10);
const LEAST_REST: Duration = Duration::from_millis(100);
/// While nothing is refused, the rest is this many times as long.
const QUIET_FACTOR: u32 = 10;

static QUOTAS: ServerCell<Quotas> = ServerCell::new(Quotas {
    counts: Counts::new(),
    recount: None,
    rest: None,
    has_refused: false,
    is_loading: false,
});

pub const JOB: Job = Job {
    has_work: || QUOTAS.borrow().recount.is_some(),
    work: |context, slice| QUOTAS.borrow_mut().work(context, slice),
};

#[derive(Default)]
struct Quotas {
    /// Only for the capped namespaces that have been counted.
    counts: Counts,
    recount: Option<Recount>,
    /// When the last scan ended, and how long to wait after it.
    rest: Option<(Instant, Duration)>,
    has_refused: bool,
    is_loading: bool,
}

/// Refuses unless the namespace may have one more link.
#[inline]
pub fn check(namespace: &[u8]) -> Result<()> {
    let Some(&cap) = settings::current().caps.get(namespace) else { return Ok(()) };
    let mut quotas = QUOTAS.borrow_mut();
    let name = || match namespace {
        [] => "the default namespace".into(),
        name => format!("the namespace {}", quote(name)),
    };
    match quotas.counts.get(namespace) {
        Some(&count) if count < cap => Ok(()),
        Some(_) => {
            quotas.has_refused = true;
            refuse!(
                QUOTA,
                "{} has reached its {cap} links in max-links; purge some, or raise the cap",
                name()
            )
        }
        None => refuse!(
            TRYAGAIN,
            "the links of {} are being counted for max-links; retry shortly",
            name()
        ),
    }
}

#[inline]
pub fn on_create(context: &Context, namespace: &[u8], key: &[u8]) {
    let mut quotas = QUOTAS.borrow_mut();
    if let Some(count) = quotas.counts.get_mut(namespace) {
        *count += 1;
    }
    if let Some(recount) = &mut quotas.recount {
        recount.on_create(namespace, context.database(), key);
    }
}

pub fn on_purge(context: &Context, namespace: &[u8], key: &[u8]) {
    let mut quotas = QUOTAS.borrow_mut();
    if let Some(count) = quotas.counts.get_mut(namespace) {
        *count = count.saturating_sub(1);
    }
    if let Some(recount) = &mut quotas.recount {
        recount.on_purge(namespace, context.database(), key);
    }
}

pub fn on_server_event(context: &Context, event: ServerEvent) {
    QUOTAS.borrow_mut().on_server_event(event);
    // In a small database, a new cap then works from the very next command.
    if event == ServerEvent::ConfigChanged {
        background::run_slice(context, &[JOB]);
    }
}

/// Forgets the counts, so that they are made again.
pub fn invalidate() {
    QUOTAS.borrow_mut().forget();
}

pub fn report(section: &InfoSection) {
    let quotas = QUOTAS.borrow();
    for (namespace, cap) in &settings::current().caps {
        let Ok(field) = CString::new([b"quota_", &namespace[..]].concat()) else { continue };
        let count = quotas.counts.get(namespace);
        let links = count.unwrap_or(&0);
        let is_counted = u8::from(count.is_some());
        section.add(&field, format_args!("links={links},max={cap},counted={is_counted}"));
    }
}

impl Quotas {
    fn on_server_event(&mut self, event: ServerEvent) {
        match event {
            ServerEvent::LoadStarted | ServerEvent::LoadEnded { .. } => {
                self.is_loading = event == ServerEvent::LoadStarted;
                self.forget();
            }
            // A replica gets links as plain writes, which it cannot count as they come.
            ServerEvent::RoleChanged => self.forget(),
            ServerEvent::Flushed(None) => {
                self.counts.values_mut().for_each(|count| *count = 0);
                self.recount = None;
            }
            ServerEvent::Flushed(Some(_)) => self.rest = None,
            ServerEvent::DatabasesSwapped(first, second) => {
                self.recount.iter_mut().for_each(|recount| recount.follow_swap(first, second));
            }
            ServerEvent::ConfigChanged => self.drop_uncapped(),
            ServerEvent::Tick | ServerEvent::FlushStarted | ServerEvent::LoadReplacedAll => {}
        }
        if self.recount.is_none() && self.is_due() {
            self.recount = Some(Recount::new());
            self.has_refused = false;
        }
    }

    fn is_due(&self) -> bool {
        let caps = settings::current().caps.len();
        let factor = if self.has_refused { 1 } else { QUIET_FACTOR };
        let has_rested =
            self.rest.is_none_or(|(since, rest)| clock::now() - since >= rest * factor);
        caps > 0 && !self.is_loading && (self.counts.len() < caps || has_rested)
    }

    fn work(&mut self, context: &Context, slice: &TimeSlice) {
        while self.recount.is_some() && !slice.is_over() {
            if let Some(recount) = self.recount.take_if(|recount| !recount.step(context)) {
                let rest = REST_PER_KEY.mul_f64(recount.keys_read as f64).max(LEAST_REST);
                self.counts = recount.counts;
                self.rest = Some((clock::now(), rest));
            }
        }
    }

    fn drop_uncapped(&mut self) {
        let caps = &settings::current().caps;
        let recounted = self.recount.as_mut().map(|recount| &mut recount.counts);
        for counts in recounted.into_iter().chain([&mut self.counts]) {
            counts.retain(|namespace, _| caps.contains_key(namespace));
        }
        self.recount.take_if(|recount| recount.counts.is_empty());
    }

    fn forget(&mut self) {
        self.counts = Counts::new();
        self.recount = None;
    }
}
