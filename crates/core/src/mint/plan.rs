//! How one call wants its code minted: its options, checked against each other.

use std::borrow::Cow;

use super::settings::{LENGTHS, MintSettings};
use super::strategy::{self, CodeFormat, CodeSource, HashSource, OnCollision, Strategy};
use crate::arguments::{Keyword, Options};
use crate::key::code::Code;
use crate::key::encoding::{BASE32_LENGTH, Encoding};
use crate::key::slot;
use crate::link::Rule;
use crate::{Result, quote, refuse};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LinkKind {
    /// A plain link: the URL's existing one, if there is one.
    Reuse,
    /// A plain link with a new id.
    New,
    /// A link of the caller's own.
    Owned,
}

/// What routing has worked out for a URL, so that the command need not hash it again.
#[derive(Clone)]
pub struct UrlRoute {
    pub slot: u16,
    /// `None` if the URL does not decide the code.
    pub first_candidate: Option<Code>,
}

pub struct Plan<'a> {
    pub url: &'a [u8],
    pub settings: &'a MintSettings,
    pub strategy: &'static Strategy,
    pub format: CodeFormat,
    pub link_kind: LinkKind,
    /// What routing has hashed already.
    first_candidate: Option<Code>,
}

impl<'a> Plan<'a> {
    #[inline]
    pub fn new(
        url: &'a [u8],
        options: &Options,
        settings: &'a MintSettings,
        in_cluster: bool,
        routed: Option<UrlRoute>,
    ) -> Result<Self> {
        let strategy =
            options.get(Keyword::Using).map_or(Ok(settings.strategy), strategy::named)?;
        options.reject_together(
            Keyword::Dedupe,
            Rule::GRAMMAR.keywords(),
            "a link with rules is never shared",
        )?;
        let link_kind = link_kind(options, strategy);
        let (encoding, length) = encoding_and_length(options, settings, strategy)?;
        let format = CodeFormat {
            slot: routed.as_ref().map_or_else(|| slot::of(url), |routed| routed.slot),
            in_cluster,
            encoding,
            length,
            // A random code need not be the same in a cluster, and is harder to guess unsteered.
            is_steered: in_cluster || link_kind != LinkKind::Owned,
        };
        let first_candidate = routed.and_then(|routed| routed.first_candidate);
        let mut plan = Self { url, settings, strategy, format, link_kind, first_candidate };
        if plan.is_owned() {
            plan.make_unguessable(options)?;
        }
        Ok(plan)
    }

    /// A random code in the slot of `id`, on any server, so that the data can move to a cluster.
    /// It is for one person, so it is longer than usual.
    pub fn for_id(
        id: &[u8],
        url: &'a [u8],
        options: &Options,
        settings: &'a MintSettings,
        in_cluster: bool,
    ) -> Result<Self> {
        let strategy = strategy::RANDOM;
        let link_kind = LinkKind::Owned;
        let (encoding, length) = encoding_and_length(options, settings, strategy)?;
        let personal = if encoding == Encoding::Base32 { 12 } else { 10 };
        let length = if options.has(Keyword::Length) { length } else { length.max(personal) };
        let format =
            CodeFormat { slot: slot::of(id), in_cluster, encoding, length, is_steered: true };
        let mut plan = Self { url, settings, strategy, format, link_kind, first_candidate: None };
        plan.make_unguessable(options).map(|()| plan)
    }

    pub fn is_owned(&self) -> bool {
        self.link_kind == LinkKind::Owned
    }

    /// The codes to try for the URL, in order.
    pub fn candidates(&self, hashing: &HashSource) -> impl Iterator<Item = Code> {
        let tuning = &self.settings.tuning;
        let attempts = match hashing.on_collision {
            OnCollision::Rehash => 32,
            // Taken codes bunch together, and a step costs no hashing.
            OnCollision::AddOne => tuning.polynomial_modulus.min(1024),
        };
        let hash_of = move |attempt| (hashing.hash)(&suffixed(self.url, attempt), tuning);
        let mut first_hash = None;
        (0..attempts).map(move |attempt| {
            let hash = match (&self.first_candidate, &hashing.on_collision) {
                (Some(code), _) if attempt == 0 => return code.clone(),
                (_, OnCollision::Rehash) => hash_of(attempt),
                (_, OnCollision::AddOne) => {
                    *first_hash.get_or_insert_with(|| hash_of(0)) + u128::from(attempt)
                }
            };
            (hashing.to_code)(hash, &self.format, tuning)
        })
    }

    #[inline]
    pub fn route(&self) -> UrlRoute {
        let first_candidate = match &self.strategy.source {
            CodeSource::Hash(hashing) if !self.is_owned() => self.candidates(hashing).next(),
            _ => None,
        };
        UrlRoute { slot: self.format.slot, first_candidate }
    }

    /// Whoever guesses the code of a visit-limited link can spend its visits.
    fn make_unguessable(&mut self, options: &Options) -> Result<()> {
        let wants_secret =
            |rule: &Rule| rule.needs_secret_code() && options.first_of(rule.keywords()).is_some();
        if !Rule::ALL.iter().any(wants_secret) {
            return Ok(());
        }
        let CodeFormat { encoding, is_steered, length, .. } = self.format;
        if !can_have_length(encoding) {
            refuse!(
                ERR,
                "ENCODING {} cannot be combined with MAXVISITS: its codes are random base62 or base32",
                encoding.name()
            );
        }
        let tail = if is_steered { encoding.alphabet().tail_length() } else { 0 };
        self.format.length = length.max(encoding.alphabet().secret_length() + tail);
        self.strategy = strategy::RANDOM;
        Ok(())
    }
}

/// The encoding and the length that `options` ask for.
#[inline]
fn encoding_and_length(
    options: &Options,
    settings: &MintSettings,
    strategy: &Strategy,
) -> Result<(Encoding, usize)> {
    let encoding = options.get(Keyword::Encoding).map_or(Ok(Encoding::Base62), encoding_named)?;
    let length = options.number(Keyword::Length, LENGTHS)?;
    let has_length = matches!(&strategy.source, CodeSource::Hash(hashing) if hashing.has_length);
    if length.is_some() && !has_length {
        refuse!(
            ERR,
            "LENGTH cannot be combined with USING {}: its codes have no set length",
            strategy.name
        );
    }
    if has_length && !can_have_length(encoding) {
        refuse!(
            ERR,
            "ENCODING {} cannot be combined with USING {}: its codes are base62 or base32",
            encoding.name(),
            strategy.name
        );
    }
    let default = if encoding == Encoding::Base32 { BASE32_LENGTH } else { settings.length.into() };
    Ok((encoding, length.map_or(default, |length| length as usize)))
}

fn can_have_length(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::Base62 | Encoding::Base32)
}

fn suffixed(url: &[u8], attempt: u64) -> Cow<'_, [u8]> {
    match attempt {
        0 => url.into(),
        1 => [url, b"[DUP]"].concat().into(),
        2 => [url, b"[DUP_AGAIN]"].concat().into(),
        _ => [url, format!("[DUP_AGAIN]{attempt}").as_bytes()].concat().into(),
    }
}

#[inline]
fn link_kind(options: &Options, strategy: &Strategy) -> LinkKind {
    if options.has(Keyword::Fresh) || options.has_any(Rule::GRAMMAR) {
        LinkKind::Owned
    } else if options.has(Keyword::Dedupe) || matches!(strategy.source, CodeSource::Hash(_)) {
        LinkKind::Reuse
    } else {
        LinkKind::New
    }
}

fn encoding_named(name: &[u8]) -> Result<Encoding> {
    match Encoding::ALL.into_iter().find(|known| name.eq_ignore_ascii_case(known.name().as_bytes()))
    {
        Some(encoding) => Ok(encoding),
        None => refuse!(ERR, "ENCODING takes base62, base32, hex or decimal, not {}", quote(name)),
    }
}
