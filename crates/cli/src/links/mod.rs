//! Links and namespaces as the module's commands show them, and going through all of them.

pub mod bulk;
pub mod cursor;
pub mod days;
pub mod draft;
pub mod filter;
pub mod index;
pub mod keys;
pub mod layout;
pub mod link;
pub mod listed;
pub mod named;
pub mod namespace;
pub mod ordered;
pub mod pages;
pub mod policy;
pub mod rule_inputs;
pub mod selection;
pub mod stats;
pub mod time;
pub mod totals;
