//! From a stored URL to a Location header. A raw SET can store anything, so nothing is assumed.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};
use url::form_urlencoded;

use crate::url::{self as stored_url, MAX_URL_BYTES, split_before};

const SCRIPT_SCHEMES: [&str; 4] = ["javascript", "data", "vbscript", "blob"];
const NOT_IN_HEADER: &AsciiSet = &CONTROLS.add(b' ');
const NOT_IN_QUERY: &AsciiSet = &NOT_IN_HEADER.add(b'#');
const NOT_IN_PATH: &AsciiSet = &NOT_IN_QUERY.add(b'?');

/// Of a path or a query. Web servers refuse far shorter ones.
const MAX_FORWARDED_BYTES: usize = 64 * 1024;
/// As in PHP and Node.js. It bounds the time that a visitor can cost the server.
const MAX_PARAMETERS: usize = 1000;

/// What a request adds to the link's URL, still percent-encoded.
#[derive(Clone, Copy, Default)]
pub struct Forwarded<'a> {
    /// What follows the code.
    pub path: &'a [u8],
    pub query: &'a [u8],
    /// Whether a parameter of the query replaces the URL's own of that name, or is dropped.
    pub overrides: bool,
}

impl Forwarded<'_> {
    /// False if the path is too long, or would lead out of the URL's own.
    #[inline]
    pub fn is_allowed(&self) -> bool {
        let climbs = || {
            let path = Cow::from(percent_decode(self.path));
            path.split(|byte| b"/\\;".contains(byte)).any(|segment| segment == b"..")
        };
        self.path.is_empty() || (self.path.len() <= MAX_FORWARDED_BYTES && !climbs())
    }
}

/// `None` if `stored` is no safe URL.
#[inline]
pub fn location(stored: &[u8], mut forwarded: Forwarded) -> Option<Vec<u8>> {
    let url = as_ascii(stored)?;
    if forwarded.query.len() > MAX_FORWARDED_BYTES {
        forwarded.query = b"";
    }
    if forwarded.path.is_empty() && forwarded.query.is_empty() {
        return Some(url.into_owned());
    }
    let (url, fragment) = split_before(&url, b'#');
    let (start, own_query) = split_before(url, b'?');
    let added_bytes = forwarded.path.len() + forwarded.query.len() + 2;
    let mut location = Vec::with_capacity(stored.len() + added_bytes);
    location.extend_from_slice(start);
    add_path(&mut location, forwarded.path);
    add_query(&mut location, own_query, forwarded);
    location.extend_from_slice(fragment);
    Some(location)
}

#[inline]
fn as_ascii(stored: &[u8]) -> Option<Cow<'_, [u8]>> {
    if stored.len() > MAX_URL_BYTES {
        return None;
    }
    // Left as it is, since a signed URL may not survive being normalised. Without an early exit,
    // the test of each byte is vectorised.
    let is_web = stored.starts_with(b"https://") || stored.starts_with(b"http://");
    if is_web && stored.iter().fold(true, |all, byte| all & byte.is_ascii_graphic()) {
        return Some(stored.into());
    }
    let url = stored_url::parse(stored).ok()?;
    let is_safe = !SCRIPT_SCHEMES.contains(&url.scheme());
    is_safe
        .then(|| percent_encode(url.as_str().as_bytes(), NOT_IN_HEADER).to_string())
        .map(|ascii| ascii.into_bytes().into())
}

fn add_path(location: &mut Vec<u8>, path: &[u8]) {
    // Without a host before it, the visitor's path could become the host.
    if path.is_empty() || stored_url::host_of(location).is_empty() {
        return;
    }
    if !location.ends_with(b"/") {
        location.push(b'/');
    }
    push_encoded(location, path.strip_prefix(b"/").unwrap_or(path), NOT_IN_PATH);
}

/// `own` is empty, or starts with `?`. Names are compared decoded, and what is kept stays as it
/// was written.
fn add_query(location: &mut Vec<u8>, own: &[u8], Forwarded { query, overrides, .. }: Forwarded) {
    let given = parameters(query.strip_prefix(b"?").unwrap_or(query)).take(MAX_PARAMETERS);
    let own_parameters = parameters(own.get(1..).unwrap_or_default());
    let start = location.len();
    let add = |location: &mut Vec<u8>, parameter, encoded| {
        match &location[start..] {
            [] => location.push(b'?'),
            b"?" | [.., b'&'] => {}
            _ => location.push(b'&'),
        }
        push_encoded(location, parameter, encoded);
    };
    if overrides && given.clone().next().is_some() {
        let kept = without_names_of(given.clone(), own_parameters);
        kept.for_each(|parameter| add(location, parameter, NOT_IN_HEADER));
        given.for_each(|parameter| add(location, parameter, NOT_IN_QUERY));
    } else {
        location.extend_from_slice(own);
        let kept = without_names_of(own_parameters, given);
        kept.for_each(|parameter| add(location, parameter, NOT_IN_QUERY));
    }
}

fn parameters(query: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    query.split(|&byte| byte == b'&').filter(|parameter| !parameter.is_empty())
}

fn without_names_of<'a>(
    winners: impl Iterator<Item = &'a [u8]>,
    parameters: impl Iterator<Item = &'a [u8]>,
) -> impl Iterator<Item = &'a [u8]> {
    let name = |parameter| {
        let (name, _value) = split_before(parameter, b'=');
        form_urlencoded::parse(name).next().map(|(name, _)| name)
    };
    let mut names = Vec::from_iter(winners.map(name));
    names.sort_unstable();
    parameters.filter(move |it| names.is_empty() || names.binary_search(&name(it)).is_err())
}

fn push_encoded(location: &mut Vec<u8>, text: &[u8], encoded: &'static AsciiSet) {
    percent_encode(text, encoded).for_each(|part| location.extend_from_slice(part.as_bytes()));
}

#[cfg(test)]
mod tests {
    use url::Url;

    use super::*;

    fn built(stored: &str, path: &str, query: &str, overrides: bool) -> String {
        let forwarded = Forwarded { path: path.as_bytes(), query: query.as_bytes(), overrides };
        String::from_utf8(location(stored.as_bytes(), forwarded).unwrap()).unwrap()
    }

    #[test]
    fn a_name_that_both_have_is_kept_from_one_side_only() {
        for (own, query, by_default, overridden) in [
            ("?to=acme", "to=other", "?to=acme", "?to=other"),
            ("?to=acme#f", "a=1&%74o&to=2&TO=3", "?to=acme&a=1&TO=3#f", "?a=1&%74o&to=2&TO=3#f"),
            ("?my+key=1&&b=%2f&", "my%20key=2&c", "?my+key=1&&b=%2f&c", "?b=%2f&my%20key=2&c"),
            ("?", "?a=1", "?a=1", "?a=1"),
            ("?a&&b", "&", "?a&&b", "?a&&b"),
            ("#f?a=1", "a=é #", "?a=%C3%A9%20%23#f?a=1", "?a=%C3%A9%20%23#f?a=1"),
        ] {
            let stored = format!("https://a.example/{own}");
            assert_eq!(built(&stored, "", query, false), format!("https://a.example/{by_default}"));
            assert_eq!(built(&stored, "", query, true), format!("https://a.example/{overridden}"));
        }
    }

    #[test]
    fn a_path_follows_one_slash_and_needs_a_host_before_it() {
        for (stored, path, expected) in [
            ("https://a.example/dir", "/", "https://a.example/dir/"),
            ("https://a.example/dir/?k#f", "/x/y", "https://a.example/dir/x/y?k#f"),
            ("https://a.example", "@b.example?#", "https://a.example/@b.example%3F%23"),
            ("mailto:a@a.example", "/x", "mailto:a@a.example"),
            ("app://", "/b.example", "app://"),
        ] {
            assert_eq!(built(stored, path, "", false), expected);
        }
    }

    #[test]
    fn a_huge_query_is_cut_or_ignored() {
        let stored = "https://a.example/";
        assert_eq!(built(stored, "", &"a&".repeat(5000), false).matches('a').count(), 2 + 1000);
        assert_eq!(built(stored, "", &"a".repeat(70_000), false), stored);
    }

    #[test]
    fn no_request_changes_the_host_the_own_parameters_or_the_fragment_or_splits_the_header() {
        let pieces =
            ["/", "\\", "..", "%2e", "@", "?", "#", "&", "to", "t%6F", "=", "\r\n", "é", "b"];
        let mut random = fastrand::Rng::with_seed(24);
        let mut text =
            || String::from_iter((0..random.u8(..7)).filter_map(|_| random.choice(pieces)));
        let mut allowed = 0;
        for _ in 0..5000 {
            let (path, query) = (text(), text());
            if !(Forwarded { path: path.as_bytes(), ..Forwarded::default() }).is_allowed() {
                continue;
            }
            let location = built("https://a.example/dir?to=acme#top", &path, &query, false);
            assert!(location.bytes().all(|byte| byte.is_ascii_graphic()), "{location:?}");
            let url = Url::parse(&location).unwrap();
            assert_eq!((url.host_str(), url.fragment()), (Some("a.example"), Some("top")));
            assert!(url.path().starts_with("/dir"), "{location}");
            let values = url.query_pairs().filter(|(name, _)| name == "to").map(|(_, value)| value);
            assert_eq!(Vec::from_iter(values), ["acme"], "{location}");
            allowed += 1;
        }
        assert!((4000..5000).contains(&allowed), "{allowed}");
    }
}
