//! The full URL parser: the WHATWG standard, less the spellings that clients disagree on.

use url::{ParseError, Url};

use super::schemes::split_scheme;
use crate::{Result, refuse};

/// The longest name, and part of a name, that DNS allows.
pub const MAX_NAME_BYTES: usize = 253;
pub const MAX_LABEL_BYTES: usize = 63;
/// Twice what DNS allows. Converting an international name takes quadratic time.
const MAX_HOST_BYTES: usize = 512;

/// Schemes whose host the standard finds even without `//`.
const SPECIAL_SCHEMES: [&str; 6] = ["http", "https", "ftp", "ws", "wss", "file"];

/// What the rules look at, as a browser would see it.
#[derive(Debug, PartialEq)]
pub struct SchemeAndHost<'a> {
    pub scheme: &'a [u8],
    pub host: &'a [u8],
}

pub fn strict(url: &[u8]) -> Result<Url> {
    let Ok(text) = str::from_utf8(url) else {
        refuse!(BADURL, "the URL is not UTF-8; percent-encode other bytes");
    };
    if text.is_empty() {
        refuse!(BADURL, "the URL is empty");
    }
    if let Some(position) = text.find(char::is_control) {
        refuse!(
            BADURL,
            "the URL has a control character at byte {position}; remove or percent-encode it"
        );
    }
    if let Some((scheme, rest)) = text.split_once(':') {
        check_spelling(scheme, rest)?;
    }
    match Url::parse(text) {
        Ok(parsed) => Ok(parsed),
        Err(ParseError::RelativeUrlWithoutBase) => {
            refuse!(BADURL, "the scheme is missing; start the URL with https://")
        }
        Err(cause) => refuse!(BADURL, "the URL is not valid: {cause}"),
    }
}

fn check_spelling(scheme: &str, rest: &str) -> Result<()> {
    let is_among =
        |schemes: &[&str]| schemes.iter().any(|known| scheme.eq_ignore_ascii_case(known));
    let after_slashes = rest.trim_start_matches(['/', '\\']);
    let authority = after_slashes.split(['/', '?', '#']).next().unwrap_or_default();

    if is_among(&["http", "https"]) {
        if authority.contains('\\') {
            refuse!(BADURL, "the URL has a backslash before its path; use '/' or %5C");
        }
        if rest.strip_prefix("//") != Some(after_slashes) {
            refuse!(BADURL, "write the URL as {scheme}://host, with exactly two slashes");
        }
    }
    // A file URL has no user name: all of its authority is converted.
    let converted = if is_among(&["file"]) { authority } else { host_and_port(after_slashes) };
    if is_among(&SPECIAL_SCHEMES) && converted.len() > MAX_HOST_BYTES {
        refuse!(BADURL, "the host is longer than {MAX_HOST_BYTES} bytes");
    }
    Ok(())
}

/// Refuses a valid URL that leads nowhere. Links that are stored already are not held to this.
#[inline]
pub fn check_can_be_reached(
    url: &[u8],
    &SchemeAndHost { scheme, host }: &SchemeAndHost,
) -> Result<()> {
    let is_special = || SPECIAL_SCHEMES.iter().any(|known| known.as_bytes() == scheme);
    if !fits_dns(host) && is_special() {
        refuse!(
            BADURL,
            "the host is longer than DNS allows: {MAX_NAME_BYTES} bytes, and {MAX_LABEL_BYTES} between two dots"
        );
    }
    let may_be_scheme =
        !host.contains(&b'.') || host.ends_with(b"https") || host.ends_with(b"http");
    if may_be_scheme && is_special() && has_second_scheme(url, host) {
        refuse!(BADURL, "the URL starts with two schemes; remove the first");
    }
    Ok(())
}

/// As in `https://ftp://a.example`, or `https://https//a.example` once a browser has tidied it.
fn has_second_scheme(url: &[u8], host: &[u8]) -> bool {
    let rest = split_scheme(url).and_then(|(_, rest)| rest.strip_prefix(b"//"));
    matches!(host, b"http" | b"https")
        || rest.and_then(split_scheme).is_some_and(|(_, rest)| rest.starts_with(b"//"))
}

#[inline]
pub fn fits_dns(name: &[u8]) -> bool {
    name.len() <= MAX_LABEL_BYTES
        || (name.len() <= MAX_NAME_BYTES
            && name.split(|&byte| byte == b'.').all(|label| label.len() <= MAX_LABEL_BYTES))
}

/// `rest` is what follows a scheme and its slashes.
pub fn host_and_port(rest: &str) -> &str {
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default()
}

/// The second part is empty, or starts with `separator`.
#[inline]
pub fn split_before(text: &[u8], separator: u8) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|&byte| byte == separator).unwrap_or(text.len()))
}
