//! What is wrong with a server, or between servers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use redis::{InfoDict, cmd};
use shorten_core::arguments::list;

use super::findings::Findings;
use super::policy::{self, NamedNamespaces};
use super::users;
use crate::connection::{Address, ConnectedNode, DiscoveredNode, RedisFailure};
use crate::manage::config::{SettingValues, read_settings};
use crate::text::terminal::{quoted, report};

/// These are meant to differ, or may: the file's content is compared instead of its path.
const OWN_SETTINGS: [&str; 2] = ["worker-id", "deny-file"];

struct NodeConfig {
    address: Address,
    node: ConnectedNode,
    settings: SettingValues,
    policy_fingerprint: Option<String>,
}

pub struct ServersSeen {
    /// Whether every server answered and has the module.
    pub can_read_links: bool,
    pub named: NamedNamespaces,
}

pub async fn check(topology: Vec<DiscoveredNode>, findings: &mut Findings) -> ServersSeen {
    let size = topology.len();
    let mut states = Vec::new();
    for DiscoveredNode { address, connected } in topology {
        match async { inspect(&address, connected?, findings).await }.await {
            Ok(state) => states.push(state),
            Err(error) => findings.add(&format!("{address}: {error:#}")),
        }
    }
    let before = findings.count;
    compare_settings(&states, findings);
    let mut nodes = Vec::from_iter(states.iter_mut().map(|it| (&it.address, &mut it.node)));
    policy::check(&mut nodes, findings).await;
    if findings.count == before {
        compare_deny_files(&states, findings);
    }
    let named = check_tenants(&mut states, findings).await;
    ServersSeen { can_read_links: states.len() == size, named }
}

/// These need more permissions, and are left out without them.
async fn check_tenants(states: &mut [NodeConfig], findings: &mut Findings) -> NamedNamespaces {
    let mut named = NamedNamespaces::new();
    let mut faults = BTreeSet::new();
    let mut unchecked = BTreeSet::new();
    for NodeConfig { address, node, settings, .. } in states {
        let prefix = settings.get("prefix").map_or("", String::as_str);
        let users = users::check(&mut node.redis, prefix).await.map(|found| faults.extend(found));
        let mut outcomes = vec![("ACL users", users)];
        if node.hello.check_module().is_ok() {
            let lists = policy::named_namespaces(node).await.map(|found| named.extend(found));
            outcomes.push(("namespaces in the lists", lists));
        }
        for (what, outcome) in outcomes {
            let Err(error) = outcome else { continue };
            if matches!(error.downcast_ref(), Some(RedisFailure::Refused { .. })) {
                unchecked.insert(format!("The {what} were not checked: {error:#}"));
            } else {
                faults.insert(format!("{address}: {error:#}"));
            }
        }
    }
    unchecked.iter().for_each(report);
    faults.iter().for_each(|fault| findings.add(fault));
    named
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
        node,
        settings,
        policy_fingerprint: info.get("shorten_policy_fingerprint"),
    })
}

fn compare_settings(states: &[NodeConfig], findings: &mut Findings) {
    let names: BTreeSet<&String> = states.iter().flat_map(|state| state.settings.keys()).collect();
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
}

/// The fingerprint covers the settings and the policy too, so those must agree.
fn compare_deny_files(states: &[NodeConfig], findings: &mut Findings) {
    if let Some(groups) = disagreement(states, |state| state.policy_fingerprint.clone()) {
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
