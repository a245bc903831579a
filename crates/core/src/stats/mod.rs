//! A link's statistics, in their two stored forms: one packed string while they are small, and
//! then a hash and a HyperLogLog.

pub mod day;
mod dimension;
pub mod hash;
pub mod hyperloglog;
mod packing;
pub mod ranking;
mod statistics;
#[cfg(test)]
mod tests;
pub mod totals;
mod visit;

pub use dimension::Dimension;
pub use packing::{STATS_MARKER, count_in_packed, is_small, packed_visits};
pub use statistics::{MAX_DAYS, Statistics};
pub use visit::Visit;
