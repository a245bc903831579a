//! `SHORTEN.FAULT PANIC|PANIC-IN-UPKEEP|NO-UPKEEP|VISIT-WITHOUT-USER`: only in builds with the
//! `faults` feature.

use shorten_core::Result;

use super::{Call, Command, Route};
use crate::redis::{Access, ServerCell, ServerString, Syntax};

#[derive(Clone, Copy)]
enum Upkeep {
    Works,
    PanicsOnce,
    HearsNothing,
}

static UPKEEP: ServerCell<Upkeep> = ServerCell::new(Upkeep::Works);

pub struct Fault;

impl Command for Fault {
    const SYNTAX: Syntax = Syntax {
        name: "shorten.fault",
        summary: c"Breaks the module, for its tests.",
        complexity: c"O(1)",
        access: Access::Read,
        is_fast: true,
        positionals: &["fault"],
        options: &[],
    };
    const ROUTE: Route = Route::Keyless;

    fn run(call: &mut Call) -> Result<()> {
        UPKEEP.replace(match &*call.positionals[0] {
            b"PANIC-IN-UPKEEP" => Upkeep::PanicsOnce,
            b"NO-UPKEEP" => Upkeep::HearsNothing,
            b"VISIT-WITHOUT-USER" => {
                // As another module would call it.
                call.keyspace.context.call(c"SHORTEN.VISIT", &[&ServerString::new(b"docs")])?;
                Upkeep::Works
            }
            _ => panic!("SHORTEN.FAULT asked for it"),
        });
        call.context().reply_null();
        Ok(())
    }
}

pub fn upkeep_is_broken() -> bool {
    let state = *UPKEEP.borrow();
    match state {
        Upkeep::Works => false,
        Upkeep::HearsNothing => true,
        Upkeep::PanicsOnce => {
            UPKEEP.replace(Upkeep::Works);
            panic!("SHORTEN.FAULT asked for it")
        }
    }
}
