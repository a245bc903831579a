//! `base-url`: where each namespace's short links live.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use percent_encoding::{percent_decode, percent_decode_str};
use url::Url;

use super::parse::split_before;
use super::{host, parse};
use crate::arguments::parse_number;
use crate::key::{self, code};
use crate::{Result, quote, refuse};

/// A port, unless it is the scheme's own, and a decoded path.
type PortAndPath = (Option<u16>, Vec<u8>);
/// The namespaces that have each address of one host, by its port and then its path.
type Places = BTreeMap<Option<u16>, BTreeMap<Vec<u8>, Vec<Vec<u8>>>>;

/// The rest is ignored.
const MAX_SITE_BYTES: usize = 4096;

pub struct BaseUrls {
    /// What a code is appended to. The default namespace has the empty name.
    by_namespace: BTreeMap<Vec<u8>, String>,
    by_host: BTreeMap<Vec<u8>, Places>,
}

struct BaseUrl<'a> {
    namespace: &'a str,
    text: String,
    host: String,
    port_and_path: PortAndPath,
}

impl BaseUrls {
    pub const NONE: Self = Self { by_namespace: BTreeMap::new(), by_host: BTreeMap::new() };

    pub fn parse(list: &str) -> Result<Self> {
        let mut bases = Self::NONE;
        for word in list.split_whitespace() {
            let BaseUrl { namespace, text, host, port_and_path: (port, path) } =
                BaseUrl::parse(word)?;
            if bases.by_namespace.insert(namespace.into(), text).is_some() {
                refuse!(ERR, "{} is a second URL for the same namespace", quote(word.as_bytes()));
            }
            let places = bases.by_host.entry(host.into()).or_default();
            places.entry(port).or_default().entry(path).or_default().push(namespace.into());
        }
        Ok(bases)
    }

    /// A namespace never borrows the default base: there its code would open another link.
    pub fn of(&self, namespace: &[u8]) -> Result<&str> {
        match self.by_namespace.get(namespace) {
            Some(text) => Ok(text),
            None if namespace.is_empty() => refuse!(ERR, "FULL needs a URL in base-url"),
            None => refuse!(ERR, "FULL needs {}=URL in base-url", namespace.escape_ascii()),
        }
    }

    /// Whether two namespaces have their links at the same address.
    pub fn has_shared_address(&self) -> bool {
        let paths = self.by_host.values().flat_map(BTreeMap::values);
        paths.flat_map(BTreeMap::values).any(|namespaces| namespaces.len() > 1)
    }

    #[inline]
    pub(super) fn has_host(&self, host: &[u8]) -> bool {
        self.by_host.contains_key(host)
    }

    /// The namespace and the code that a whole short URL names, if it can name a link. `chosen` is
    /// the namespace that the caller gave.
    pub fn resolve<'a>(
        &'a self,
        url: &[u8],
        chosen: Option<&'a [u8]>,
    ) -> Option<(&'a [u8], Vec<u8>)> {
        let parsed = (!self.by_host.is_empty()).then(|| parse::strict(url).ok()).flatten();
        let found =
            parsed.and_then(|parsed| self.longest_match(&parsed, &host::normalised(&parsed)));
        let Some((namespaces, rest)) = found else {
            let namespace = chosen.unwrap_or_default();
            let has_base = self.by_namespace.contains_key(namespace);
            return code::from_short_url(url)
                .filter(|_| !has_base)
                .map(|code| (namespace, code.into()));
        };
        let namespace = choose(namespaces, chosen)?;
        let base = self.by_namespace.get(namespace)?;
        let code = if base.contains(['?', '#']) {
            let rest = url.strip_prefix(base.as_bytes())?;
            percent_decode(rest.split(|byte| b"&#".contains(byte)).next()?).collect()
        } else {
            rest.strip_suffix(b"/").unwrap_or(&rest).into()
        };
        Some((namespace, code))
    }

    /// The namespace whose links are served at `site`, which is like `host:port/path`. A code that
    /// came under an unknown name may be a tenant's, so it is looked up only if there are none.
    #[inline]
    pub fn namespace_at(&self, site: &[u8]) -> Option<&[u8]> {
        if self.by_namespace.keys().all(Vec::is_empty) {
            return Some(b"");
        }
        let site = site.get(..MAX_SITE_BYTES).unwrap_or(site);
        let (authority, path) = split_before(site, b'/');
        let (name, port) = match authority.iter().rposition(|byte| matches!(byte, b':' | b']')) {
            Some(colon) if authority[colon] == b':' => {
                let port = parse_number(&authority[colon + 1..]);
                (&authority[..colon], port.and_then(|port| port.try_into().ok()))
            }
            _ => (authority, None),
        };
        let respelled = || self.by_host.get(&*host::as_compared(str::from_utf8(name).ok()?)?);
        let places = self.by_host.get(name).or_else(respelled)?;
        let path: Cow<[u8]> = match path {
            [] => b"/".into(),
            _ => percent_decode(path.strip_suffix(b"/").unwrap_or(path)).chain(*b"/").collect(),
        };
        // A proxy may pass on the port of its own that the base URL does not name.
        let at_port = port.and_then(|_| longest_base(places, port, &path));
        choose(at_port.or_else(|| longest_base(places, None, &path))?.0, None)
    }

    /// The base URL of another namespace, if the short URL of this code would fall under it.
    #[inline]
    pub fn other_over(&self, namespace: &[u8], code: &[u8]) -> Option<&str> {
        if self.by_namespace.len() < 2 || !code.contains(&b'/') {
            return None;
        }
        let url =
            parse::strict(&[self.by_namespace.get(namespace)?.as_bytes(), code].concat()).ok()?;
        let (namespaces, _) = self.longest_match(&url, &host::normalised(&url))?;
        self.of(&namespaces[0]).ok().filter(|_| namespaces.iter().all(|it| it != namespace))
    }

    pub(super) fn refuse_loop(&self, url: &Url, host: &str) -> Result<()> {
        let Some((namespaces, _)) = self.longest_match(url, host) else { return Ok(()) };
        refuse!(
            BADURL,
            "the URL is under base-url {} and would make a loop; use its destination",
            self.of(&namespaces[0])?
        )
    }

    /// The namespaces of the longest base that `url` is under, and the path after that base. http
    /// and https count as one, since one usually redirects to the other.
    fn longest_match(&self, url: &Url, host: &str) -> Option<(&[Vec<u8>], Vec<u8>)> {
        let (port, path) = port_and_path_of(url);
        let (namespaces, rest) = longest_base(self.by_host.get(host.as_bytes())?, port, &path)?;
        Some((namespaces, rest.into()))
    }
}

fn longest_base<'a, 'p>(
    places: &'a Places,
    port: Option<u16>,
    path: &'p [u8],
) -> Option<(&'a [Vec<u8>], &'p [u8])> {
    let paths = places.get(&port)?;
    let mut bound = path;
    loop {
        let (base, namespaces) =
            paths.range::<[u8], _>((Unbounded, Included(bound))).next_back()?;
        if let Some(rest) = path.strip_prefix(&**base) {
            return Some((namespaces, rest));
        }
        // Any base over the URL is also over what these two have in common.
        bound = &path[..path.iter().zip(base).take_while(|(a, b)| a == b).count()];
    }
}

/// Of the namespaces that share an address, the caller's choice, or else the default one.
fn choose<'a>(namespaces: &'a [Vec<u8>], chosen: Option<&[u8]>) -> Option<&'a [u8]> {
    match (chosen, namespaces) {
        (None, [only]) => Some(only),
        _ => namespaces.iter().map(Vec::as_slice).find(|&name| name == chosen.unwrap_or_default()),
    }
}

fn port_and_path_of(url: &Url) -> PortAndPath {
    (url.port(), Cow::from(percent_decode_str(url.path())).into_owned())
}

impl<'a> BaseUrl<'a> {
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
        let lacks_path = url.matches('/').count() == 2 && !url.ends_with('/');
        if lacks_path || url.ends_with(char::is_alphanumeric) {
            text.push('/');
        }
        let parsed = parse::strict(text.as_bytes())?;
        if !parsed.has_host() {
            refuse!(
                ERR,
                "{} has no host; write it like https://s.example.com/",
                quote(url.as_bytes())
            );
        }
        Ok(Self {
            namespace,
            text,
            host: host::normalised(&parsed),
            port_and_path: port_and_path_of(&parsed),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_belongs_to_the_longest_base_over_it() {
        let list = "https://s.example/ a=https://go.example/ b=https://go.example/b/ \
            c=http://go.example:81/ d=https://bücher.example/ e=http://[::1]/ \
            f=https://two.example/ g=https://two.example/ h=https://s.example/";
        let bases = BaseUrls::parse(list).unwrap();
        for (sites, namespace) in [
            ("s.example s.example/s", Some("")),
            ("go.example GO.example.:443 go.example:8080/ go.example/bc", Some("a")),
            ("go.example/b go.example/%62/ go.example/b/c", Some("b")),
            ("go.example:81 go.example:81/b", Some("c")),
            ("xn--bcher-kva.example bücher.example", Some("d")),
            ("[::1] [::1]:8080", Some("e")),
            (" two.example x.go.example *.go.example 127.0.0.1:8080 /b", None),
        ] {
            for site in sites.split(' ') {
                let found = bases.namespace_at(site.as_bytes());
                assert_eq!(found, namespace.map(str::as_bytes), "{site}");
            }
        }
        let alone = BaseUrls::parse("https://s.example/").unwrap();
        assert_eq!(alone.namespace_at(b"elsewhere"), Some(&b""[..]));
    }

    #[test]
    fn the_base_over_a_url_is_found_as_comparing_with_every_base_would_find_it() {
        let mut random = fastrand::Rng::with_seed(8);
        let mut address = |depth| {
            let origin = ["https://a", "https://b", "https://a:8"][random.usize(..3)];
            let segments =
                (0..random.usize(1..depth)).map(|_| ["/x", "/y", "/xy"][random.usize(..3)]);
            format!("{origin}{}/", segments.collect::<String>())
        };
        let mut loops = 0;
        for _ in 0..300 {
            let list: Vec<String> = (0..6).map(|_| address(4)).collect();
            let setting: String =
                list.iter().zip(0..).map(|(url, n)| format!("n{n}={url} ")).collect();
            let bases = BaseUrls::parse(&setting).unwrap();
            for _ in 0..20 {
                let url = Url::parse(&address(6)).unwrap();
                let is_loop = list.iter().any(|base| url.as_str().starts_with(base));
                assert_eq!(bases.refuse_loop(&url, url.host_str().unwrap()).is_err(), is_loop);
                let over = list.iter().filter(|base| url.as_str().starts_with(*base));
                let shortest_rest = over.map(|base| url.as_str().len() - base.len()).min();
                let found = bases.longest_match(&url, url.host_str().unwrap());
                assert_eq!(found.map(|(_, rest)| rest.len()), shortest_rest);
                loops += u32::from(is_loop);
            }
        }
        assert!((1000..5000).contains(&loops), "{loops}");
    }
}
