//! The lists that a policy has. Each is also a setting, with the same name and syntax.

use std::collections::BTreeMap;

use strum::{IntoStaticStr, VariantArray};

use crate::arguments::list;
use crate::link::{Caps, EVERY_NAMESPACE, Measure};
use crate::url::{BaseUrls, host_entry};
use crate::{Result, key, quote, refuse};

#[derive(Clone, Copy, Debug, IntoStaticStr, PartialEq, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum ListName {
    BaseUrl,
    AllowHosts,
    DenyHosts,
    NsAllowHosts,
    NsDenyHosts,
    MaxLinks,
    MaxBytes,
}

/// Each entry in its one spelling, under its [identity](ListName::identity).
pub type Entries = BTreeMap<String, String>;

impl ListName {
    pub const ALL: &[Self] = Self::VARIANTS;
    pub const COUNT: usize = Self::ALL.len();

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn parse(name: &[u8]) -> Result<Self> {
        let is_named = |list: &&Self| name.eq_ignore_ascii_case(list.as_str().as_bytes());
        let Some(&list) = Self::ALL.iter().find(is_named) else {
            let known = Vec::from_iter(Self::ALL.iter().map(|list| list.as_str())).join(", ");
            refuse!(ERR, "the policy has no list {}; its lists are {known}", quote(name));
        };
        Ok(list)
    }

    pub fn denies(self) -> bool {
        matches!(self, Self::DenyHosts | Self::NsDenyHosts)
    }

    /// What a list of caps limits.
    pub fn measure(self) -> Option<Measure> {
        match self {
            Self::MaxLinks => Some(Measure::Links),
            Self::MaxBytes => Some(Measure::Bytes),
            _ => None,
        }
    }

    pub fn split(self, text: &str) -> Vec<&str> {
        match self {
            // A URL may have a comma.
            Self::BaseUrl => text.split_whitespace().collect(),
            _ => list::items(text).collect(),
        }
    }

    /// `None` in a list that is for all namespaces. An entry may be only a namespace's name.
    pub fn namespace_of(self, entry: &str) -> Option<&str> {
        let name = entry.split('=').next().unwrap_or_default();
        match self {
            Self::AllowHosts | Self::DenyHosts => None,
            Self::BaseUrl if name.contains(':') => Some(""),
            _ => Some(name),
        }
    }

    /// What two entries have in common if one replaces the other: the host, or in a list with one
    /// value for each namespace, that namespace.
    pub fn identity(self, entry: &str) -> Result<String> {
        match self.namespace_of(entry) {
            Some(EVERY_NAMESPACE) if self.measure().is_some() => Ok(EVERY_NAMESPACE.into()),
            Some(name) if self == Self::BaseUrl || self.measure().is_some() => {
                if !name.is_empty() {
                    key::check_namespace(name.as_bytes())?;
                }
                Ok(name.into())
            }
            _ => self.canonical(entry),
        }
    }

    /// The one spelling of a valid entry.
    pub fn canonical(self, entry: &str) -> Result<String> {
        let host = |text| host_entry(text).map(|name| String::from_utf8_lossy(&name).into_owned());
        let namespace = self.namespace_of(entry).unwrap_or_default();
        Ok(match self {
            Self::AllowHosts | Self::DenyHosts => host(entry)?,
            Self::NsAllowHosts | Self::NsDenyHosts => {
                format!("{namespace}={}", host(key::split_namespaced(entry, "example.com")?.1)?)
            }
            Self::MaxLinks | Self::MaxBytes => {
                format!("{namespace}={}", self.caps(entry)?.of(namespace.as_bytes()).unwrap_or(0))
            }
            Self::BaseUrl => {
                let url = BaseUrls::parse(entry)?.of(namespace.as_bytes())?.to_owned();
                if namespace.is_empty() { url } else { format!("{namespace}={url}") }
            }
        })
    }

    /// There are none in a list of another kind.
    pub fn caps(self, text: &str) -> Result<Caps> {
        self.measure().map_or(Ok(Caps::NONE), |measure| Caps::parse(measure, text))
    }

    pub fn entries(self, text: &str) -> Result<Entries> {
        let mut entries = Entries::new();
        for given in self.split(text) {
            let entry = self.canonical(given)?;
            // The policy's key is read by this function too.
            if !self.canonical(&entry).is_ok_and(|again| again == entry) {
                refuse!(ERR, "{} is not a valid entry", quote(given.as_bytes()));
            }
            let earlier = entries.insert(self.identity(&entry)?, entry.clone());
            if earlier.is_some_and(|earlier| earlier != entry) {
                refuse!(
                    ERR,
                    "{} is a second value for the same namespace",
                    quote(given.as_bytes())
                );
            }
        }
        Ok(entries)
    }

    /// The list that is in force: the policy's entries, and those of the setting that they do not
    /// replace.
    pub fn merge(self, setting: &str, policy: &Entries) -> String {
        let is_replaced = |entry: &&str| {
            !policy.is_empty() && self.identity(entry).is_ok_and(|it| policy.contains_key(&it))
        };
        let mut entries = self.split(setting);
        entries.retain(|entry| !is_replaced(entry));
        entries.extend(policy.values().map(String::as_str));
        entries.join(" ")
    }
}
