//! `shorten-cli config`: the policy, and the module's settings on every primary and replica.

mod change;
mod entries;
mod setting;
mod sync;

use anyhow::{Result, ensure};
use futures_util::future::join_all;
use shorten_core::host::policy::{ListName, Policy};

use super::outcomes::{Lines, Outcomes};
use super::policy::Servers;
use crate::connection::{ConnectedNode, Connector, DiscoveredNode};
use crate::links::policy::ServerList;
use crate::text::terminal::report;
use change::{Change, remarks};
use entries::SettingList;
pub use setting::{SettingValues, read_settings};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: ConfigAction,

    /// Change each server's own setting, even for a list that the policy has
    #[arg(long, global = true)]
    setting: bool,

    /// After changing a setting, run CONFIG REWRITE. That saves the server's whole state, and a
    /// server that gets the module from a flag or an include then does not start
    #[arg(long, global = true)]
    save: bool,
}

#[derive(clap::Subcommand)]
enum ConfigAction {
    /// Show one value in force, or all, for each server
    Get {
        #[arg(value_parser = setting_name)]
        name: Option<String>,
    },
    /// Give a list or a setting this value
    Set {
        #[arg(value_parser = setting_name)]
        name: String,
        value: String,
    },
    /// Add entries to a list
    Add(ListEntries),
    /// Take entries out of a list
    Remove(ListEntries),
    /// Copy the latest policy to every primary
    Sync,
}

#[derive(clap::Args)]
struct ListEntries {
    #[arg(value_parser = setting_name)]
    name: String,
    #[arg(required = true, value_name = "ENTRY")]
    entries: Vec<String>,
}

fn setting_name(text: &str) -> Result<String, &'static str> {
    let name = text.to_ascii_lowercase();
    let name = name.strip_prefix("shorten.").unwrap_or(&name);
    let is_valid =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_valid.then(|| name.into()).ok_or("write it like deny-hosts")
}

/// Returns how many servers were missed.
pub async fn run(Args { action, setting, save }: Args, connector: &Connector) -> Result<u64> {
    let (name, change) = match action {
        ConfigAction::Sync => return sync::run(connector).await,
        ConfigAction::Get { name } => {
            return on_each(connector, async |node| show(node, name.as_deref()).await).await;
        }
        ConfigAction::Set { name, value } => (name, Change::Set(value)),
        ConfigAction::Add(ListEntries { name, entries }) => (name, Change::Add(entries)),
        ConfigAction::Remove(ListEntries { name, entries }) => (name, Change::Remove(entries)),
    };
    if !matches!(change, Change::Set(_)) {
        SettingList::of(&name)?;
    }
    if let Ok(list) = ListName::parse(name.as_bytes())
        && !setting
    {
        return change_policy(connector, list, &change).await;
    }
    let apply = async |node: &mut ConnectedNode| {
        Ok(vec![vec![name.clone(), setting::change(node, &name, &change, save).await?]])
    };
    on_each(connector, apply).await
}

async fn change_policy(connector: &Connector, name: ListName, change: &Change) -> Result<u64> {
    let mut servers = Servers::read(connector).await?;
    if servers.must_sync_first() {
        return Ok(1);
    }
    // The servers' settings are meant to be alike.
    let mut setting = String::new();
    if let Some(server) = servers.primaries.first_mut() {
        setting = server.node.redis.query::<ServerList>(&ServerList::request(name)).await?.setting;
    }
    let describe = |old: &Policy, new: &Policy| {
        let mut text = remarks(name, [old, new].map(|it| name.merge(&setting, it.list(name))));
        if matches!(change, Change::Set(_)) && !setting.is_empty() {
            text += "; the server's own setting has entries too: see config get, and --setting";
        }
        text
    };
    let outcomes = servers.change(name.as_str(), &change.policy_command(name), describe).await;
    let missed = outcomes.print()?;
    let may_be_in_setting = matches!(change, Change::Remove(_)) && !setting.is_empty();
    if missed > 0 && (may_be_in_setting || outcomes.has_refusal(&["MISCONF", "NOREPLICAS"])) {
        report("With --setting, this changes the servers' own settings instead of the policy.");
    }
    Ok(missed)
}

async fn on_each(
    connector: &Connector,
    action: impl AsyncFn(&mut ConnectedNode) -> Result<Lines>,
) -> Result<u64> {
    let visit = async |DiscoveredNode { address, connected }| {
        let outcome = async {
            let mut node = connected?;
            node.hello.check_module()?;
            action(&mut node).await
        };
        (address, outcome.await)
    };
    let outcomes = join_all(connector.topology().await?.into_iter().map(visit)).await;
    Outcomes(outcomes.into_iter().collect()).print()
}

async fn show(node: &mut ConnectedNode, wanted: Option<&str>) -> Result<Lines> {
    let mut settings = read_settings(&mut node.redis).await?;
    settings.retain(|name, _| wanted.is_none_or(|wanted| wanted == name));
    ensure!(!settings.is_empty(), "it has no setting shorten.{}", wanted.unwrap_or_default());
    let mut lines = Lines::new();
    for (name, value) in settings {
        let Ok(list) = ListName::parse(name.as_bytes()) else {
            lines.push(vec![name, value]);
            continue;
        };
        let found: ServerList = node.redis.query(&ServerList::request(list)).await?;
        let own = (!found.setting.is_empty()).then(|| format!("(its own setting: {value})"));
        lines.push([name, found.in_force(list)].into_iter().chain(own).collect());
    }
    Ok(lines)
}
