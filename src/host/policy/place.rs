//! Where a copy of the policy can be stored.

use shorten_core::Result;
use shorten_core::host::cluster::OwnSlots;
use shorten_core::host::policy::MAX_POLICY_BYTES;
use shorten_core::key::{policy, slot};

use crate::host::{server, settings};
use crate::redis::{Context, KeyType, ServerString, WriteKey};

/// Outside a cluster the slot is 0. The database is 0, unless SWAPDB has moved the key.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub struct Place {
    pub database: u32,
    pub slot: u16,
}

impl Place {
    pub fn in_slot(slot: u16) -> Self {
        Self { database: 0, slot }
    }

    pub fn all() -> Vec<Self> {
        if server::in_cluster() {
            (0..slot::COUNT as u16).map(Self::in_slot).collect()
        } else {
            (0..server::databases()).map(|database| Self { database, slot: 0 }).collect()
        }
    }

    pub fn key_name(self) -> ServerString {
        ServerString::new(&policy::key_name(&settings::current().prefix, self.slot))
    }

    /// `inspect` gets nothing for a missing key, and no bytes for a value that cannot be a policy.
    pub fn read<T>(self, context: &mut Context, inspect: impl FnOnce(Option<&[u8]>) -> T) -> T {
        // Opened for reading, it would count in the host's `keyspace_hits` and `keyspace_misses`.
        self.open(context, |key| {
            let value = key.string().filter(|value| value.len() <= MAX_POLICY_BYTES);
            inspect((key.kind() != KeyType::Missing).then(|| value.unwrap_or_default()))
        })
    }

    pub fn open<T>(self, context: &mut Context, body: impl FnOnce(&mut WriteKey) -> T) -> T {
        let selected = context.select(self.database);
        body(&mut WriteKey::open(selected.context, self.key_name()))
    }
}

/// The slots in which a key may be written now. One written in a moving slot would break the move.
pub fn own_slots(context: &mut Context) -> Result<OwnSlots> {
    if !server::in_cluster() {
        return Ok(OwnSlots { served: vec![0..=0], moving: Vec::new() });
    }
    Ok(OwnSlots::parse(&server::cluster_nodes(context)?).unwrap_or_default())
}
