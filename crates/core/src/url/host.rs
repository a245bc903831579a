//! Hosts as a browser would resolve them.

use std::borrow::Cow;

use url::{Host, Url};

use super::{common, parse};
use crate::{Result, quote, refuse};

/// The longest name, and part of a name, that DNS allows.
pub const MAX_NAME_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;

/// The host of a stored URL; empty if it has none.
#[inline]
pub fn host_of(url: &[u8]) -> Cow<'_, [u8]> {
    match common::start(url) {
        Some((parts, _path)) => parts.host.into(),
        None => parsed_host_of(url).into_bytes().into(),
    }
}

fn parsed_host_of(url: &[u8]) -> String {
    let text = str::from_utf8(url).unwrap_or_default();
    // Percent-encoding a long path or user name would only cost time.
    let short = text.split_once("://").filter(|(scheme, _)| parse::is_scheme(scheme));
    let short = short.map(|(scheme, rest)| format!("{scheme}://{}", parse::host_and_port(rest)));
    parse::strictly(short.as_deref().unwrap_or(text).as_bytes())
        .map(|parsed| normalised(&parsed))
        .unwrap_or_default()
}

pub fn normalised(url: &Url) -> String {
    match url.host() {
        // The parser leaves the host of a custom scheme as it was typed.
        Some(Host::Domain(name)) if !url.is_special() && name.len() <= 3 * MAX_NAME_BYTES => {
            spell(&Host::parse(name).unwrap_or_else(|_| Host::Domain(name.to_ascii_lowercase())))
        }
        Some(host) => spell(&host.to_owned()),
        None => String::new(),
    }
}

fn spell(host: &Host) -> String {
    match host {
        Host::Domain(name) => name.trim_end_matches('.').to_owned(),
        Host::Ipv6(address) if address.to_ipv4_mapped().is_some() => {
            address.to_canonical().to_string()
        }
        address => address.to_string(),
    }
}

/// An entry of a host list, spelled as hosts are compared.
pub fn parse_name(word: &str) -> Result<Cow<'_, [u8]>> {
    // People write these to mean what a bare name means here.
    let name = word.strip_prefix("*.").or(word.strip_prefix('.')).unwrap_or(word);
    let spelled = if common::is_plain_host(name.as_bytes()) {
        Some(Cow::from(name.as_bytes()))
    } else {
        let host = (name.len() <= MAX_NAME_BYTES).then(|| Host::parse(name).ok()).flatten();
        host.map(|host| spell(&host).into_bytes().into())
    };
    match spelled.filter(|name| is_real_name(name)) {
        Some(name) => Ok(name),
        None => {
            refuse!(ERR, "{} is not a host name; write it like example.com", quote(word.as_bytes()))
        }
    }
}

/// The URL standard lets a host have `=`, quotes or empty labels, but no such host can be reached.
fn is_real_name(name: &[u8]) -> bool {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    let is_label =
        |label: &[u8]| (1..=MAX_LABEL_BYTES).contains(&label.len()) && label.iter().all(is_allowed);
    let is_ipv6 = name.starts_with(b"[");
    is_ipv6 || (name.len() <= MAX_NAME_BYTES && name.split(|&byte| byte == b'.').all(is_label))
}
