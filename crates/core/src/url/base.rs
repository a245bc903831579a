//! `base-url`: where each namespace's short links live.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use percent_encoding::percent_decode_str;
use url::Url;

use super::{host, parse};
use crate::{Result, key, quote, refuse};

/// A port, unless it is the scheme's own, and a decoded path.
type Place = (Option<u16>, Vec<u8>);

pub struct Bases {
    /// What a code is appended to. The default namespace has the empty name.
    by_namespace: BTreeMap<Vec<u8>, String>,
    /// Without the bases that are under another, so only the one that sorts just before an address
    /// can cover it.
    by_host: BTreeMap<Vec<u8>, BTreeMap<Place, String>>,
}

struct Base<'a> {
    namespace: &'a str,
    text: String,
    host: String,
    place: Place,
}

impl Bases {
    pub const NONE: Self = Self { by_namespace: BTreeMap::new(), by_host: BTreeMap::new() };

    pub fn parse(list: &str) -> Result<Self> {
        let (mut bases, mut all) = (Self::NONE, Vec::new());
        for word in list.split_whitespace() {
            let base = Base::parse(word)?;
            if bases.by_namespace.insert(base.namespace.into(), base.text.clone()).is_some() {
                refuse!(ERR, "{} is a second URL for the same namespace", quote(word.as_bytes()));
            }
            all.push(base);
        }
        all.sort_by(|one, other| one.place.cmp(&other.place));
        for Base { text, host, place, .. } in all {
            let places = bases.by_host.entry(host.into()).or_default();
            if !places.last_key_value().is_some_and(|(before, _)| is_under(&place, before)) {
                places.insert(place, text);
            }
        }
        Ok(bases)
    }

    /// A namespace never borrows the default base: there its code would open another link.
    pub fn of(&self, namespace: &[u8]) -> Result<&str> {
        match self.by_namespace.get(namespace) {
            Some(text) => Ok(text),
            None if namespace.is_empty() => refuse!(ERR, "FULL needs a URL in shorten.base-url"),
            None => refuse!(ERR, "FULL needs {}=URL in shorten.base-url", namespace.escape_ascii()),
        }
    }

    #[inline]
    pub(super) fn has_host(&self, host: &[u8]) -> bool {
        self.by_host.contains_key(host)
    }

    /// http and https count as one, since one usually redirects to the other.
    pub(super) fn refuse_loop(&self, url: &Url, host: &str) -> Result<()> {
        let Some(places) = self.by_host.get(host.as_bytes()) else { return Ok(()) };
        let place = place_of(url);
        match places.range((Unbounded, Included(&place))).next_back() {
            Some((base, text)) if is_under(&place, base) => refuse!(
                BADURL,
                "the URL is under shorten.base-url {text} and would make a loop; use its destination"
            ),
            _ => Ok(()),
        }
    }
}

fn place_of(url: &Url) -> Place {
    (url.port(), Cow::from(percent_decode_str(url.path())).into_owned())
}

fn is_under((port, path): &Place, (base_port, base_path): &Place) -> bool {
    port == base_port && path.starts_with(base_path)
}

impl<'a> Base<'a> {
    fn parse(word: &'a str) -> Result<Self> {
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
        Ok(Self { namespace, text, host: host::normalised(&parsed), place: place_of(&parsed) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_found_as_comparing_with_every_base_would_find_it() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut address = |depth| {
            let origin = ["https://a", "https://b", "https://a:8"][random.usize(..3)];
            let folders =
                (0..random.usize(1..depth)).map(|_| ["/x", "/y", "/xy"][random.usize(..3)]);
            format!("{origin}{}/", folders.collect::<String>())
        };
        let mut loops = 0;
        for _ in 0..300 {
            let list: Vec<String> = (0..6).map(|_| address(4)).collect();
            let setting: String =
                list.iter().zip(0..).map(|(url, n)| format!("n{n}={url} ")).collect();
            let bases = Bases::parse(&setting).unwrap();
            for _ in 0..20 {
                let url = Url::parse(&address(6)).unwrap();
                let is_loop = list.iter().any(|base| url.as_str().starts_with(base));
                assert_eq!(bases.refuse_loop(&url, url.host_str().unwrap()).is_err(), is_loop);
                loops += u32::from(is_loop);
            }
        }
        assert!((1000..5000).contains(&loops), "{loops}");
    }
}
