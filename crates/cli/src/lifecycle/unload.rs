//! `shorten-cli unload`.

use anyhow::{Context, Result, bail};
use redis::Cmd;

use super::state::ServerState;
use super::{LifecycleError, MODULE, UNCHANGED, close_clients, count_closed, unload_command};
use crate::connection::{Connector, NodeConnection, next_reply};
use crate::text::terminal::{counted, report};

#[derive(clap::Args)]
pub struct Args {
    /// Only check that the module can be unloaded
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, connector: &Connector) -> Result<()> {
    let redis = &mut connector.connect_directly().await?;
    let steps = [&close_clients()[..], &[unload_command(MODULE)]].concat();
    prepare(redis, &steps).await.context(UNCHANGED)?;
    if args.dry_run {
        report(format_args!("The module can be unloaded from {connector}."));
        report("That would close its client connections once. Nothing was changed.");
        return Ok(());
    }
    let replies = redis.transact(&steps).await;
    let replies = replies.context("the unload may or may not have happened; see MODULE LIST")?;
    let replies = &mut replies.into_iter();
    let closed = count_closed(replies);
    next_reply::<()>(replies).context("client connections were closed, but the module stays")?;
    report(format_args!("Unloaded the module from {connector}. The links stay, as ordinary keys."));
    report(format_args!("Closed {}.", counted(closed, "client connection")));
    report(
        "Now take its loadmodule line, every shorten.* line and every ACL rule that names its \
         commands out of the configuration and the ACL file. The first would load it again, and \
         the server does not start with only the others.",
    );
    Ok(())
}

async fn prepare(redis: &mut NodeConnection, steps: &[Cmd]) -> Result<()> {
    let state = ServerState::read(redis).await?;
    let in_the_way: Vec<String> = state
        .users_blocking_unload()
        .map(|user| format!("{} has {}", user.name(), user.rules_naming(&state.commands).join(" ")))
        .collect();
    if !in_the_way.is_empty() {
        bail!(LifecycleError(format!(
            "ACL rules name the module's commands: {}. Delete those users, or set their rules \
             again without these",
            in_the_way.join("; ")
        )));
    }
    redis.dry_run(steps).await
}
