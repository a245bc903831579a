//! `SHORTEN.FAULT PANIC|PANIC-IN-UPKEEP|NO-UPKEEP|VISIT-WITHOUT-USER`: only in builds with the
//! `faults` feature.

use shorten_core::Result;
use shorten_core::arguments::Grammar;

use super::shared::{Call, Command, Route};
use crate::bloom::fault::{FAULT, UpkeepFault};
use crate::redis::{Access, ServerString, Syntax};

pub struct Fault;

impl Command for Fault {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.fault",
        summary: c"Breaks the module, for its tests.",
        complexity: c"O(1)",
        access: Access::Read,
        is_fast: true,
        positionals: &["fault"],
        options: &Grammar::of(&[]),
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        FAULT.replace(match &*call.positionals[0] {
            b"PANIC-IN-UPKEEP" => Some(UpkeepFault::PanicsOnce),
            b"NO-UPKEEP" => Some(UpkeepFault::HearsNothing),
            b"VISIT-WITHOUT-USER" => {
                // As another module would call it.
                call.keyspace.context.call(c"SHORTEN.VISIT", &[&ServerString::new(b"docs")])?;
                None
            }
            _ => panic!("SHORTEN.FAULT asked for it"),
        });
        call.context().reply_null();
        Ok(())
    }
}
