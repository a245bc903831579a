//! Adding entries to a list setting, and taking them out.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use shorten_core::arguments::list;
use shorten_core::url::host_entry;

/// What makes two entries of a list the same.
#[derive(Clone, Copy)]
pub enum ListKind {
    Words,
    Hosts,
    NamespacedHosts,
    /// One entry for each namespace, which a new one replaces.
    ByNamespace,
}

impl ListKind {
    pub fn of(setting: &str) -> Result<Self> {
        Ok(match setting {
            "schemes" | "reserved" => Self::Words,
            "allow-hosts" | "deny-hosts" => Self::Hosts,
            "ns-allow-hosts" | "ns-deny-hosts" => Self::NamespacedHosts,
            "max-links" | "base-url" => Self::ByNamespace,
            _ => bail!("shorten.{setting} is not a list; use config set"),
        })
    }

    pub fn add(self, value: &str, entries: &[String]) -> String {
        let mut items = self.items(value);
        for entry in entries.iter().flat_map(|entry| self.items(entry)) {
            let identity = self.identity(entry);
            match (items.iter().position(|item| self.identity(item) == identity), self) {
                (Some(place), Self::ByNamespace) => items[place] = entry,
                (Some(_), _) => {}
                (None, _) => items.push(entry),
            }
        }
        self.changed(value, &items)
    }

    pub fn remove(self, value: &str, entries: &[String]) -> String {
        let doomed = entries.iter().flat_map(|entry| self.items(entry));
        let doomed: Vec<_> = doomed.map(|entry| self.identity(entry)).collect();
        let mut items = self.items(value);
        items.retain(|item| !doomed.contains(&self.identity(item)));
        self.changed(value, &items)
    }

    /// `value` as it was written, if it has these items already.
    fn changed(self, value: &str, items: &[&str]) -> String {
        if self.items(value) == items { value.into() } else { items.join(" ") }
    }

    fn items(self, text: &str) -> Vec<&str> {
        match self {
            // A base URL may have a comma.
            Self::ByNamespace if text.contains("://") => text.split_whitespace().collect(),
            _ => list::items(text).collect(),
        }
    }

    fn identity(self, entry: &str) -> Vec<u8> {
        let host = |text: &str| host_entry(text).map_or(text.into(), Vec::from);
        match (self, entry.split_once('=').filter(|(name, _)| !name.contains(':'))) {
            (Self::Hosts, _) => host(entry),
            (Self::NamespacedHosts, Some((name, text))) => {
                [name.as_bytes(), b"=", &host(text)].concat()
            }
            (Self::ByNamespace, Some((name, _))) => name.into(),
            (Self::ByNamespace, None) if entry.contains("://") => Vec::new(),
            _ => entry.into(),
        }
    }
}

pub fn namespaces_in(value: &str) -> BTreeSet<&str> {
    list::items(value).filter_map(|entry| Some(entry.split_once('=')?.0)).collect()
}
