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
    #[inline]
    pub fn of(options: &Options<'a>, now_ms: u64) -> Result<Self> {
        let is_bot = options.has(Keyword::Bot);
        let mut visit = Self {
            is_bot,
            adds_to_total: true,
            day: super::day::of(now_ms),
            visitor: options.visitor_detail(Keyword::Visitor)?.filter(|_| !is_bot),
            ..Self::default()
        };
        for (dimension, name) in Dimension::ALL.iter().zip(&mut visit.names) {
            let Some(sent) = options.visitor_detail(dimension.keyword())? else { continue };
            *name = ranking::name(sent);
            match dimension {
                Dimension::Referrer => name.make_ascii_lowercase(),
                Dimension::Country => name.make_ascii_uppercase(),
                Dimension::Browser => {}
            }
        }
        Ok(visit)
    }

    #[inline]
    pub fn known_names(&self) -> impl Iterator<Item = (Dimension, &[u8])> {
        let names = Dimension::ALL.iter().copied().zip(self.names.iter().map(|name| &name[..]));
        names.filter(|(_, name)| !name.is_empty())
    }
}
