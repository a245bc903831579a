//! Which keywords a command takes.

use super::keyword::Keyword;

/// Keywords that exclude each other. Most groups have only one.
pub type ExclusiveGroup = &'static [Keyword];

const MAX_GROUPS: usize = 24;

/// Grammars are put together while compiling, so commands can share a part at no cost.
pub struct Grammar {
    groups: [ExclusiveGroup; MAX_GROUPS],
    length: usize,
    pub(super) bits: u128,
}

impl Grammar {
    pub const fn of(groups: &[ExclusiveGroup]) -> Self {
        Self { groups: [&[]; MAX_GROUPS], length: 0, bits: 0 }.and(groups)
    }

    pub const fn and(mut self, mut groups: &[ExclusiveGroup]) -> Self {
        while let [group, rest @ ..] = groups {
            self.groups[self.length] = group;
            self.length += 1;
            self.bits |= bits_of(group);
            groups = rest;
        }
        self
    }

    pub const fn including(self, other: &Self) -> Self {
        self.and(other.groups())
    }

    pub const fn groups(&self) -> &[ExclusiveGroup] {
        self.groups.split_at(self.length).0
    }

    pub const fn has(&self, keyword: Keyword) -> bool {
        self.bits & keyword.bit() != 0
    }

    pub fn keywords(&self) -> impl Iterator<Item = Keyword> {
        self.groups().iter().copied().flatten().copied()
    }
}

const fn bits_of(keywords: &[Keyword]) -> u128 {
    match keywords {
        [first, rest @ ..] => first.bit() | bits_of(rest),
        [] => 0,
    }
}
