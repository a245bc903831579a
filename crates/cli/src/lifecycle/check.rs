//! Tries a new file beside the loaded module, in the module's check mode.

use anyhow::{Context, Result, bail};
use redis::Value;
use shorten_core::host::version::Version;

use super::state::{ModuleState, ServerState};
use super::{CHECK_MODULE, LifecycleError, UNCHANGED, command, load_command, unload_command};
use crate::connection::{NodeConnection, next_reply};

/// Returns the file's version, if it takes the server's settings and has the commands that its
/// ACL rules name.
pub async fn try_file(
    redis: &mut NodeConnection,
    file: &str,
    state: &ServerState,
) -> Result<Version> {
    let before = module_count(redis).await.context(UNCHANGED)?;
    let failure = match trial(redis, file, state).await {
        Ok(version) => return Ok(version),
        Err(failure) => failure,
    };
    Err(match module_count(redis).await {
        Ok(after) if after == before => failure.context(UNCHANGED),
        Ok(_) => failure.context(format!("{file} is still loaded; see MODULE LIST")),
        Err(_) => failure.context("the check broke off; see whether the server still runs"),
    })
}

async fn module_count(redis: &mut NodeConnection) -> Result<usize> {
    redis.query::<Vec<Value>>(&command(&["MODULE", "LIST"])).await.map(|modules| modules.len())
}

async fn trial(redis: &mut NodeConnection, file: &str, state: &ServerState) -> Result<Version> {
    let client_id = redis.query(&command(&["CLIENT", "ID"])).await?;
    let mut load =
        load_command(&unique_path(file, client_id), CHECK_MODULE, &state.module.settings);
    let is_named = |command: &&String| state.users.iter().any(|user| user.names(command));
    load.arg("ARGS").arg("CHECK").arg(state.commands.iter().filter(is_named).collect::<Vec<_>>());

    // One transaction, so that no CONFIG REWRITE can see the trial and nothing of it stays.
    let mut trial = vec![load];
    trial.extend(ModuleState::requests(CHECK_MODULE));
    trial.push(unload_command(CHECK_MODULE));
    let replies = &mut redis.transact(&trial).await?.into_iter();
    if next_reply::<()>(replies).is_err() {
        bail!(LifecycleError(format!(
            "{file} failed the check, and the server's log says why. It must be an executable \
             build of the module on the server's machine, not the loaded one, with a check mode, \
             every present setting and every command that an ACL rule names"
        )));
    }
    let tried = ModuleState::from_replies(CHECK_MODULE, replies)?;
    next_reply::<()>(replies).with_context(|| format!("cannot unload {CHECK_MODULE}"))?;
    let lost = tried.lost_settings(&state.module);
    if !lost.is_empty() {
        bail!(LifecycleError(format!("{file} would not keep {}", lost.join(", "))));
    }
    Ok(tried.version)
}

/// The same path, spelled in a way that only `number` gives.
///
/// The dynamic loader answers a path that it has seen with the library it found then, even if
/// another file has been renamed over it since. That includes the paths of earlier checks.
fn unique_path(file: &str, number: u64) -> String {
    let (folder, name) = file.rsplit_once('/').unwrap_or_default();
    let detour = format!("{number:b}").replace('1', "./").replace('0', ".//");
    format!("{folder}/{detour}{name}")
}
