//! What the user is told: new codes on standard output, everything else on standard error.

use anyhow::Result;
use indicatif::ProgressBar;

use super::entry::{ImportLink, Origin};
use crate::text::output::{BrokenPipe, Output};
use crate::text::terminal::{self, counted, printable, quoted};

/// There may be one beside every link.
const NUMBERS_NAMED: u64 = 10;

#[derive(Default)]
struct ImportTotals {
    links: u64,
    new_codes: u64,
    disabled: u64,
    counters: u64,
    expired: u64,
    numbers: u64,
    refused: u64,
}

pub struct Report {
    progress: ProgressBar,
    new_codes: Output,
    is_dry_run: bool,
    totals: ImportTotals,
}

impl Report {
    pub fn new(progress: ProgressBar, is_dry_run: bool) -> Result<Self> {
        Ok(Self {
            progress,
            new_codes: Output::open(None)?,
            is_dry_run,
            totals: ImportTotals::default(),
        })
    }

    pub fn imported(&mut self, origin: &Origin, link: &ImportLink, code: &str) -> Result<()> {
        self.totals.links += 1;
        if let Some(remark) = &link.remark {
            self.note(origin, &format!("{} {remark}", quoted(code)));
        }
        if let Some(reason) = &link.closed_because {
            self.totals.disabled += 1;
            self.note(origin, &format!("{} was {reason}, so it is disabled here", quoted(code)));
        }
        self.totals.new_codes += u64::from(link.has_new_code);
        if link.has_new_code && !self.is_dry_run {
            let pair = format!("{code}\t{}\n", printable(&link.draft.url));
            return unless_unread(self.new_codes.write(pair.as_bytes()));
        }
        Ok(())
    }

    pub fn counter(&mut self) {
        self.totals.counters += 1;
    }

    pub fn expired(&mut self, origin: &Origin, name: &str) {
        self.totals.expired += 1;
        self.note(origin, &format!("{} has expired, so it is left out", quoted(name)));
    }

    pub fn number(&mut self, origin: &Origin) {
        self.totals.numbers += 1;
        if self.totals.numbers <= NUMBERS_NAMED {
            self.note(origin, "skipped, as it holds a number");
        }
    }

    pub fn refused(&mut self, origin: &Origin, code: Option<&str>, reason: &str) {
        self.totals.refused += 1;
        let subject = code.map(|code| format!(" {}", quoted(code))).unwrap_or_default();
        self.note(origin, &format!("refused{subject}: {reason}"));
    }

    pub fn note(&self, origin: &Origin, note: &str) {
        self.progress.suspend(|| terminal::report(format_args!("{origin}: {note}")));
    }

    pub fn show_progress(&self) {
        self.progress.set_message(counted(self.totals.links, "link"));
    }

    /// Sums up, also after a failure part of the way. Returns how many rows were refused.
    pub fn finish(self, outcome: Result<()>) -> Result<u64> {
        self.progress.finish_and_clear();
        let flushed = unless_unread(self.new_codes.finish());
        let ImportTotals { links, new_codes, disabled, counters, expired, numbers, refused } =
            self.totals;
        if outcome.is_ok() || links > 0 {
            let verb = if self.is_dry_run { "Would import" } else { "Imported" };
            let mut summary = format!("{verb} {}", counted(links, "link"));
            for (count, noun, fate) in [
                (new_codes, "link", " under a new code"),
                (disabled, "restricted link", " disabled"),
                (counters, "id counter", ""),
                (expired, "expired link", " left out"),
                (numbers, "number", " skipped"),
                (refused, "row", " refused"),
            ] {
                if count > 0 {
                    summary += &format!("; {}{fate}", counted(count, noun));
                }
            }
            terminal::report(summary + ".");
        }
        outcome.and(flushed).map(|()| refused)
    }
}

/// `import … | head` must not end the import half way.
fn unless_unread(written: Result<()>) -> Result<()> {
    match written {
        Err(error) if error.is::<BrokenPipe>() => Ok(()),
        written => written,
    }
}
