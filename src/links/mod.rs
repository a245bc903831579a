//! Links and their statistics as they are stored, and checked access to their keys.
//! docs/storage.md is the reference for the format.

pub mod audit;
pub mod guesses;
pub mod inventory;
pub mod keyspace;
mod read;
pub mod stats;
mod write;

pub use read::StoredLink;
pub use write::{NewValue, create, creation_time_us};
