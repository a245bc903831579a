//! A link: its record, the rules that it can have, and what they mean for a caller.

mod audit;
mod caps;
mod fields;
pub mod legacy;
pub mod password;
mod record;
mod rule;
mod rules;
mod search;
mod status;
mod tags;
mod targets;
#[cfg(test)]
mod tests;
mod tokens;

pub(crate) use audit::audit_value;
pub use audit::{AuditEntry, AuditSnapshot};
pub use caps::{Caps, EVERY_NAMESPACE, MAX_CAPS, Measure};
pub use fields::{LinkFields, MAX_CREATOR_BYTES};
pub use record::{Condition, Field, RECORD_MARKER, Record};
pub use rule::{EXACT_EXPIRY, MAX_TIME, MAX_TITLE_BYTES, Rule, RuleType, RuleValue};
pub use rules::{ALIAS_GRAMMAR, RESTORE_GRAMMAR, Rules, check_window, cleared_rules};
pub use search::{MAX_SEARCH_BYTES, MAX_SEARCH_TEXTS, Search};
pub use status::{Availability, CountAs, Decision, Destination, Purpose, Status, StoredState};
pub use tags::{MAX_TAG_BYTES, MAX_TAGS, Tags};
pub use targets::{Audience, Lot, MAX_TARGETS, Targets, device_family, is_shadowed};
pub use tokens::Token;
