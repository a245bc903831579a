//! The policy: the lists that `SHORTEN.POLICY` changes, and that travel with the data.

mod change;
mod lists;
mod record;
#[cfg(test)]
mod tests;

pub use change::Difference;
pub use lists::{Entries, ListName};
pub use record::MAX_POLICY_BYTES;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    /// How many changes it has had. Of two copies, the one with the higher version counts.
    pub version: u64,
    lists: [Entries; ListName::COUNT],
}

impl Policy {
    pub const NONE: Self = Self { version: 0, lists: [const { Entries::new() }; ListName::COUNT] };

    pub fn list(&self, name: ListName) -> &Entries {
        &self.lists[name as usize]
    }

    /// The list as its setting would be written.
    pub fn text(&self, name: ListName) -> String {
        name.merge("", self.list(name))
    }

    pub fn has_same_entries(&self, other: &Self) -> bool {
        self.lists == other.lists
    }
}
