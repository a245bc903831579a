//! The digests of the link keys, from which a Bloom filter of any size can be built without a scan.
//!
//! It takes three times the Bloom filter's memory. So it is kept only through a load or a scan, and
//! while links arrive in bulk.

use shorten_core::bloom::{Digest, Digests};

use super::active::ProvenSlots;

#[derive(Default)]
pub struct KeyList {
    pub digests: Digests,
    /// Keys of any kind.
    pub keys_seen: u64,
    /// `None` until it is complete.
    pub covers: Option<ProvenSlots>,
}

impl KeyList {
    pub fn of_empty_keyspace() -> Self {
        Self { covers: Some(None), ..Self::default() }
    }

    /// `digest` is that of the link that the key is, or whose statistics it holds.
    #[inline]
    pub fn add(&mut self, digest: Option<Digest>) {
        self.keys_seen += 1;
        if let Some(digest) = digest {
            self.digests.push(digest);
        }
    }

    pub fn other_keys(&self) -> u64 {
        self.keys_seen - self.digests.pushed()
    }

    pub fn is_empty(&self) -> bool {
        self.digests.pushed() == 0
    }
}
