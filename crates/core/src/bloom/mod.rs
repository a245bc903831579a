//! The Bloom filter, when to rebuild it, and the proof of which slots a scan has put into it.

mod digest;
mod filter;
mod rebuild;
mod scan_proof;

pub use digest::{Digest, DigestCursor, Digests};
pub use filter::BloomFilter;
pub use rebuild::{FilterUsage, RebuildPolicy, RebuildReason, capacity_for};
pub use scan_proof::{ScanProof, SlotSet};
