//! The arithmetic of a link's statistics.

pub mod day;
pub mod ranking;
pub mod totals;
