//! `base-url`: where each namespace's short links live.

use percent_encoding::percent_decode_str;
use url::Url;

use super::{host, parse};
use crate::{Result, key, quote, refuse};

pub struct Bases(Vec<Base>);

struct Base {
    /// Empty for the default namespace.
    namespace: String,
    /// What a code is appended to.
    text: String,
    parsed: Url,
    host: String,
}

impl Bases {
    pub const NONE: Self = Self(Vec::new());

    pub fn parse(list: &str) -> Result<Self> {
        let mut bases: Vec<Base> = Vec::new();
        for word in list.split_whitespace() {
            let base = Base::parse(word)?;
            if bases.iter().any(|other| other.namespace == base.namespace) {
                refuse!(ERR, "{} is a second URL for the same namespace", quote(word.as_bytes()));
            }
            bases.push(base);
        }
        Ok(Self(bases))
    }

    /// A namespace never borrows the default base: there its code would open another link.
    pub fn of(&self, namespace: &[u8]) -> Result<&str> {
        match self.0.iter().find(|base| base.namespace.as_bytes() == namespace) {
            Some(base) => Ok(&base.text),
            None if namespace.is_empty() => refuse!(ERR, "FULL needs a URL in shorten.base-url"),
            None => refuse!(ERR, "FULL needs {}=URL in shorten.base-url", namespace.escape_ascii()),
        }
    }

    pub(super) fn has_host(&self, host: &[u8]) -> bool {
        self.0.iter().any(|base| base.host.as_bytes() == host)
    }

    /// http and https count as one, since one usually redirects to the other.
    pub(super) fn refuse_loop(&self, url: &Url, host: &str) -> Result<()> {
        let path = |url: &Url| percent_decode_str(url.path()).collect::<Vec<u8>>();
        let is_under = |base: &&Base| {
            base.host == host
                && base.parsed.port() == url.port()
                && path(url).starts_with(&path(&base.parsed))
        };
        match self.0.iter().find(is_under) {
            Some(Base { text, .. }) => {
                refuse!(
                    BADURL,
                    "the URL is under shorten.base-url {text} and would make a loop; use its destination"
                )
            }
            None => Ok(()),
        }
    }
}

impl Base {
    fn parse(word: &str) -> Result<Self> {
        let (namespace, url) = match word.split_once('=') {
            Some((name, url)) if !name.contains(':') => {
                key::check_namespace(name.as_bytes())?;
                (name, url)
            }
            _ => ("", word),
        };
        let mut text = url.to_owned();
        // Without the slash a code would run into the host or the last segment.
        let lacks_path = url.matches('/').count() == 2;
        if lacks_path || url.ends_with(char::is_alphanumeric) {
            text.push('/');
        }
        let parsed = parse::strictly(text.as_bytes())?;
        if !parsed.has_host() {
            refuse!(
                ERR,
                "{} has no host; write it like https://s.example.com/",
                quote(url.as_bytes())
            );
        }
        Ok(Self { namespace: namespace.into(), host: host::normalised(&parsed), text, parsed })
    }
}
