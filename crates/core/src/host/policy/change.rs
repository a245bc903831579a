//! Changing a policy. Each change gives a new one, so a refusal leaves the old one whole.

use super::{Entries, ListName, Policy};
use crate::arguments::MAX_NUMBER;
use crate::link::audit_value;
use crate::{Result, quote, refuse};

/// The server cuts a line of its log at 1,024 bytes.
const AUDITED_BYTES: usize = 350;

/// What one list has gained and lost.
pub struct Difference<'a> {
    pub name: ListName,
    pub added: Vec<&'a str>,
    pub removed: Vec<&'a str>,
}

impl Policy {
    pub fn set(&self, name: ListName, text: &str) -> Result<Self> {
        self.with_list(name, name.entries(text)?)
    }

    pub fn add(&self, name: ListName, text: &str) -> Result<Self> {
        let mut entries = self.list(name).clone();
        entries.extend(name.entries(text)?);
        self.with_list(name, entries)
    }

    /// `setting` is the server's own list of that name.
    pub fn remove(&self, name: ListName, text: &str, setting: &str) -> Result<Self> {
        let from_setting = name.entries(setting)?;
        let mut entries = self.list(name).clone();
        for entry in name.split(text) {
            let identity = name.identity(entry)?;
            // With another value than the setting's, it asks only to go back to that.
            let is_meant =
                |kept: &&String| name.canonical(entry).ok().is_none_or(|it| it == **kept);
            if let Some(kept) = from_setting.get(&identity).filter(is_meant) {
                refuse!(
                    ERR,
                    "{} would stay in force, because this server's setting shorten.{} has it; take it out of that first",
                    quote(kept.as_bytes()),
                    name.as_str()
                );
            }
            entries.remove(&identity);
        }
        self.with_list(name, entries)
    }

    /// Refuses unless `copy` is this policy, or a later one that keeps every denied host.
    pub fn check_may_become(&self, copy: &Self) -> Result<()> {
        if copy.version <= self.version && copy != self {
            let (own, given) = (self.version, copy.version);
            refuse!(ERR, "this server has version {own} of the policy, and {given} is no later");
        }
        match self.denied_hosts_lost_to(copy).next() {
            Some((name, entry)) => refuse!(
                ERR,
                "that would drop {} from {}; add it to the copy, or remove it here first",
                quote(entry.as_bytes()),
                name.as_str()
            ),
            None => Ok(()),
        }
    }

    /// Each entry of a deny list that `new` lacks.
    pub fn denied_hosts_lost_to<'a>(
        &'a self,
        new: &'a Self,
    ) -> impl Iterator<Item = (ListName, &'a str)> {
        let denied = self.differences(new).filter(|list| list.name.denies());
        denied.flat_map(|list| list.removed.into_iter().map(move |entry| (list.name, entry)))
    }

    /// This policy with the denied hosts of `other` too. If that adds any, it is a later version.
    pub fn with_denied_hosts_of(&self, other: &Self) -> Self {
        let mut joined = self.clone();
        for &name in ListName::ALL.iter().filter(|name| name.denies()) {
            joined.lists[name as usize].extend(other.list(name).clone());
        }
        joined.version = MAX_NUMBER.min(self.version + u64::from(!joined.has_same_entries(self)));
        joined
    }

    /// The lists in which `new` is not the same.
    pub fn differences<'a>(&'a self, new: &'a Self) -> impl Iterator<Item = Difference<'a>> {
        let only_in = |one: &'a Entries, other: &Entries| {
            let entries =
                one.iter().filter(|&(identity, entry)| other.get(identity) != Some(entry));
            entries.map(|(_, entry)| entry.as_str()).collect()
        };
        let names = ListName::ALL.iter().filter(|&&name| self.list(name) != new.list(name));
        names.map(move |&name| Difference {
            name,
            added: only_in(new.list(name), self.list(name)),
            removed: only_in(self.list(name), new.list(name)),
        })
    }

    fn with_list(&self, name: ListName, entries: Entries) -> Result<Self> {
        let mut new = self.clone();
        if entries == *self.list(name) {
            return Ok(new);
        }
        if self.version == MAX_NUMBER {
            refuse!(ERR, "the policy's version would overflow");
        }
        new.version += 1;
        new.lists[name as usize] = entries;
        new.check_caps().map(|()| new)
    }

    /// Only so many namespaces can be capped.
    pub(super) fn check_caps(&self) -> Result<()> {
        let mut lists = ListName::ALL.iter().filter(|name| name.measure().is_some());
        lists.try_for_each(|&name| name.caps(&self.text(name)).map(drop))
    }
}

impl Difference<'_> {
    pub fn audit_line(&self, user: Option<&[u8]>, version: u64) -> String {
        let shown = |entries: &[&str]| {
            let text = entries.join(" ");
            format!("{}:{}", entries.len(), audit_value(Some(text.as_bytes()), AUDITED_BYTES))
        };
        format!(
            "audit: SHORTEN.POLICY user={} version={version} list={} added={} removed={}",
            audit_value(user, AUDITED_BYTES / 4),
            self.name.as_str(),
            shown(&self.added),
            shown(&self.removed)
        )
    }
}
