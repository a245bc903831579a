//! ACL users who can list the names of keys that they may not read. A link's name holds its code,
//! which for a visit-limited link is a secret.

use std::collections::BTreeSet;

use anyhow::Result;
use redis::{Value, cmd};

use crate::connection::NodeConnection;
use crate::text::terminal::quoted;

/// No key pattern limits these.
const LISTING_COMMANDS: [&[&str]; 3] = [&["scan", "0"], &["keys", "*"], &["randomkey"]];

/// Returns the findings of one server.
pub async fn check(redis: &mut NodeConnection, prefix: &str) -> Result<BTreeSet<String>> {
    let mut findings = BTreeSet::new();
    for line in redis.query::<Vec<Vec<u8>>>(cmd("ACL").arg("LIST")).await? {
        let words = Vec::from_iter(line.split(|&byte| byte == b' '));
        let [_, name, rules @ ..] = &words[..] else { continue };
        if rules.contains(&&b"off"[..]) || rules.iter().any(|rule| reads_all(rule, prefix)) {
            continue;
        }
        let mut granted = Vec::new();
        for command in LISTING_COMMANDS {
            match redis.try_query(cmd("ACL").arg("DRYRUN").arg(name).arg(command)).await {
                Ok(Value::Okay) => granted.push(format!("+{}", command[0])),
                Ok(_) => {}
                // The server has no such command.
                Err(failure) if failure.is_one_of(&["ERR"]) => {}
                Err(failure) => return Err(failure.into()),
            }
        }
        if !granted.is_empty() {
            findings.insert(format!(
                "the user {} has {}, and so sees the secret codes of other namespaces; take that away",
                quoted(&String::from_utf8_lossy(name)),
                granted.join(" ")
            ));
        }
    }
    Ok(findings)
}

fn reads_all(rule: &[u8], prefix: &str) -> bool {
    let rule = String::from_utf8_lossy(rule);
    let Some((access, pattern)) = rule.trim_start_matches('(').split_once('~') else {
        return false;
    };
    let start = pattern.strip_suffix('*').map(|start| start.replace('\\', ""));
    ["", "%R", "%RW"].contains(&access) && start.is_some_and(|start| prefix.starts_with(&start))
}
