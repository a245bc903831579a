//! A change to one list or setting, and what it means beyond its own entries.

use std::collections::BTreeSet;

use redis::Cmd;
use shorten_core::host::policy::ListName;

use crate::links::policy;

pub enum Change {
    Set(String),
    Add(Vec<String>),
    Remove(Vec<String>),
}

impl Change {
    pub fn policy_command(&self, name: ListName) -> Cmd {
        let (verb, words) = match self {
            Self::Set(value) => ("SET", std::slice::from_ref(value)),
            Self::Add(entries) => ("ADD", &entries[..]),
            Self::Remove(entries) => ("REMOVE", &entries[..]),
        };
        policy::command(verb).arg(name.as_str()).arg(words).take()
    }
}

/// An allow list means something else when it is empty. `lists` are in force before and after.
pub fn remarks(name: ListName, lists: [String; 2]) -> String {
    let [old, new] = lists.each_ref().map(|text| {
        BTreeSet::from_iter(name.split(text).into_iter().map(|entry| name.namespace_of(entry)))
    });
    let emptied = old.difference(&new).map(|namespace| match namespace {
        None => "; now every host is allowed".into(),
        Some(name) => format!("; now allow-hosts applies to \"{name}\""),
    });
    match name {
        ListName::AllowHosts if old.is_empty() && !new.is_empty() => {
            "; now no other host is allowed".into()
        }
        ListName::AllowHosts | ListName::NsAllowHosts => emptied.collect(),
        _ => String::new(),
    }
}
