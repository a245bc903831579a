//! A server's own settings, through CONFIG.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use redis::cmd;
use shorten_core::host::policy::ListName;

use super::change::{Change, remarks};
use super::entries::SettingList;
use crate::connection::{ConnectedNode, NodeConnection, RedisFailure, next_reply};
use crate::links::policy::dump;

/// Two operators who change one list at the same moment need a second round.
const MOST_ROUNDS: usize = 10;

/// By name, without `shorten.`.
pub type SettingValues = BTreeMap<String, String>;

pub async fn read_settings(redis: &mut NodeConnection) -> Result<SettingValues> {
    let all: SettingValues = redis.query(cmd("CONFIG").arg("GET").arg("shorten.*")).await?;
    ensure!(!all.is_empty(), RedisFailure::NoModule);
    Ok(all.into_iter().map(|(name, value)| (name["shorten.".len()..].into(), value)).collect())
}

/// Returns what has happened, in words.
pub async fn change(
    node: &mut ConnectedNode,
    name: &str,
    change: &Change,
    saves: bool,
) -> Result<String> {
    let redis = &mut node.redis;
    let settings = read_settings(redis).await?;
    let old = settings.get(name).with_context(|| format!("it has no setting shorten.{name}"))?;
    let new = match change {
        Change::Set(value) => {
            let request = cmd("CONFIG").arg("SET").arg(format!("shorten.{name}")).arg(value).take();
            redis.query::<()>(&request).await.map(|()| value.clone())?
        }
        Change::Add(entries) => edit(redis, name, old, |list, it| list.add(it, entries)).await?,
        Change::Remove(entries) => {
            edit(redis, name, old, |list, it| list.remove(it, entries)).await?
        }
    };
    let mut result = String::from(if new == *old { "unchanged" } else { "changed" });
    result += if saves { save(node).await? } else { ", and not saved for a restart: see --save" };
    if name.ends_with("deny-hosts") && settings.get("deny-existing").is_some_and(|it| it == "no") {
        result += "; existing links still work, because deny-existing is no";
    }
    if let Ok(list) = ListName::parse(name.as_bytes())
        && let Ok(policy) = dump(&mut node.redis).await
    {
        result += &remarks(list, [old, &new].map(|it| list.merge(it, policy.list(list))));
    }
    Ok(result)
}

/// CONFIG cannot be watched. So this reads the value in the step that replaces it, and if someone
/// else has changed it meanwhile, makes the change again on top of theirs.
async fn edit(
    redis: &mut NodeConnection,
    name: &str,
    old: &str,
    change: impl Fn(SettingList, &str) -> String,
) -> Result<String> {
    let list = SettingList::of(name)?;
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
