//! `shorten-cli upgrade`.

use anyhow::{Context, Result, bail, ensure};
use redis::Cmd;

use super::acl::AclUser;
use super::state::ServerState;
use super::{
    LifecycleError, MODULE, UNCHANGED, check, close_clients, count_closed, file, load_command,
    policy, replicas, unload_command,
};
use crate::connection::{Connector, NodeConnection, next_reply};
use crate::text::terminal::{counted, report};

#[derive(clap::Args)]
pub struct Args {
    /// The new libshorten.so, as an absolute path on the server's machine
    file: String,

    /// Only check that the upgrade would work
    #[arg(long)]
    dry_run: bool,

    /// Do not check that a primary's replicas have the new release already
    #[arg(long)]
    ignore_replicas: bool,
}

pub async fn run(
    Args { file, dry_run, ignore_replicas }: Args,
    connector: &Connector,
) -> Result<()> {
    ensure!(file.starts_with('/'), "{file} is not an absolute path on the server's machine");
    file::inspect(&file)?;
    let redis = &mut connector.connect_directly().await?;
    let old = prepare(redis, &file).await.context(UNCHANGED)?;
    let restore = policy::restoring_command(redis, &old).await.context(UNCHANGED)?;
    let version = check::try_file(redis, &file, &old).await?;
    if !ignore_replicas {
        replicas::check(connector, redis, version).await.context(UNCHANGED)?;
    }
    let change = format!("from {} to {version} ({file})", old.module.version);
    let kept = format!(
        "{} and the rules of {}",
        counted(old.module.settings.len() as u64, "setting"),
        counted(old.users.len() as u64, "ACL user")
    );
    if dry_run {
        report(format_args!("{connector} can be upgraded {change}, keeping {kept}."));
        report("That would close its client connections once. Nothing was changed.");
    } else {
        // Stored before the swap, it is in force from the first command. A node without slots
        // cannot store it, and needs it again afterwards.
        if let Some(restore) = &restore {
            redis.query::<()>(restore).await.context(UNCHANGED)?;
        }
        let closed = swap(redis, &file, &old).await?;
        if let Some(restore) = &restore {
            let restored = redis.query::<()>(restore).await;
            restored.with_context(|| format!("{file} is loaded, but it needs config sync"))?;
        }
        let compared = compare(redis, &old).await;
        compared.with_context(|| format!("{file} is loaded, but the server needs a look"))?;
        report(format_args!("Upgraded {connector} {change}, keeping {kept}."));
        report(format_args!("Closed {}.", counted(closed, "client connection")));
    }
    if old.module.path != file {
        report(format_args!(
            "After the upgrade, make loadmodule in the server's configuration name {file} in place \
             of {}, or a restart undoes it. CONFIG REWRITE does that.",
            old.module.path
        ));
    }
    Ok(())
}

/// Returns the server's state, if it would take every step.
async fn prepare(redis: &mut NodeConnection, file: &str) -> Result<ServerState> {
    let old = ServerState::read(redis).await?;
    redis.dry_run(&steps(file, &old)).await?;
    Ok(old)
}

/// No client runs between these, so none meets the looser rules or the missing module.
fn steps(file: &str, old: &ServerState) -> Vec<Cmd> {
    let strip = old.users_blocking_unload().map(|user| user.without(&old.commands).apply());
    strip
        .chain(close_clients())
        .chain([unload_command(MODULE)])
        .chain(load_steps(file, old))
        .collect()
}

fn load_steps(file: &str, old: &ServerState) -> Vec<Cmd> {
    let load = load_command(file, MODULE, &old.module.settings);
    [load].into_iter().chain(old.users_blocking_unload().map(AclUser::apply)).collect()
}

/// Returns the number of connections that it closed.
async fn swap(redis: &mut NodeConnection, file: &str, old: &ServerState) -> Result<u64> {
    let replies = redis.transact(&steps(file, old)).await;
    let replies = replies.context("the upgrade may or may not have happened; see MODULE LIST")?;
    let replies = &mut replies.into_iter().skip(old.users_blocking_unload().count());
    let closed = count_closed(replies);
    if let Err(refusal) = next_reply::<()>(replies) {
        compare(redis, old).await.context("the unload was refused, and the server needs a look")?;
        return Err(refusal).context("client connections were closed, but the old module stays");
    }
    if next_reply::<()>(replies).is_err() {
        let outcome = roll_back(redis, old).await;
        bail!(LifecycleError(format!(
            "{file} passed the check but did not load, and the server's log says why; {outcome}"
        )));
    }
    Ok(closed)
}

/// For what no check can see, such as a file that changes after it. Returns how it went.
async fn roll_back(redis: &mut NodeConnection, old: &ServerState) -> String {
    let path = &old.module.path;
    let attempt = redis.transact(&load_steps(path, old)).await;
    if attempt.is_ok() && compare(redis, old).await.is_ok() {
        return format!("{path} is loaded again, with its settings and ACL rules");
    }
    for (name, value) in &old.module.settings {
        report(format_args!("{MODULE}.{name} \"{value}\""));
    }
    old.users_blocking_unload().for_each(|user| report(user.typed()));
    format!(
        "going back to {path} failed too. Restart the server with a file that works, or load one \
         and restore the settings and ACL rules above"
    )
}

/// Fails unless every setting and every user is as in `old`.
async fn compare(redis: &mut NodeConnection, old: &ServerState) -> Result<()> {
    let new = ServerState::read(redis).await?;
    let mut lost = new.module.lost_settings(&old.module);
    let has_changed = |user: &&AclUser| !new.users.iter().any(|now| now.is_same_as(user));
    let describe = |user: &AclUser| format!("the user {} (it had: {})", user.name(), user.typed());
    lost.extend(old.users.iter().filter(has_changed).map(describe));
    ensure!(lost.is_empty(), LifecycleError(format!("not as before: {}", lost.join(", "))));
    Ok(())
}
