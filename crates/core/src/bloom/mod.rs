//! The Bloom filter, when to rebuild it, and the proof of which slots a scan has put into it.

mod digest;
mod filter;
mod rebuild;
mod survey;

pub use digest::{Digest, Digests, Place};
pub use filter::BloomFilter;
pub use rebuild::{FilterUsage, RebuildPolicy, RebuildReason, capacity_for};
pub use survey::{SlotSet, Survey};
