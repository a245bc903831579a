//! Which hosts each namespace may link to.

use std::collections::BTreeMap;

use super::host::{host_of, parse_name};
use super::hosts::HostSet;
use crate::arguments::list;
use crate::{Result, key, quote, refuse};

pub struct HostLists {
    pub allowed: HostSet,
    pub allowed_by_namespace: NamespaceHosts,
    pub denied_by_policy: DenyLists,
    pub denied_by_settings: DenyLists,
    pub denied_by_file: HostSet,
    /// Whether the settings and the file also stop links that exist. The policy always does.
    pub denies_existing: bool,
}

impl HostLists {
    pub const NONE: Self = Self {
        allowed: HostSet::NONE,
        allowed_by_namespace: NamespaceHosts::NONE,
        denied_by_policy: DenyLists::NONE,
        denied_by_settings: DenyLists::NONE,
        denied_by_file: HostSet::NONE,
        denies_existing: false,
    };

    /// Whether a new link of `namespace` may lead to `host`.
    #[inline]
    pub fn check(&self, namespace: &[u8], host: &[u8]) -> Result<()> {
        if let Some(name) = self.denied_by_policy.covering(namespace, host) {
            refuse!(DENIED, "the host {} is in the policy's {name}", quote(host));
        }
        let in_file = || self.denied_by_file.covers(host).then_some("deny-file");
        if let Some(name) = self.denied_by_settings.covering(namespace, host).or_else(in_file) {
            refuse!(DENIED, "the host {} is in shorten.{name}", quote(host));
        }
        let (name, allowed) = match self.allowed_by_namespace.0.get(namespace) {
            Some(own) => ("ns-allow-hosts", own),
            None => ("allow-hosts", &self.allowed),
        };
        if allowed.count() > 0 && !allowed.covers(host) {
            refuse!(DENIED, "the host {} is not in {name}", quote(host));
        }
        Ok(())
    }

    /// False if no stored link of `namespace` needs to be looked at.
    #[inline]
    pub fn may_block(&self, namespace: &[u8]) -> bool {
        let has_own =
            self.denied_by_settings.apply_to(namespace) || self.denied_by_file.count() > 0;
        (has_own && self.denies_existing) || self.denied_by_policy.apply_to(namespace)
    }

    /// Whether a stored link to `url` is stopped. Allow lists never stop one.
    pub fn blocks(&self, namespace: &[u8], url: &[u8]) -> bool {
        let host = &*host_of(url);
        let is_in = |lists: &DenyLists| lists.covering(namespace, host).is_some();
        is_in(&self.denied_by_policy)
            || (self.denies_existing
                && (is_in(&self.denied_by_settings) || self.denied_by_file.covers(host)))
    }

    /// The entries of all deny lists.
    pub fn denied_count(&self) -> usize {
        self.denied_by_policy.count()
            + self.denied_by_settings.count()
            + self.denied_by_file.count()
    }
}

/// `deny-hosts` and `ns-deny-hosts`.
pub struct DenyLists {
    pub everywhere: HostSet,
    pub by_namespace: NamespaceHosts,
}

impl DenyLists {
    const NONE: Self = Self { everywhere: HostSet::NONE, by_namespace: NamespaceHosts::NONE };

    #[inline]
    fn apply_to(&self, namespace: &[u8]) -> bool {
        self.everywhere.count() > 0 || self.by_namespace.0.contains_key(namespace)
    }

    /// The name of the list that has `host`.
    #[inline]
    fn covering(&self, namespace: &[u8], host: &[u8]) -> Option<&'static str> {
        if self.everywhere.covers(host) {
            return Some("deny-hosts");
        }
        self.by_namespace.0.get(namespace)?.covers(host).then_some("ns-deny-hosts")
    }

    fn count(&self) -> usize {
        self.everywhere.count() + self.by_namespace.0.values().map(HostSet::count).sum::<usize>()
    }
}

/// A list for each namespace that has one. The default namespace has the empty name.
pub struct NamespaceHosts(BTreeMap<Vec<u8>, HostSet>);

impl NamespaceHosts {
    pub const NONE: Self = Self(BTreeMap::new());

    /// From entries `name=host`.
    pub fn parse(text: &str) -> Result<Self> {
        let mut lists = Self::NONE;
        for entry in list::items(text) {
            let (namespace, host) = key::split_namespaced(entry, "example.com")?;
            lists.0.entry(namespace.into()).or_default().insert(&parse_name(host)?);
        }
        Ok(lists)
    }
}
