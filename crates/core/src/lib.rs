//! The parts of redis-shorten that need no server. docs/design.md says what each folder is for.

#![forbid(unsafe_code)]

pub mod arguments;
pub mod bloom;
pub mod click;
mod error;
pub mod host;
pub mod index;
pub mod key;
pub mod link;
pub mod mint;
pub mod packed;
pub mod stats;
pub mod url;

pub use error::{Error, Result, quote};
