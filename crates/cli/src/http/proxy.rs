//! The client's address, when a proxy stands in front.

use std::net::IpAddr;
use std::sync::Once;

use hyper::HeaderMap;
use hyper::header::{FORWARDED, HeaderName};
use shorten_core::click::ip_address;

static USUAL_HEADERS: [HeaderName; 3] =
    [HeaderName::from_static("x-forwarded-for"), FORWARDED, HeaderName::from_static("x-real-ip")];

#[derive(clap::Args, Clone)]
pub struct Proxies {
    /// The header in which your proxy names the client's address, such as X-Forwarded-For or Forwarded
    #[arg(long, value_name = "NAME")]
    client_ip_header: Option<HeaderName>,

    /// How many of your proxies add to that header: the client is the Nth entry from its end
    #[arg(long, value_name = "N", default_value_t = 1, requires = "client_ip_header")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..))]
    trusted_proxies: u8,
}

impl Proxies {
    /// `peer` is the address of the connection.
    pub fn client_ip(&self, headers: &HeaderMap, peer: IpAddr) -> IpAddr {
        let named = self.client_ip_header.as_ref().and_then(|name| {
            let entry = entry_from_end(headers, name, self.trusted_proxies)?;
            ip_address(if name == FORWARDED { forwarded_for(entry)? } else { entry })
        });
        named.unwrap_or_else(|| {
            self.warn_once(headers);
            peer
        })
    }

    fn warn_once(&self, headers: &HeaderMap) {
        static WARNING: Once = Once::new();
        let mut known = self.client_ip_header.iter().chain(&USUAL_HEADERS);
        if !WARNING.is_completed()
            && let Some(seen) = known.find(|name| headers.contains_key(*name))
        {
            let remedy = match &self.client_ip_header {
                Some(name) => format!(
                    "no address was found in {name}: see --client-ip-header and --trusted-proxies"
                ),
                None => {
                    "it is not used: if your proxy sets it, name it in --client-ip-header".into()
                }
            };
            WARNING.call_once(|| {
                tracing::warn!("A request has the header {seen}, but {remedy}. All clients of a proxy count as one.")
            });
        }
    }
}

/// The nearest proxy writes last, at `place` 1. What precedes the proxies' entries may be the
/// client's invention.
fn entry_from_end<'a>(headers: &'a HeaderMap, name: &HeaderName, place: u8) -> Option<&'a str> {
    let lines = headers.get_all(name).into_iter().rev();
    let mut entries = lines.flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b','));
    str::from_utf8(entries.nth(usize::from(place).checked_sub(1)?)?).ok().map(str::trim)
}

/// From an entry of RFC 7239, such as `for="[2001:db8::1]:4711";proto=https`.
fn forwarded_for(entry: &str) -> Option<&str> {
    let mut pairs = entry.split(';').filter_map(|pair| pair.trim().split_once('='));
    pairs.find(|(name, _)| name.eq_ignore_ascii_case("for")).map(|(_, node)| node.trim_matches('"'))
}
