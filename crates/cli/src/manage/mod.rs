//! The commands of someone who looks after many links, or many servers.

pub mod check;
pub mod config;
mod delete;
pub mod erase;
pub mod list;
pub mod namespaces;
mod outcomes;
mod policy;
