//! Reads the links of a home-grown shortener in the same Redis. It changes none of them.

mod entry_sender;
mod hash;
mod keys;

use anyhow::Result;
use tokio::sync::mpsc::Sender;

use super::entry::Entry;
use crate::connection::Redis;
use entry_sender::EntrySender;

pub enum KeySource<'a> {
    /// The prefix of strings that each hold a URL.
    Keys(&'a str),
    /// The key of a hash from codes to URLs.
    Hash(&'a str),
}

impl KeySource<'_> {
    pub async fn read(
        self,
        redis: &Redis,
        namespace: &str,
        sender: Sender<Vec<Entry>>,
    ) -> Result<()> {
        let module_prefix = redis.prefix().await?;
        let output = EntrySender { namespace, sender };
        match self {
            Self::Keys(prefix) => keys::read(redis, prefix, &module_prefix, &output).await,
            Self::Hash(key) => hash::read(redis, key, &module_prefix, &output).await,
        }
    }
}
