//! `SHORTEN.FAULT fault [COUNT microseconds]`: only in builds with the `faults` feature.

use std::time::Duration;

use shorten_core::Result;
use shorten_core::arguments::{Grammar, Keyword};

use super::shared::{Call, Command, Route};
use crate::bloom;
use crate::bloom::fault::{BloomFault, FAULT};
use crate::host::{background, clock};
use crate::redis::{KeyAccess, ServerString, Syntax};

pub struct Fault;

impl Command for Fault {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.fault",
        summary: c"Breaks the module, for its tests.",
        complexity: c"O(1)",
        since: c"0.1.0",
        access: KeyAccess::Read,
        is_fast: true,
        positionals: &["fault"],
        options: &Grammar::of(&[&[Keyword::Count]]),
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        FAULT.replace(match &*call.positionals[0] {
            b"PANIC-IN-BLOOM" => Some(BloomFault::PanicsOnce),
            b"BLOOM-IGNORES-EVENTS" => Some(BloomFault::IgnoresEvents),
            b"VISIT-WITHOUT-USER" => {
                // As another module would call it.
                call.keyspace.context.call(c"SHORTEN.VISIT", &[&ServerString::new(b"docs")])?;
                None
            }
            b"CLOCK" => {
                let step = call.options.number(Keyword::Count, 0..=1_000_000)?;
                clock::fake::set_step(step.map(Duration::from_micros));
                None
            }
            b"BLOOM-SLICE" => {
                background::run_slice(call.context(), &[bloom::JOB]);
                None
            }
            _ => panic!("SHORTEN.FAULT asked for it"),
        });
        call.context().reply_null();
        Ok(())
    }
}
