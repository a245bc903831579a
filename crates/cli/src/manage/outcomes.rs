//! What a command has done on each server, and which servers it has missed.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::connection::{Address, RedisFailure};
use crate::text::output::Output;
use crate::text::terminal::{counted, printable, report};

/// The cells of each line to print for one server.
pub type Lines = Vec<Vec<String>>;

#[derive(Default)]
pub struct Outcomes(pub BTreeMap<Address, Result<Lines>>);

impl Outcomes {
    /// Returns how many servers were missed.
    pub fn print(&self) -> Result<u64> {
        let mut output = Output::open(None)?;
        let text = String::from_iter(self.lines().map(|line| line + "\n"));
        let written = output.write(text.as_bytes()).and_then(|()| output.finish());
        match self.report_missed() {
            0 => written.map(|()| 0),
            missed => Ok(missed),
        }
    }

    /// Returns how many there are.
    pub fn report_missed(&self) -> u64 {
        let mut missed = 0;
        for (address, outcome) in &self.0 {
            if let Err(error) = outcome {
                missed += 1;
                report(format_args!("{address} was missed: {error:#}"));
            }
        }
        if missed > 0 {
            report(format_args!("Missed {missed} of {}.", counted(self.0.len() as u64, "server")));
        }
        missed
    }

    /// Whether a server has answered with an error that starts with one of `words`.
    pub fn has_refusal(&self, words: &[&str]) -> bool {
        let mut failures = self.0.values().filter_map(|it| it.as_ref().err()?.downcast_ref());
        failures.any(|failure: &RedisFailure| failure.is_one_of(words))
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(address, outcome)| {
            outcome.iter().flatten().map(move |cells| {
                let cells = Vec::from_iter(cells.iter().map(|cell| printable(cell)));
                format!("{address}\t{}", cells.join("\t"))
            })
        })
    }
}
