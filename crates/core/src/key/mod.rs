//! Codes, the names of keys, and cluster slots.

pub mod code;
pub mod encoding;
mod name;
pub mod slot;

pub use name::*;
