//! Claiming a code in the keyspace.

pub mod counters;
pub mod dedupe;
pub mod id_key;
pub mod store;
