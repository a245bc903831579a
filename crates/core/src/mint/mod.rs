//! Choosing the code for a URL.

pub mod claim;
pub mod counter;
pub mod plan;
pub mod segments;
pub mod settings;
pub mod strategy;
