//! A replica with an older module cannot read what a newer primary writes. One of 0.1.0 would even
//! hand a link's record out as its URL.

use anyhow::{Result, bail};
use shorten_core::host::version::Version;

use super::LifecycleError;
use crate::connection::{Connector, DiscoveredNode, NodeConnection};

/// Refuses if the server is a primary, and a replica may have a module before `new`.
pub async fn check(connector: &Connector, redis: &mut NodeConnection, new: Version) -> Result<()> {
    for DiscoveredNode { address, connected } in connector.replicas_below(redis).await? {
        let fault = match connected.map(|node| node.hello.module) {
            Ok(Some(version)) if version < new => {
                format!("has {version}; upgrade the replicas first")
            }
            Ok(_) => continue,
            Err(error) => format!(
                "cannot be asked for its version ({error:#}); if it has {new}, pass --ignore-replicas"
            ),
        };
        bail!(LifecycleError(format!("the replica {address} {fault}")));
    }
    Ok(())
}
