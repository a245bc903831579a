//! Codes, the names of keys, and cluster slots.

pub mod code;
pub mod encoding;
pub mod id;
mod name;
mod parse;
pub mod policy;
pub mod slot;

pub use name::*;
pub use parse::{LocalName, split};
