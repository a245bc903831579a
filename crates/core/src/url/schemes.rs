//! `shorten.schemes`, and telling a stored URL from another program's value.

use crate::arguments::list::items;
use crate::{Result, quote, refuse};

/// They run code in the browser instead of leading somewhere.
const FORBIDDEN: [&str; 3] = ["javascript", "data", "vbscript"];
/// Another program's value can have any length.
const MAX_SCHEME_BYTES: usize = 256;

/// Sorted, and in lower case.
pub struct Schemes(Vec<String>);

impl Schemes {
    pub const NONE: Self = Self(Vec::new());

    pub fn parse(list: &str) -> Result<Self> {
        let mut schemes: Vec<String> = items(list).map(str::to_ascii_lowercase).collect();
        for scheme in &schemes {
            if FORBIDDEN.contains(&scheme.as_str()) {
                refuse!(
                    ERR,
                    "the scheme '{scheme}' runs code in a browser and can never be allowed"
                );
            }
            if !is_scheme(scheme.as_bytes()) {
                refuse!(ERR, "{} is not a scheme; write it like 'https'", quote(scheme.as_bytes()));
            }
        }
        if schemes.is_empty() {
            refuse!(ERR, "name at least one scheme");
        }
        schemes.sort_unstable();
        Ok(Self(schemes))
    }

    /// Whether a new link may have `scheme`, which is in lower case.
    #[inline]
    pub(super) fn check(&self, scheme: &[u8]) -> Result<()> {
        if self.contains(scheme) {
            return Ok(());
        }
        if FORBIDDEN.iter().any(|forbidden| forbidden.as_bytes() == scheme) {
            refuse!(
                BADURL,
                "the scheme {} runs code in a browser and is never allowed",
                quote(scheme)
            );
        }
        refuse!(
            BADURL,
            "the scheme {} is not allowed; add it to shorten.schemes, or start the URL with https:// if its scheme is missing",
            quote(scheme)
        )
    }

    /// Refuses a stored string that may be another program's. By its form, `user:42` is as much a
    /// URL as `tel:42`.
    pub fn check_is_link(&self, stored: &[u8]) -> Result<()> {
        let (scheme, rest) = split_scheme(stored).unwrap_or_default();
        if !rest.starts_with(b"//") && !self.contains(&scheme.to_ascii_lowercase()) {
            refuse!(
                ERR,
                "the key may hold another program's value, since {} is not in shorten.schemes; if it is a link, add that scheme",
                quote(scheme)
            );
        }
        Ok(())
    }

    #[inline]
    fn contains(&self, scheme: &[u8]) -> bool {
        self.0.binary_search_by(|allowed| allowed.as_bytes().cmp(scheme)).is_ok()
    }
}

/// Whether a stored string starts with a scheme. One that does not is no link.
#[inline]
pub fn looks_like_url(stored: &[u8]) -> bool {
    stored.starts_with(b"https:") || split_scheme(stored).is_some()
}

/// The scheme, and what follows its colon.
pub(super) fn split_scheme(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = text.iter().take(MAX_SCHEME_BYTES + 1).position(|&byte| byte == b':')?;
    is_scheme(&text[..colon]).then(|| (&text[..colon], &text[colon + 1..]))
}

pub(super) fn is_scheme(text: &[u8]) -> bool {
    text.len() <= MAX_SCHEME_BYTES
        && text.first().is_some_and(u8::is_ascii_alphabetic)
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
}
