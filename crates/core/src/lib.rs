//! The parts of redis-shorten that need no server.

#![forbid(unsafe_code)]

pub mod bloom;
pub mod claim;
pub mod code;
pub mod day;
pub mod encoding;
mod error;
pub mod key;
pub mod options;
pub mod plan;
pub mod ranking;
pub mod release;
pub mod rules;
pub mod segments;
pub mod settings;
pub mod slot;
pub mod status;
pub mod strategy;
pub mod totals;
pub mod url;

pub use error::{Error, Result, quote};
