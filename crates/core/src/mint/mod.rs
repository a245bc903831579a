//! Choosing the code for a URL.

pub mod claim;
pub mod counter;
pub mod id_record;
pub mod plan;
pub mod random;
pub mod segments;
pub mod settings;
pub mod strategy;
