//! What a caller asks for.

use serde::{Deserialize, Deserializer};
use shorten_core::key::code;
use utoipa::ToSchema;

use super::rules::RuleChanges;
use crate::admin::problem::{AdminResult, Problem};
use crate::links::draft::{LinkDraft, Naming};

/// With neither `code` nor `id`, the link is made as by SHORTEN. A `code` cannot be combined with
/// `id`, `length` or `encoding`.
#[derive(Deserialize, ToSchema)]
pub struct NewLink {
    #[schema(format = "iri", min_length = 1, example = "https://example.com/offer")]
    pub url: String,
    /// A code of your own, which must be free: letters, digits, `_`, `-`, `.`, `~`, `+` or `=`.
    /// It may have `/` between segments of up to 64 of those. With `nocase` it is put in lower case.
    #[schema(min_length = 1, max_length = 256)]
    pub code: Option<String>,
    /// Your own name for the link. A repeat gives the same link, as with SHORTEN.CREATE.
    /// The limit is in bytes.
    #[schema(min_length = 1, max_length = 256)]
    pub id: Option<String>,
    /// Make a link of your own, even if the URL has a shared one.
    #[serde(default)]
    pub fresh: bool,
    #[schema(minimum = 5, maximum = 16)]
    pub length: Option<u64>,
    /// `hex` and `decimal` need a strategy other than the default one.
    #[schema(pattern = "^(base62|base32|hex|decimal)$", example = "base32")]
    pub encoding: Option<String>,
    #[serde(flatten)]
    pub rules: RuleChanges,
}

/// What is left out stays as it is. Null clears a rule. It must name something to change.
#[derive(Default, Deserialize, ToSchema)]
pub struct LinkChange {
    #[serde(default, deserialize_with = "not_null")]
    #[schema(nullable = false, format = "iri", min_length = 1)]
    pub url: Option<String>,
    pub disabled: Option<bool>,
    /// Change a shared link, for everyone who was given it.
    #[serde(default)]
    pub force: bool,
    #[serde(flatten)]
    pub rules: RuleChanges,
}

fn not_null<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    String::deserialize(value).map(Some)
}

impl NewLink {
    pub fn draft(&self, namespace: &str) -> AdminResult<LinkDraft> {
        let mut draft = LinkDraft {
            namespace: namespace.into(),
            url: self.url.clone(),
            rules: self.rules.set.clone(),
            length: self.length,
            encoding: self.encoding.clone(),
            ..LinkDraft::default()
        };
        draft.naming = match (self.code.as_ref().map(|code| draft.spelling(code)), &self.id) {
            (Some(_), Some(_)) => return Err(Problem::bad_input("give a code or an id, not both")),
            (Some(code), _) if !code::is_valid(code.as_bytes()) => {
                return Err(Problem::new("BADCODE", code::RULE));
            }
            (Some(_), _) if self.length.is_some() || self.encoding.is_some() => {
                return Err(Problem::bad_input("a code of your own has no length or encoding"));
            }
            (Some(code), None) => Naming::FreeCode(code),
            (None, Some(id)) => Naming::ForId(id.clone()),
            (None, None) if self.fresh => Naming::Fresh,
            (None, None) => Naming::Minted,
        };
        Ok(draft)
    }
}

impl LinkChange {
    pub fn is_empty(&self) -> bool {
        self.url.is_none() && self.disabled.is_none() && self.rules == RuleChanges::default()
    }

    /// Those of SHORTEN.EDIT.
    pub fn options(&self) -> AdminResult<Vec<String>> {
        if self.is_empty() {
            return Err(Problem::bad_input("nothing to change; give url, disabled or a rule"));
        }
        let words = (self.url.iter().flat_map(|url| ["URL", url]))
            .chain(self.disabled.map(|disabled| if disabled { "DISABLE" } else { "ENABLE" }))
            .chain(self.force.then_some("FORCE"));
        Ok(words.map(String::from).chain(self.rules.words()).collect())
    }
}
