//! The top lists that a link has.

use crate::arguments::Keyword;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Dimension {
    Referrer,
    Browser,
    Country,
    Device,
    /// Which of a link's targets the visitors got.
    Target,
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
            Self::Device => b'd',
            Self::Target => b't',
        }
    }

    #[inline]
    pub fn with_tag(tag: u8) -> Option<Self> {
        Self::ALL.iter().copied().find(|dimension| dimension.tag() == tag)
    }

    /// The option of `SHORTEN.VISIT` that gives a name.
    pub const fn keyword(self) -> Option<Keyword> {
        match self {
            Self::Referrer => Some(Keyword::Referrer),
            Self::Browser => Some(Keyword::Browser),
            Self::Country => Some(Keyword::Country),
            Self::Device => Some(Keyword::Device),
            Self::Target => None,
        }
    }

    /// As `SHORTEN.STATS` calls the list.
    pub const fn plural(self) -> &'static str {
        match self {
            Self::Referrer => "referrers",
            Self::Browser => "browsers",
            Self::Country => "countries",
            Self::Device => "devices",
            Self::Target => "targets",
        }
    }
}
