//! `shorten.deny-file`: read whole at load, and again in the background whenever it has changed.

mod reader;

use std::time::{Duration, Instant};

use shorten_core::url::{FeedParser, HostSet};
use shorten_core::{Result, refuse};

use super::background::{Job, TimeSlice};
use super::settings;
use crate::redis::{InfoSection, ServerCell, ServerEvent, log_notice, log_warning};
use reader::{FileReader, FileVersion, ReadError};

/// A changed file is read once two polls in a row have found it the same.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// A fault may pass without the file changing, as when the server was out of file descriptors.
const RETRY_INTERVAL: Duration = Duration::from_secs(30);

static WATCHER: ServerCell<Option<FileWatcher>> = ServerCell::new(None);

pub const JOB: Job = Job {
    has_work: || WATCHER.borrow().as_ref().is_some_and(FileWatcher::has_work),
    work: |_, slice| WATCHER.borrow_mut().iter_mut().for_each(|watcher| watcher.work(slice)),
};

struct FileWatcher {
    path: String,
    /// The version that was last read, well or not. `None` stands for a missing file.
    read: Option<FileVersion>,
    seen: Option<FileVersion>,
    last_poll: Instant,
    reader: Option<FileReader>,
    /// Lists that are being freed, a shard at a time.
    lazy_free: Vec<HostSet>,
    bad_lines: u64,
    error: Option<(ReadError, Instant)>,
    longest_slice: Duration,
}

pub fn load() -> Result<()> {
    let Some((path, reader)) = read_whole()? else { return Ok(()) };
    let mut watcher = FileWatcher {
        path,
        read: Some(reader.version),
        seen: Some(reader.version),
        last_poll: Instant::now(),
        reader: None,
        lazy_free: Vec::new(),
        bad_lines: 0,
        error: None,
        longest_slice: Duration::ZERO,
    };
    watcher.adopt(reader.feed);
    WATCHER.replace(Some(watcher));
    Ok(())
}

/// Fails if [`load`] would. An upgrade that found out later could not load the old file again.
pub fn check() -> Result<()> {
    read_whole().map(drop)
}

fn read_whole() -> Result<Option<(String, FileReader)>> {
    let path = settings::current().deny_file.clone();
    if path.is_empty() {
        return Ok(None);
    }
    let mut reader = FileReader::start(&path).or_else(refuse_load)?;
    while reader.step().or_else(refuse_load)? {}
    Ok(Some((path, reader)))
}

fn refuse_load<T>(error: ReadError) -> Result<T> {
    refuse!(ERR, "shorten.deny-file cannot be read: {error}")
}

pub fn on_server_event(event: ServerEvent) {
    if event == ServerEvent::Tick {
        WATCHER.borrow_mut().iter_mut().for_each(FileWatcher::poll);
    }
}

pub fn report(section: &InfoSection) {
    let watcher = WATCHER.borrow();
    let state = match &*watcher {
        None => "off",
        Some(FileWatcher { error: Some(_), .. }) => "unreadable",
        Some(watcher) if watcher.seen != watcher.read || watcher.reader.is_some() => "reading",
        Some(_) => "ready",
    };
    section.add(c"deny_file_state", state);
    if let Some(watcher) = &*watcher {
        section.add(c"deny_file_error", watcher.error.as_ref().map_or("", |(error, _)| error));
        section.add(c"deny_file_bad_lines", watcher.bad_lines);
        section.add(c"deny_file_longest_slice_us", watcher.longest_slice.as_micros());
    }
}

impl FileWatcher {
    fn has_work(&self) -> bool {
        self.reader.is_some() || !self.lazy_free.is_empty()
    }

    fn poll(&mut self) {
        if self.reader.is_some() || self.last_poll.elapsed() < POLL_INTERVAL {
            return;
        }
        self.last_poll = Instant::now();
        let now = FileVersion::of(&self.path);
        let is_still = std::mem::replace(&mut self.seen, now) == now;
        let should_retry =
            self.error.as_ref().is_some_and(|(_, since)| since.elapsed() > RETRY_INTERVAL);
        if is_still && (now != self.read || should_retry) {
            self.read = now;
            match FileReader::start(&self.path) {
                Ok(reader) => self.reader = Some(reader),
                Err(error) => self.keep_last_list(error),
            }
        }
    }

    fn work(&mut self, slice: &TimeSlice) {
        while self.has_work() && !slice.is_over() {
            if let Some(hosts) = self.lazy_free.last_mut() {
                if !hosts.free_shard() {
                    self.lazy_free.pop();
                }
            } else if let Some(reader) = &mut self.reader {
                match reader.step() {
                    Ok(true) => {}
                    outcome => self.end_reading(outcome.err()),
                }
            }
        }
        self.longest_slice = self.longest_slice.max(slice.length());
    }

    fn end_reading(&mut self, error: Option<ReadError>) {
        let Some(reader) = self.reader.take() else { return };
        // A file that was written meanwhile has a new version, which a later poll finds.
        let is_whole = Some(reader.version) == self.read && !reader.was_modified(&self.path);
        match error {
            _ if !is_whole => {}
            Some(error) => self.keep_last_list(error),
            None if reader.feed.seems_cut_off => {
                self.keep_last_list(
                    "it seems cut off: its last line is incomplete and has no line break".into(),
                );
            }
            None => return self.adopt(reader.feed),
        }
        self.lazy_free.push(reader.feed.hosts);
    }

    fn adopt(&mut self, feed: FeedParser) {
        log_notice(&format!("read {} hosts from shorten.deny-file", feed.hosts.count()));
        if let Some(first) = feed.first_bad_line {
            let count = feed.bad_lines;
            log_warning(&format!(
                "skipped {count} bad lines of shorten.deny-file; the first is line {first}"
            ));
        }
        self.bad_lines = feed.bad_lines;
        self.error = None;
        self.lazy_free.push(settings::replace_denied_by_file(feed.hosts));
    }

    fn keep_last_list(&mut self, error: ReadError) {
        if self.error.as_ref().is_none_or(|(known, _)| *known != error) {
            log_warning(&format!(
                "shorten.deny-file cannot be read, so its last list stays: {error}"
            ));
        }
        self.error = Some((error, Instant::now()));
    }
}
