//! Which URLs a link may lead to.

mod base;
mod fast_path;
mod feed;
mod feed_line;
mod host;
mod hosts;
mod lists;
mod parse;
mod prefilter;
mod schemes;

pub use base::BaseUrls;
pub use feed::{FeedParser, MAX_FILE_BYTES};
pub use host::{host_of, parse_name as host_entry};
pub use hosts::HostSet;
pub use lists::{HostLists, NamespaceHosts};
pub(crate) use parse::{MAX_NAME_BYTES, split_before, strict as parse};
pub use schemes::{Schemes, looks_like_url};

use crate::{Result, refuse};
use parse::SchemeAndHost;

/// The most that `shorten.max-url-bytes` may be.
pub const MAX_URL_BYTES: usize = 1 << 20;
/// With more whitespace around it than this, a URL is refused without being trimmed.
const MAX_PADDING_BYTES: usize = 4096;

/// Whether a stored value is a URL at all. Only a raw write can store one that is not.
pub fn check_stored(url: &[u8]) -> Result<()> {
    if fast_path::parts(url).is_some() { Ok(()) } else { parse::strict(url).map(drop) }
}

pub struct UrlPolicy {
    pub max_bytes: usize,
    pub schemes: Schemes,
    pub hosts: HostLists,
    pub bases: BaseUrls,
}

impl UrlPolicy {
    pub const BLANK: Self = Self {
        max_bytes: 0,
        schemes: Schemes::NONE,
        hosts: HostLists::NONE,
        bases: BaseUrls::NONE,
    };

    /// `given` without the whitespace around it, or `None` if that is too long.
    #[inline]
    pub fn trim<'a>(&self, given: &'a [u8]) -> Option<&'a [u8]> {
        let url = match given {
            [b'!'..=b'~', .., b'!'..=b'~'] => given,
            _ if given.len() > self.max_bytes + MAX_PADDING_BYTES => return None,
            _ => str::from_utf8(given).map_or(given, |text| text.trim().as_bytes()),
        };
        (url.len() <= self.max_bytes).then_some(url)
    }

    /// The URL to store for `given`, if a link of `namespace` may lead there.
    pub fn accept<'a>(&self, namespace: &[u8], given: &'a [u8]) -> Result<&'a [u8]> {
        self.accept_in(Some(namespace), given)
    }

    /// The same, whatever the host lists and the base URLs say.
    pub fn accept_any_host<'a>(&self, given: &'a [u8]) -> Result<&'a [u8]> {
        self.accept_in(None, given)
    }

    #[inline]
    fn accept_in<'a>(&self, namespace: Option<&[u8]>, given: &'a [u8]) -> Result<&'a [u8]> {
        let url = self.trim_or_refuse(given)?;
        let check = |parts: SchemeAndHost| {
            self.schemes.check(parts.scheme)?;
            parse::check_can_be_reached(url, &parts)?;
            namespace.map_or(Ok(()), |namespace| self.hosts.check(namespace, parts.host))
        };
        match fast_path::parts(url) {
            // A loop depends on the resolved path, which only the full parser knows.
            Some(parts) if !self.bases.has_host(parts.host) => check(parts)?,
            _ => {
                let parsed = parse::strict(url)?;
                let host = host::normalised(&parsed);
                check(SchemeAndHost { scheme: parsed.scheme().as_bytes(), host: host.as_bytes() })?;
                namespace.map_or(Ok(()), |_| self.bases.refuse_loop(&parsed, &host))?;
            }
        }
        Ok(url)
    }

    /// The same for a retired code, which leads nowhere: its host may well be denied by now.
    /// An erased one has no URL.
    pub fn accept_retired<'a>(&self, given: &'a [u8]) -> Result<&'a [u8]> {
        let url = self.trim_or_refuse(given)?;
        if url.is_empty() { Ok(url) } else { parse::strict(url).map(|_| url) }
    }

    #[inline]
    pub fn trim_or_refuse<'a>(&self, given: &'a [u8]) -> Result<&'a [u8]> {
        let Some(url) = self.trim(given) else {
            let length = given.len();
            let limit = self.max_bytes;
            refuse!(
                BADURL,
                "the URL is too long: {length} bytes, and shorten.max-url-bytes is {limit}"
            );
        };
        Ok(url)
    }
}
