//! Hosts as a browser would resolve them.

use std::borrow::Cow;

use idna::uts46::{AsciiDenyList, Hyphens, Uts46};
use percent_encoding::percent_decode_str;
use url::{Host, Url};

use super::fast_path;
use super::parse::{self, MAX_LABEL_BYTES, MAX_NAME_BYTES};
use super::schemes::is_scheme;
use crate::{Result, quote, refuse};

/// The longest name, percent-encoded.
const MAX_CONVERTED_BYTES: usize = 3 * MAX_NAME_BYTES;

/// The host of a stored URL; empty if it has none.
#[inline]
pub fn host_of(url: &[u8]) -> Cow<'_, [u8]> {
    match fast_path::start(url) {
        Some((parts, _path)) => parts.host.into(),
        None => parsed_host_of(url).into_bytes().into(),
    }
}

fn parsed_host_of(url: &[u8]) -> String {
    let text = str::from_utf8(url).unwrap_or_default();
    // Percent-encoding a long path or user name would only cost time.
    let short = text.split_once("://").filter(|(scheme, _)| is_scheme(scheme.as_bytes()));
    let short = short
        .map(|(scheme, rest)| format!("{scheme}://{}", reachable_end(parse::host_and_port(rest))));
    parse::strict(short.as_deref().unwrap_or(text).as_bytes())
        .map(|parsed| normalised(&parsed))
        .unwrap_or_default()
}

/// Drops a label that DNS cannot hold, with those before it. No host list has such a label, and
/// Punycode takes quadratic time over it.
fn reachable_end(host_and_port: &str) -> Cow<'_, str> {
    if parse::fits_dns(host_and_port.as_bytes()) || host_and_port.len() > MAX_CONVERTED_BYTES {
        return host_and_port.into();
    }
    let host = host_and_port.split(':').next().unwrap_or_default();
    let decoded = Cow::from(percent_decode_str(host));
    let (mapped, _) = Uts46::new().to_unicode(&decoded, AsciiDenyList::EMPTY, Hyphens::Allow);
    let labels = Vec::from_iter(mapped.split('.'));
    match labels.iter().rposition(|label| label.chars().count() > MAX_LABEL_BYTES) {
        Some(too_long) => labels[too_long + 1..].join(".").into(),
        None => host_and_port.into(),
    }
}

pub fn normalised(url: &Url) -> String {
    match url.host() {
        // The parser leaves the host of a custom scheme as it was typed.
        Some(Host::Domain(name)) if !url.is_special() && name.len() <= MAX_CONVERTED_BYTES => {
            canonical(
                &Host::parse(name).unwrap_or_else(|_| Host::Domain(name.to_ascii_lowercase())),
            )
        }
        Some(host) => canonical(&host.to_owned()),
        None => String::new(),
    }
}

fn canonical(host: &Host) -> String {
    match host {
        Host::Domain(name) => name.trim_end_matches('.').to_owned(),
        Host::Ipv6(address) if address.to_ipv4_mapped().is_some() => {
            address.to_canonical().to_string()
        }
        address => address.to_string(),
    }
}

/// A host that stands alone, spelled as hosts are compared.
#[inline]
pub fn as_compared(name: &str) -> Option<Cow<'_, [u8]>> {
    if fast_path::is_plain_host(name.as_bytes()) {
        return Some(name.as_bytes().into());
    }
    let host = (name.len() <= MAX_NAME_BYTES).then(|| Host::parse(name).ok()).flatten();
    host.map(|host| canonical(&host).into_bytes().into())
}

/// An entry of a host list, spelled as hosts are compared.
pub fn parse_name(word: &str) -> Result<Cow<'_, [u8]>> {
    // People write these to mean what a bare name means here.
    let name = word.strip_prefix("*.").or(word.strip_prefix('.')).unwrap_or(word);
    match as_compared(name).filter(|name| is_real_name(name)) {
        Some(name) => Ok(name),
        None => {
            refuse!(ERR, "{} is not a host name; write it like example.com", quote(word.as_bytes()))
        }
    }
}

/// The URL standard lets a host have `=`, quotes or empty labels, but no such host can be reached.
fn is_real_name(name: &[u8]) -> bool {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    let is_label = |label: &[u8]| !label.is_empty() && label.iter().all(is_allowed);
    let is_ipv6 = name.starts_with(b"[");
    is_ipv6 || (parse::fits_dns(name) && name.split(|&byte| byte == b'.').all(is_label))
}
