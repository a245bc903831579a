//! What the headers of a request tell about who sent it. A visitor writes them, so a strange one
//! says nothing, and never costs the visit.

use std::net::{IpAddr, SocketAddr};

use crate::arguments::{Keyword, Options};
use crate::link::Audience;
use crate::stats::Visit;
use crate::url::MAX_NAME_BYTES;

/// The rest of a value is ignored.
const MAX_HEADER_BYTES: usize = 1024;
const MAX_LANGUAGE_BYTES: usize = 64;
/// What CDNs and databases of addresses say when they do not know.
const NO_COUNTRY: [&[u8]; 2] = [b"XX", b"ZZ"];

pub struct Visitor<'a> {
    options: &'a Options<'a>,
}

impl<'a> Visitor<'a> {
    #[inline]
    pub fn of(options: &'a Options<'a>) -> Self {
        Self { options }
    }

    #[inline]
    pub fn network(&self) -> Option<u64> {
        self.header(Keyword::Address).and_then(network)
    }

    /// It has only the address's network, so trying all addresses cannot find one behind it.
    #[inline]
    pub fn id(&self) -> Option<[u8; 16]> {
        let network = self.network();
        let agent = self.header(Keyword::Agent);
        let seed = murmur3::murmur3_32_of_slice(&network.unwrap_or(0).to_le_bytes(), 0);
        (network.is_some() || agent.is_some()).then(|| {
            murmur3::murmur3_x64_128_of_slice(agent.unwrap_or_default(), seed).to_le_bytes()
        })
    }

    #[inline]
    pub fn visit<'v>(&self, id: Option<&'v [u8]>, now_ms: u64) -> Visit<'v> {
        let referrer = self.header(Keyword::Referer).and_then(referring_host);
        Visit::new(
            id,
            [
                referrer,
                self.header(Keyword::Browser),
                self.header(Keyword::Country).and_then(country),
                self.header(Keyword::Device),
                None,
            ],
            now_ms,
        )
    }

    pub fn audience(&self) -> Audience<'a> {
        Audience {
            device: self.header(Keyword::Device),
            language: self.header(Keyword::Languages).and_then(preferred_language),
            country: self.header(Keyword::Country).and_then(country),
            lot: None,
        }
    }

    #[inline]
    fn header(&self, keyword: Keyword) -> Option<&'a [u8]> {
        let value = self.options.get(keyword).filter(|value| !value.is_empty())?;
        Some(&value[..value.len().min(MAX_HEADER_BYTES)])
    }
}

/// Of several in the header, the nearest proxy has written the last.
#[inline]
pub fn country(header: &[u8]) -> Option<&[u8]> {
    let code = header.rsplit(|&byte| byte == b',').next()?.trim_ascii();
    let is_code = code.len() == 2 && code.iter().all(u8::is_ascii_alphabetic);
    (is_code && !NO_COUNTRY.iter().any(|it| it.eq_ignore_ascii_case(code))).then_some(code)
}

/// Some proxies add the client's port, which changes with each connection.
#[inline]
pub fn ip_address(text: &str) -> Option<IpAddr> {
    let with_port = || text.parse().ok().as_ref().map(SocketAddr::ip);
    text.trim_matches(['[', ']']).parse().ok().or_else(with_port)
}

/// The first 24 bits of an IPv4 address, or 48 of an IPv6 one.
#[inline]
fn network(address: &[u8]) -> Option<u64> {
    let address = ip_address(str::from_utf8(address).ok()?.trim_ascii())?;
    Some(match address.to_canonical() {
        IpAddr::V4(address) => u64::from(address.to_bits() >> 8) | 1 << 48,
        IpAddr::V6(address) => (address.to_bits() >> 80) as u64,
    })
}

/// The first of those with the highest weight in an `Accept-Language` header.
fn preferred_language(header: &[u8]) -> Option<&[u8]> {
    let entries = header.rsplit(|&byte| byte == b',').filter_map(|entry| {
        let entry = str::from_utf8(entry).ok()?;
        let (tag, weight) = entry.split_once(';').unwrap_or((entry, "q=1"));
        let (tag, weight): (_, f32) = (tag.trim(), weight.split_once('=')?.1.trim().parse().ok()?);
        (weight > 0.0 && (2..=MAX_LANGUAGE_BYTES).contains(&tag.len())).then_some((tag, weight))
    });
    entries.max_by(|one, other| one.1.total_cmp(&other.1)).map(|(tag, _)| tag.as_bytes())
}

/// Browsers have normalised the URL, and parsing all of it would take a tenth of a visit's time.
#[inline]
pub fn referring_host(url: &[u8]) -> Option<&[u8]> {
    let scheme_end = url.iter().position(|byte| matches!(byte, b':' | b'/'))?;
    let rest = url[scheme_end..].strip_prefix(b"://")?;
    let authority = rest.split(|byte| matches!(byte, b'/' | b'?' | b'#')).next()?;
    let host_and_port = authority.rsplit(|&byte| byte == b'@').next()?;
    let host = match host_and_port {
        [b'[', ..] => host_and_port.split_inclusive(|&byte| byte == b']').next()?,
        _ => host_and_port.split(|&byte| byte == b':').next()?,
    };
    let is_allowed = |byte: &u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'_' | b'[' | b':' | b']')
    };
    ((1..=MAX_NAME_BYTES).contains(&host.len()) && host.iter().all(is_allowed)).then_some(host)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_the_same_within_their_network_and_only_there() {
        let networks = [
            &["192.0.2.1", "192.0.2.254:50001", "[::ffff:192.0.2.9]", " 192.0.2.7 "][..],
            &["192.0.3.1"],
            &["2001:db8:1::1", "[2001:db8:1:ffff::2]:443"],
            &["2001:db8:2::1"],
            &["0:c0:2::1"],
        ];
        let all = networks.iter().zip(0..).flat_map(|(same, n)| same.iter().map(move |it| (it, n)));
        for ((one, m), (other, n)) in all.clone().flat_map(|a| all.clone().map(move |b| (a, b))) {
            let [first, second] = [one, other].map(|it| network(it.as_bytes()).unwrap());
            assert_eq!(first == second, m == n, "{one} and {other}");
        }
        assert_eq!(network(b"unknown"), None);
    }

    #[test]
    fn the_preferred_language_is_the_first_of_the_heaviest() {
        for (header, language) in [
            (&b"fr-CA,fr;q=0.9,en"[..], Some(&b"fr-CA"[..])),
            (b"en;q=0.2, de ; q=0.8, *;q=0.9", Some(b"de")),
            (b"\xff,pt;q=x,es;q=0.1", Some(b"es")),
            (b"fr;q=0,en;q=NaN", None),
        ] {
            assert_eq!(preferred_language(header), language);
        }
    }
}
