//! What is wrong with a server, or between servers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use redis::{InfoDict, cmd};
use shorten_core::arguments::list;

use super::Findings;
use crate::connection::{Address, ConnectedNode, DiscoveredNode};
use crate::manage::config::{SettingValues, read_settings};
use crate::text::terminal::quoted;

/// These are meant to differ, or may: the file's content is compared instead of its path.
const OWN_SETTINGS: [&str; 2] = ["worker-id", "deny-file"];

struct NodeConfig {
    address: Address,
    settings: SettingValues,
    policy_fingerprint: Option<String>,
}

/// Returns whether every server answered and has the module.
pub async fn check(topology: Vec<DiscoveredNode>, findings: &mut Findings) -> bool {
    let size = topology.len();
    let mut states = Vec::new();
    for DiscoveredNode { address, connected } in topology {
        match async { inspect(&address, connected?, findings).await }.await {
            Ok(state) => states.push(state),
            Err(error) => findings.add(&format!("{address}: {error:#}")),
        }
    }
    compare(&states, findings);
    states.len() == size
}

async fn inspect(
    address: &Address,
    mut node: ConnectedNode,
    findings: &mut Findings,
) -> Result<NodeConfig> {
    let settings = read_settings(&mut node.redis).await?;
    if let Err(mismatch) = node.hello.check_module() {
        findings.add(&format!("{address}: {mismatch}"));
    }
    let info: InfoDict = node.redis.query(cmd("INFO").arg("shorten")).await?;
    if let Some(policy) =
        node.info.get::<String>("maxmemory_policy").filter(|policy| policy != "noeviction")
    {
        findings
            .add(&format!("{address}: maxmemory-policy {policy} can evict links; use noeviction"));
    }
    if let Some(cause) =
        info.get::<String>("shorten_deny_file_error").filter(|cause| !cause.is_empty())
    {
        findings.add(&format!(
            "{address}: shorten.deny-file cannot be read, so an old list is in force: {cause}"
        ));
    }
    Ok(NodeConfig {
        address: address.clone(),
        settings,
        policy_fingerprint: info.get("shorten_policy_fingerprint"),
    })
}

fn compare(states: &[NodeConfig], findings: &mut Findings) {
    let names: BTreeSet<&String> = states.iter().flat_map(|state| state.settings.keys()).collect();
    let before = findings.count;
    for name in names.into_iter().filter(|name| !OWN_SETTINGS.contains(&name.as_str())) {
        let value = |state: &NodeConfig| {
            // The order of a list's entries does not matter.
            let mut items: Vec<&str> = list::items(state.settings.get(name)?).collect();
            items.sort_unstable();
            Some(items.join(" "))
        };
        if let Some(groups) = disagreement(states, value) {
            findings.add(&format!("shorten.{name} differs: {groups}"));
        }
    }
    if findings.count == before
        && let Some(groups) = disagreement(states, |state| state.policy_fingerprint.clone())
    {
        findings.add(&format!(
            "the hosts of shorten.deny-file differ; the policy fingerprint is {groups}"
        ));
    }
}

/// Each value and the servers that have it, unless all have the same.
fn disagreement(
    states: &[NodeConfig],
    value_of: impl Fn(&NodeConfig) -> Option<String>,
) -> Option<String> {
    let mut groups = BTreeMap::<_, Vec<String>>::new();
    for state in states {
        groups.entry(value_of(state)).or_default().push(state.address.to_string());
    }
    let describe = |(value, servers): (&Option<String>, &Vec<String>)| {
        format!("{} on {}", value.as_deref().map_or("unknown".into(), quoted), servers.join(", "))
    };
    (groups.len() > 1).then(|| groups.iter().map(describe).collect::<Vec<_>>().join("; "))
}
