//! Which hosts each namespace may link to.

use std::collections::BTreeMap;

use super::host::{host_of, parse_name};
use super::hosts::HostSet;
use crate::arguments::list;
use crate::{Result, key, quote, refuse};

pub struct HostLists {
    pub allowed: HostSet,
    pub denied: HostSet,
    pub allowed_by_namespace: NamespaceHosts,
    pub denied_by_namespace: NamespaceHosts,
    pub denied_by_file: HostSet,
    /// Whether the deny lists also stop links that exist.
    pub denies_existing: bool,
}

impl HostLists {
    pub const NONE: Self = Self {
        allowed: HostSet::NONE,
        denied: HostSet::NONE,
        allowed_by_namespace: NamespaceHosts::NONE,
        denied_by_namespace: NamespaceHosts::NONE,
        denied_by_file: HostSet::NONE,
        denies_existing: false,
    };

    /// Whether a new link of `namespace` may lead to `host`.
    #[inline]
    pub fn check(&self, namespace: &[u8], host: &[u8]) -> Result<()> {
        if let Some((setting, _)) = self.deny_lists(namespace).find(|(_, list)| list.covers(host)) {
            refuse!(DENIED, "the host {} is in shorten.{setting}", quote(host));
        }
        let (setting, allowed) = match self.allowed_by_namespace.0.get(namespace) {
            Some(own) => ("ns-allow-hosts", own),
            None => ("allow-hosts", &self.allowed),
        };
        if allowed.count() > 0 && !allowed.covers(host) {
            refuse!(DENIED, "the host {} is not in shorten.{setting}", quote(host));
        }
        Ok(())
    }

    /// False if no stored link of `namespace` needs to be looked at.
    #[inline]
    pub fn may_block(&self, namespace: &[u8]) -> bool {
        self.denies_existing && self.deny_lists(namespace).any(|(_, list)| list.count() > 0)
    }

    /// Whether a deny list covers a stored link to `url`. Allow lists never stop one.
    pub fn denies(&self, namespace: &[u8], url: &[u8]) -> bool {
        let host = host_of(url);
        self.deny_lists(namespace).any(|(_, list)| list.covers(&host))
    }

    /// The entries of all deny lists.
    pub fn denied_count(&self) -> usize {
        let lists = [&self.denied, &self.denied_by_file].into_iter();
        lists.chain(self.denied_by_namespace.0.values()).map(HostSet::count).sum()
    }

    #[inline]
    fn deny_lists(&self, namespace: &[u8]) -> impl Iterator<Item = (&'static str, &HostSet)> {
        let own = self.denied_by_namespace.0.get(namespace).map(|list| ("ns-deny-hosts", list));
        [("deny-hosts", &self.denied), ("deny-file", &self.denied_by_file)].into_iter().chain(own)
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
