//! The top lists that a link has.

use crate::arguments::Keyword;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Dimension {
    Referrer,
    Browser,
    Country,
}

impl Dimension {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
    pub const COUNT: usize = Self::ALL.len();

    /// Its entries' tag when packed, and in a hash the start of their fields' names.
    pub const fn tag(self) -> u8 {
        match self {
            Self::Referrer => b'r',
            Self::Browser => b'b',
            Self::Country => b'c',
        }
    }

    #[inline]
    pub fn with_tag(tag: u8) -> Option<Self> {
        Self::ALL.iter().copied().find(|dimension| dimension.tag() == tag)
    }

    /// The option of `SHORTEN.VISIT` that gives a name.
    pub const fn keyword(self) -> Keyword {
        match self {
            Self::Referrer => Keyword::Referrer,
            Self::Browser => Keyword::Browser,
            Self::Country => Keyword::Country,
        }
    }

    /// As `SHORTEN.STATS` calls the list.
    pub const fn plural(self) -> &'static str {
        match self {
            Self::Referrer => "referrers",
            Self::Browser => "browsers",
            Self::Country => "countries",
        }
    }
}
