//! Adding entries to a list setting, and taking them out.

use anyhow::{Result, bail};
use shorten_core::arguments::list;
use shorten_core::host::policy::ListName;

/// `None` stands for a list of plain words.
#[derive(Clone, Copy)]
pub struct SettingList(Option<ListName>);

impl SettingList {
    pub fn of(setting: &str) -> Result<Self> {
        match ListName::parse(setting.as_bytes()) {
            Ok(name) => Ok(Self(Some(name))),
            Err(_) if ["schemes", "reserved"].contains(&setting) => Ok(Self(None)),
            Err(_) => bail!("shorten.{setting} is not a list; use config set"),
        }
    }

    pub fn add(self, value: &str, entries: &[String]) -> String {
        let mut items = self.items(value);
        for entry in entries.iter().flat_map(|entry| self.items(entry)) {
            let identity = self.identity(entry);
            match items.iter().position(|item| self.identity(item) == identity) {
                Some(place) => items[place] = entry,
                None => items.push(entry),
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
        self.0.map_or_else(|| list::items(text).collect(), |name| name.split(text))
    }

    fn identity(self, entry: &str) -> String {
        self.0.and_then(|name| name.identity(entry).ok()).unwrap_or_else(|| entry.into())
    }
}
