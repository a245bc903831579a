//! What is wrong with the policy of a server, or between servers.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use redis::{InfoDict, cmd};
use shorten_core::host::policy::ListName;

use super::findings::Findings;
use crate::connection::{Address, ConnectedNode};
use crate::links::policy::ServerList;
use crate::manage::policy::can_hold_keys;
use crate::text::terminal::quoted;

const REMEDY: &str = "run shorten-cli config sync";

/// The namespaces that each list names.
pub type NamedNamespaces = BTreeSet<(&'static str, String)>;

pub async fn check(nodes: &mut [(&Address, &mut ConnectedNode)], findings: &mut Findings) {
    let mut faults = find_faults(nodes).await;
    // A replica follows within a second.
    if !faults.is_empty() {
        tokio::time::sleep(Duration::from_secs(1)).await;
        faults = find_faults(nodes).await;
    }
    faults.iter().for_each(|fault| findings.add(fault));
}

async fn find_faults(nodes: &mut [(&Address, &mut ConnectedNode)]) -> Vec<String> {
    let mut faults = Vec::new();
    let mut copies = Vec::new();
    for (address, node) in nodes {
        match read(node).await {
            Ok(Some((version, digest, fault))) => {
                faults.extend(fault.map(|fault| format!("{address}: {fault}")));
                copies.push((version, digest, *address));
            }
            Ok(None) => {}
            Err(error) => faults.push(format!("{address}: {error:#}")),
        }
    }
    let Some((latest, wanted, holder)) = copies.iter().max() else { return faults };
    for (version, _, address) in copies.iter().filter(|(_, digest, _)| digest != wanted) {
        let fault = if *version == 0 {
            "lacks the policy".into()
        } else {
            format!("has another policy, of version {version}")
        };
        faults.push(format!("{address}: it {fault}, and {holder} has version {latest}; {REMEDY}"));
    }
    faults
}

/// Its version, its digest and what is wrong with its key. `None` for a release without a policy.
async fn read(node: &mut ConnectedNode) -> Result<Option<(u64, String, Option<String>)>> {
    let info: InfoDict = node.redis.query(cmd("INFO").arg("shorten")).await?;
    let field = |name| info.get::<String>(&format!("shorten_policy_{name}")).unwrap_or_default();
    let fault = match &*field("state") {
        "damaged" => Some(format!(
            "the policy's key is damaged: {}; {REMEDY}, or if no server has it, restore a backup",
            field("error")
        )),
        "unsaved" if can_hold_keys(node).await? => {
            Some(format!("the policy's key has gone, so a restart would lose the policy; {REMEDY}"))
        }
        _ => None,
    };
    Ok(field("version").parse().ok().map(|version| (version, field("digest"), fault)))
}

pub async fn named_namespaces(node: &mut ConnectedNode) -> Result<NamedNamespaces> {
    let mut named = NamedNamespaces::new();
    for &list in ListName::ALL {
        let text = node.redis.query::<ServerList>(&ServerList::request(list)).await?.in_force(list);
        let names = list.split(&text).into_iter().filter_map(|entry| list.namespace_of(entry));
        named.extend(names.map(|name| (list.as_str(), name.to_owned())));
    }
    Ok(named)
}

/// `real` are the namespaces that have keys.
pub fn check_case(named: &NamedNamespaces, real: &BTreeSet<String>, findings: &mut Findings) {
    for (list, name) in named.iter().filter(|(_, name)| !real.contains(name)) {
        if let Some(real) = real.iter().find(|real| real.eq_ignore_ascii_case(name)) {
            let [name, real] = [name, real].map(|name| quoted(name));
            findings.add(&format!(
                "{list} has an entry for {name}, which does not apply to the namespace {real}: letter case counts"
            ));
        }
    }
}
