//! `shorten.deny-file`: read whole at load, and again in the background whenever it has changed.

mod reading;

use std::time::{Duration, Instant};

use shorten_core::url::{Feed, Hosts};
use shorten_core::{Result, refuse};

use super::background::{Job, Slice};
use super::settings;
use crate::redis::{InfoSection, ServerCell, ServerEvent, log_notice, log_warning};
use reading::{Fault, Reading, Version};

/// A changed file is read once two looks in a row have found it the same.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// A fault may pass without the file changing, as when the server was out of file descriptors.
const RETRY_INTERVAL: Duration = Duration::from_secs(30);

static WATCH: ServerCell<Option<Watch>> = ServerCell::new(None);

pub const JOB: Job = Job {
    has_work: || WATCH.borrow().as_ref().is_some_and(Watch::has_work),
    work: |_, slice| WATCH.borrow_mut().iter_mut().for_each(|watch| watch.work(slice)),
};

struct Watch {
    path: String,
    /// The version that was last read, well or not. `None` stands for a missing file.
    read: Option<Version>,
    seen: Option<Version>,
    last_look: Instant,
    reading: Option<Reading>,
    /// Lists that are being freed, a shard at a time.
    retired: Vec<Hosts>,
    bad_lines: u64,
    fault: Option<(Fault, Instant)>,
    longest_slice: Duration,
}

pub fn load() -> Result<()> {
    let Some((path, reading)) = read_whole()? else { return Ok(()) };
    let mut watch = Watch {
        path,
        read: Some(reading.version),
        seen: Some(reading.version),
        last_look: Instant::now(),
        reading: None,
        retired: Vec::new(),
        bad_lines: 0,
        fault: None,
        longest_slice: Duration::ZERO,
    };
    watch.adopt(reading.feed);
    WATCH.replace(Some(watch));
    Ok(())
}

/// Fails if [`load`] would. An upgrade that found out later could not load the old file again.
pub fn check() -> Result<()> {
    read_whole().map(drop)
}

fn read_whole() -> Result<Option<(String, Reading)>> {
    let path = settings::current().deny_file.clone();
    if path.is_empty() {
        return Ok(None);
    }
    let mut reading = Reading::start(&path).or_else(refuse_load)?;
    while reading.step().or_else(refuse_load)? {}
    Ok(Some((path, reading)))
}

fn refuse_load<T>(fault: Fault) -> Result<T> {
    refuse!(ERR, "shorten.deny-file cannot be read: {fault}")
}

pub fn on_server_event(event: ServerEvent) {
    if event == ServerEvent::Tick {
        WATCH.borrow_mut().iter_mut().for_each(Watch::look);
    }
}

pub fn report(section: &InfoSection) {
    let watch = WATCH.borrow();
    let state = match &*watch {
        None => "off",
        Some(Watch { fault: Some(_), .. }) => "unreadable",
        Some(watch) if watch.seen != watch.read || watch.reading.is_some() => "reading",
        Some(_) => "ready",
    };
    section.add(c"deny_file_state", state);
    if let Some(watch) = &*watch {
        section.add(c"deny_file_error", watch.fault.as_ref().map_or("", |(fault, _)| fault));
        section.add(c"deny_file_bad_lines", watch.bad_lines);
        section.add(c"deny_file_longest_slice_us", watch.longest_slice.as_micros());
    }
}

impl Watch {
    fn has_work(&self) -> bool {
        self.reading.is_some() || !self.retired.is_empty()
    }

    fn look(&mut self) {
        if self.reading.is_some() || self.last_look.elapsed() < LOOK_INTERVAL {
            return;
        }
        self.last_look = Instant::now();
        let now = Version::of(&self.path);
        let is_still = std::mem::replace(&mut self.seen, now) == now;
        let should_retry =
            self.fault.as_ref().is_some_and(|(_, since)| since.elapsed() > RETRY_INTERVAL);
        if is_still && (now != self.read || should_retry) {
            self.read = now;
            match Reading::start(&self.path) {
                Ok(reading) => self.reading = Some(reading),
                Err(fault) => self.keep_last_list(fault),
            }
        }
    }

    fn work(&mut self, slice: &Slice) {
        while self.has_work() && !slice.is_over() {
            if let Some(hosts) = self.retired.last_mut() {
                if !hosts.free_shard() {
                    self.retired.pop();
                }
            } else if let Some(reading) = &mut self.reading {
                match reading.step() {
                    Ok(true) => {}
                    outcome => self.end_reading(outcome.err()),
                }
            }
        }
        self.longest_slice = self.longest_slice.max(slice.length());
    }

    fn end_reading(&mut self, fault: Option<Fault>) {
        let Some(reading) = self.reading.take() else { return };
        // A file that was written meanwhile has a new version, which a later look finds.
        let is_whole = Some(reading.version) == self.read && !reading.was_disturbed(&self.path);
        match fault {
            _ if !is_whole => {}
            Some(fault) => self.keep_last_list(fault),
            None if reading.feed.seems_cut_off => {
                self.keep_last_list(
                    "it seems cut off: its last line has no host and no line break".into(),
                );
            }
            None => return self.adopt(reading.feed),
        }
        self.retired.push(reading.feed.hosts);
    }

    fn adopt(&mut self, feed: Feed) {
        log_notice(&format!("read {} hosts from shorten.deny-file", feed.hosts.count()));
        if let Some(first) = feed.first_bad_line {
            let count = feed.bad_lines;
            log_warning(&format!(
                "skipped {count} bad lines of shorten.deny-file; the first is line {first}"
            ));
        }
        (self.bad_lines, self.fault) = (feed.bad_lines, None);
        self.retired.push(settings::replace_denied_by_file(feed.hosts));
    }

    fn keep_last_list(&mut self, fault: Fault) {
        if self.fault.as_ref().is_none_or(|(known, _)| *known != fault) {
            log_warning(&format!(
                "shorten.deny-file cannot be read, so its last list stays: {fault}"
            ));
        }
        self.fault = Some((fault, Instant::now()));
    }
}
