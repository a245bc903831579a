//! What one visit adds to a link's statistics.

use super::dimension::Dimension;
use super::ranking::{self, Name};
use crate::Result;
use crate::arguments::{Keyword, Options};

#[derive(Default)]
pub struct Visit<'a> {
    /// A bot adds to its own count, and to nothing else.
    pub is_bot: bool,
    /// False if the link's record counts it instead.
    pub adds_to_total: bool,
    pub day: u64,
    pub visitor: Option<&'a [u8]>,
    /// Empty if it is not known.
    pub names: [Name; Dimension::COUNT],
}

impl<'a> Visit<'a> {
    /// A person's. `sent` has a name for each [`Dimension`].
    #[inline]
    pub fn new(
        visitor: Option<&'a [u8]>,
        sent: [Option<&[u8]>; Dimension::COUNT],
        now_ms: u64,
    ) -> Self {
        let mut visit = Self { visitor, day: super::day::of(now_ms), ..Self::default() };
        for ((dimension, name), sent) in Dimension::ALL.iter().zip(&mut visit.names).zip(sent) {
            let Some(sent) = sent else { continue };
            *name = ranking::name(sent);
            match dimension {
                Dimension::Referrer | Dimension::Device => name.make_ascii_lowercase(),
                Dimension::Country => name.make_ascii_uppercase(),
                Dimension::Browser | Dimension::Target => {}
            }
        }
        visit
    }

    /// As the options of `SHORTEN.VISIT` describe it.
    #[inline]
    pub fn of(options: &Options<'a>, now_ms: u64) -> Result<Self> {
        let visitor = options.visitor_detail(Keyword::Visitor)?;
        let mut sent = [None; Dimension::COUNT];
        for (dimension, name) in Dimension::ALL.iter().zip(&mut sent) {
            let Some(keyword) = dimension.keyword() else { continue };
            *name = options.visitor_detail(keyword)?;
        }
        Ok(Self::new(visitor, sent, now_ms))
    }

    #[inline]
    pub fn known_names(&self) -> impl Iterator<Item = (Dimension, &[u8])> {
        let names = Dimension::ALL.iter().copied().zip(self.names.iter().map(|name| &name[..]));
        names.filter(|(_, name)| !name.is_empty())
    }
}
