//! A policy whose key has gone is only in the module's memory, which an upgrade would lose.

use anyhow::{Result, ensure};
use redis::{Cmd, InfoDict};

use super::state::ServerState;
use super::{LifecycleError, command};
use crate::connection::NodeConnection;
use crate::links::policy::{dump, restore_command};

/// The command that puts such a policy back, if the server has one.
pub async fn restoring_command(
    redis: &mut NodeConnection,
    state: &ServerState,
) -> Result<Option<Cmd>> {
    if !state.commands.iter().any(|name| name == "shorten.policy") {
        return Ok(None);
    }
    let info: InfoDict = redis.query(&command(&["INFO", "shorten", "replication"])).await?;
    let field = |name| info.get::<String>(name).unwrap_or_default();
    if field("shorten_policy_state") == "saved" || field("shorten_policy_version") == "0" {
        return Ok(None);
    }
    ensure!(
        field("role") == "master",
        LifecycleError("this replica has its policy only in memory; run config sync first".into())
    );
    restore_command(&dump(redis).await?).map(Some)
}
