//! How one call wants its code minted: its options, checked against each other.

use crate::arguments::options::{Keyword, Options};
use crate::host::settings::{LENGTHS, Settings};
use crate::key::code::Code;
use crate::key::encoding::Encoding;
use crate::key::slot;
use crate::link::rules;
use crate::mint::strategy::{self, Source, Strategy};
use crate::{Result, quote, refuse};

/// Random base62 characters in the code of a visit-limited link.
const SECRET_LENGTH: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sharing {
    /// A plain link: the URL's existing one, if there is one.
    Reuse,
    /// A plain link with a new id.
    New,
    /// A link of the caller's own.
    Owned,
}

/// What routing has worked out for a URL, so that the command need not hash it again.
#[derive(Clone)]
pub struct Routed {
    pub slot: u16,
    /// `None` if the URL does not decide the code.
    pub first_candidate: Option<Code>,
}

pub struct Plan<'a> {
    pub url: &'a [u8],
    /// The URL's slot, where cluster clients send the command.
    pub slot: u16,
    pub in_cluster: bool,
    pub settings: &'a Settings,
    pub strategy: &'static Strategy,
    pub encoding: Encoding,
    pub length: usize,
    pub sharing: Sharing,
    pub routed: Option<Routed>,
}

impl<'a> Plan<'a> {
    #[inline]
    pub fn new(
        url: &'a [u8],
        options: &Options,
        settings: &'a Settings,
        in_cluster: bool,
        routed: Option<Routed>,
    ) -> Result<Self> {
        let strategy =
            options.get(Keyword::Using).map_or(Ok(settings.strategy), strategy::named)?;
        let encoding =
            options.get(Keyword::Encoding).map_or(Ok(Encoding::Base62), encoding_named)?;
        let length = options.number(Keyword::Length, LENGTHS)?;
        options.keep_apart(
            Keyword::Dedupe,
            rules::KEYWORDS,
            "a link with rules is never shared",
        )?;

        let has_length = matches!(&strategy.source, Source::Hash(hashing) if hashing.has_length);
        if length.is_some() && !has_length {
            refuse!(
                ERR,
                "LENGTH cannot be combined with USING {}: its codes have no set length",
                strategy.name
            );
        }
        if encoding != Encoding::Base62 && has_length {
            refuse!(
                ERR,
                "ENCODING {} cannot be combined with USING {}: its codes are base62",
                encoding.name(),
                strategy.name
            );
        }

        let mut plan = Self {
            url,
            slot: routed.as_ref().map_or_else(|| slot::of(url), |routed| routed.slot),
            routed,
            in_cluster,
            settings,
            strategy,
            encoding,
            length: length.map_or(settings.length.into(), |length| length as usize),
            sharing: sharing(options, strategy),
        };
        if options.has(Keyword::MaxVisits) {
            plan.make_secret()?;
        }
        Ok(plan)
    }

    pub fn is_owned(&self) -> bool {
        self.sharing == Sharing::Owned
    }

    /// Adds the tail that an unsteered code needs in a cluster.
    pub fn place(&self, code: Code) -> Code {
        if self.in_cluster { slot::steer(code, self.slot) } else { code }
    }

    #[inline]
    pub fn route(&self) -> Routed {
        let first_candidate = match &self.strategy.source {
            Source::Hash(hashing) if !self.is_owned() => hashing.candidates(self).next(),
            _ => None,
        };
        Routed { slot: self.slot, first_candidate }
    }

    /// Whoever guesses the code of a visit-limited link can spend its visits.
    fn make_secret(&mut self) -> Result<()> {
        if self.encoding != Encoding::Base62 {
            refuse!(
                ERR,
                "ENCODING {} cannot be combined with MAXVISITS: its codes are random base62",
                self.encoding.name()
            );
        }
        self.strategy = strategy::named(b"murmur")?;
        let tail = if self.in_cluster { slot::TAIL_LENGTH } else { 0 };
        self.length = self.length.max(SECRET_LENGTH + tail);
        Ok(())
    }
}

#[inline]
fn sharing(options: &Options, strategy: &Strategy) -> Sharing {
    if options.has(Keyword::Fresh) || options.first_of(rules::KEYWORDS).is_some() {
        Sharing::Owned
    } else if options.has(Keyword::Dedupe) || matches!(strategy.source, Source::Hash(_)) {
        Sharing::Reuse
    } else {
        Sharing::New
    }
}

fn encoding_named(name: &[u8]) -> Result<Encoding> {
    match Encoding::ALL.into_iter().find(|known| name.eq_ignore_ascii_case(known.name().as_bytes()))
    {
        Some(encoding) => Ok(encoding),
        None => refuse!(ERR, "ENCODING takes base62, hex or decimal, not {}", quote(name)),
    }
}
