//! The commands that the API and the console send for a caller. The module decides everything.

mod input;
mod many;
mod rights;
mod rules;
mod service;

pub use input::{LinkChange, NewLink};
pub use many::{BulkProgress, LinkPage, Refusal};
pub use rights::Rights;
pub use rules::RuleChanges;
pub use service::{LinkService, namespace_in, path_of};
