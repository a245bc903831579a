//! Choosing the code for a URL.

pub mod claim;
pub mod plan;
pub mod segments;
pub mod strategy;
