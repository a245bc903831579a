//! The rules that a link can have, and what they mean for a caller.

mod audit;
mod caps;
pub mod field;
mod rule;
mod rules;
mod status;

pub use audit::{Change, Snapshot};
pub use caps::{Caps, parse_caps};
pub use rule::{EXACT_EXPIRY, Form, MAX_TIME, Rule, RuleValue};
pub use rules::{ALIAS_GRAMMAR, Rules, check_window, cleared_rules};
pub use status::{Count, Purpose, State, Status, Terms, Verdict};
