//! Claiming a code in the keyspace.

pub mod dedupe;
pub mod ids;
pub mod store;
