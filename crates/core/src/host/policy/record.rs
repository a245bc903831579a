//! A policy as it is stored and dumped. docs/storage.md describes the text.

use super::{ListName, Policy};
use crate::arguments::{MAX_NUMBER, list, number_in};
use crate::{Result, refuse};

pub const MAX_POLICY_BYTES: usize = 512 * 1024;
const HEADER: &str = "shorten-policy 1 ";

impl Policy {
    pub fn encode(&self) -> Result<String> {
        let body = format!("version {}\n{}", self.version, self.lines());
        let record = format!("{HEADER}{}\n{body}", checksum(&body));
        if record.len() > MAX_POLICY_BYTES {
            refuse!(
                ERR,
                "the policy would take over {} KiB; put long lists of hosts in shorten.deny-file",
                MAX_POLICY_BYTES / 1024
            );
        }
        Ok(record)
    }

    /// The error never quotes text that is not a policy.
    pub fn decode(record: &[u8]) -> Result<Self> {
        let text = (record.len() <= MAX_POLICY_BYTES).then(|| str::from_utf8(record).ok());
        let parts = text.flatten().and_then(|text| text.strip_prefix(HEADER)?.split_once('\n'));
        let Some((expected, body)) = parts else { refuse!(ERR, "the value is not a policy") };
        if checksum(body) != expected {
            refuse!(ERR, "the policy's checksum is wrong");
        }
        let mut policy = Self::NONE;
        for line in body.trim_end().lines() {
            match line.split_once(' ').unwrap_or((line, "")) {
                ("version", number) => {
                    policy.version = number_in("version", number.as_bytes(), 0..=MAX_NUMBER)?;
                }
                (name, text) => {
                    let name = ListName::parse(name.as_bytes())?;
                    policy.lists[name as usize] = name.entries(text)?;
                }
            }
        }
        policy.check_caps().map(|()| policy)
    }

    /// Equal for policies with the same entries, whatever their versions.
    pub fn digest(&self) -> String {
        checksum(&self.lines())
    }

    fn lines(&self) -> String {
        let names = ListName::ALL.iter().filter(|&&name| !self.list(name).is_empty());
        names.map(|&name| format!("{} {}\n", name.as_str(), self.text(name))).collect()
    }
}

/// A dump that redis-cli has saved ends in one more line break.
fn checksum(text: &str) -> String {
    format!("{:016x}", list::digest_of_item(text.trim_end().as_bytes()))
}
