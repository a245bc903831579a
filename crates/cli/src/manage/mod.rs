//! The commands of someone who looks after many links, or many servers.

mod bulk;
pub mod check;
pub mod config;
pub mod delete;
pub mod edit;
pub mod erase;
pub mod list;
pub mod namespaces;
mod outcomes;
mod policy;
