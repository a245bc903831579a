//! `shorten-cli config`: the module's settings on every primary and replica.

mod entries;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::join_all;
use redis::cmd;

use crate::connection::{
    ConnectedNode, Connector, DiscoveredNode, NodeConnection, RedisFailure, next_reply,
};
use crate::text::output::Output;
use crate::text::terminal::{counted, printable, report};
use entries::{ListKind, namespaces_in};

/// Two operators who change one list at the same moment need a second round.
const MOST_ROUNDS: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: ConfigAction,
}

#[derive(clap::Subcommand)]
enum ConfigAction {
    /// Show one setting, or all, for each server
    Get {
        #[arg(value_parser = setting_name)]
        name: Option<String>,
    },
    /// Give a setting this value
    Set {
        #[arg(value_parser = setting_name)]
        name: String,
        value: String,
    },
    /// Add entries to a list
    Add(ListChange),
    /// Take entries out of a list
    Remove(ListChange),
}

#[derive(clap::Args)]
struct ListChange {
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

/// By name, without `shorten.`.
pub type SettingValues = BTreeMap<String, String>;

pub async fn read_settings(redis: &mut NodeConnection) -> Result<SettingValues> {
    let all: SettingValues = redis.query(cmd("CONFIG").arg("GET").arg("shorten.*")).await?;
    ensure!(!all.is_empty(), RedisFailure::NoModule);
    Ok(all.into_iter().map(|(name, value)| (name["shorten.".len()..].into(), value)).collect())
}

/// Returns how many servers were missed.
pub async fn run(Args { action }: Args, connector: &Connector) -> Result<u64> {
    if let ConfigAction::Add(change) | ConfigAction::Remove(change) = &action {
        ListKind::of(&change.name)?;
    }
    let visit = async |DiscoveredNode { address, connected }| {
        (address, async { action.run(connected?).await }.await)
    };
    let outcomes = join_all(connector.topology().await?.into_iter().map(visit)).await;

    let mut lines = String::new();
    let mut missed = 0;
    for (address, outcome) in &outcomes {
        match outcome {
            Ok(results) => lines.extend(results.iter().map(|cells| {
                format!(
                    "{address}\t{}\n",
                    cells.iter().map(|cell| printable(cell)).collect::<Vec<_>>().join("\t")
                )
            })),
            Err(error) => {
                missed += 1;
                report(format_args!("{address} was missed: {error:#}"));
            }
        }
    }
    if missed > 0 {
        report(format_args!("Missed {missed} of {}.", counted(outcomes.len() as u64, "server")));
    }
    let mut output = Output::open(None)?;
    let written = output.write(lines.as_bytes()).and_then(|()| output.finish());
    if missed > 0 { Ok(missed) } else { written.map(|()| 0) }
}

impl ConfigAction {
    /// Returns the cells of each line to print for this server.
    async fn run(&self, mut node: ConnectedNode) -> Result<Vec<Vec<String>>> {
        node.hello.check_module()?;
        let mut settings = read_settings(&mut node.redis).await?;
        let name = match self {
            Self::Get { name: None } => {
                return Ok(settings.into_iter().map(|(name, value)| vec![name, value]).collect());
            }
            Self::Get { name: Some(name) } | Self::Set { name, .. } => name,
            Self::Add(change) | Self::Remove(change) => &change.name,
        };
        let old =
            settings.remove(name).with_context(|| format!("it has no setting shorten.{name}"))?;
        let new = match self {
            Self::Get { .. } => return Ok(vec![vec![name.clone(), old]]),
            Self::Set { value, .. } => {
                node.redis
                    .query::<()>(cmd("CONFIG").arg("SET").arg(format!("shorten.{name}")).arg(value))
                    .await?;
                value.clone()
            }
            Self::Add(change) => {
                edit(&mut node.redis, name, &old, |list, value| list.add(value, &change.entries))
                    .await?
            }
            Self::Remove(change) => {
                edit(&mut node.redis, name, &old, |list, value| list.remove(value, &change.entries))
                    .await?
            }
        };
        let mut result = String::from(if new == old { "unchanged" } else { "changed" });
        result += save(&mut node).await?;
        if name.ends_with("deny-hosts")
            && settings.get("deny-existing").is_some_and(|value| value == "no")
        {
            result += "; existing links still work, because deny-existing is no";
        }
        if name == "allow-hosts" && new.trim().is_empty() != old.trim().is_empty() {
            result += if new.trim().is_empty() {
                "; now every host is allowed"
            } else {
                "; now no other host is allowed"
            };
        }
        if name == "ns-allow-hosts" {
            for namespace in namespaces_in(&old).difference(&namespaces_in(&new)) {
                result += &format!("; now allow-hosts applies to \"{namespace}\"");
            }
        }
        Ok(vec![vec![name.clone(), result]])
    }
}

/// CONFIG cannot be watched. So this reads the value in the step that replaces it, and if someone
/// else has changed it meanwhile, makes the change again on top of theirs.
async fn edit(
    redis: &mut NodeConnection,
    name: &str,
    old: &str,
    change: impl Fn(ListKind, &str) -> String,
) -> Result<String> {
    let list = ListKind::of(name)?;
    let setting = format!("shorten.{name}");
    let mut expected = old.to_owned();
    let mut new = change(list, old);
    for _ in 0..MOST_ROUNDS {
        let steps = [
            cmd("CONFIG").arg("GET").arg(&setting).take(),
            cmd("CONFIG").arg("SET").arg(&setting).arg(&new).take(),
        ];
        let replies = &mut redis.transact_even_if_full(&steps).await?.into_iter();
        let found = next_reply::<SettingValues>(replies)?.into_values().next().unwrap_or_default();
        next_reply::<()>(replies)?;
        if found == expected {
            return Ok(new);
        }
        expected = std::mem::replace(&mut new, change(list, &found));
    }
    bail!("others keep changing {setting}; compare it on all servers")
}

/// Also for a value that was in force already, which may never have been saved.
async fn save(node: &mut ConnectedNode) -> Result<&'static str> {
    if node.info.get::<String>("config_file").is_none_or(|path| path.is_empty()) {
        return Ok(", but lost at a restart: the server has no configuration file");
    }
    let saved = node.redis.query::<()>(cmd("CONFIG").arg("REWRITE")).await;
    saved.map(|()| " and saved").context("the value is in force, but a restart would lose it")
}
