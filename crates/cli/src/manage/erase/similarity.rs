//! Whether two URLs are spellings of one, or at least about the same page.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use shorten_core::url::host_of;
use url::{Position, Url};

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Similarity {
    Other,
    /// The same page or one below it, with another scheme, more parameters and so on.
    Near,
    /// A browser asks for the same thing.
    Same,
}

#[derive(PartialEq)]
pub struct NormalizedUrl {
    scheme_and_user: String,
    host: String,
    port: Option<u16>,
    path: String,
    query: String,
    fragment: String,
}

impl NormalizedUrl {
    pub fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        Some(Self {
            scheme_and_user: url[..Position::BeforeHost].into(),
            host: String::from_utf8_lossy(&host_of(text.as_bytes())).into(),
            port: url.port(),
            path: with_usual_escapes(url.path()),
            query: with_usual_escapes(url.query().unwrap_or_default()),
            fragment: with_usual_escapes(url.fragment().unwrap_or_default()),
        })
    }

    pub fn compare(&self, other: &str) -> Similarity {
        match Self::parse(other) {
            Some(other) if other == *self => Similarity::Same,
            Some(other) if self.is_near(&other) => Similarity::Near,
            _ => Similarity::Other,
        }
    }

    fn is_near(&self, other: &Self) -> bool {
        let page = self.page();
        let other_page = other.page();
        let is_below = page != "/" && other_page.starts_with(&page);
        site(&self.host) == site(&other.host)
            && (page == other_page || is_below)
            && self.parameters().is_subset(&other.parameters())
    }

    /// It ends in one slash.
    fn page(&self) -> String {
        loosely(self.path.trim_end_matches('/')) + "/"
    }

    fn parameters(&self) -> BTreeSet<String> {
        self.query.split('&').filter(|it| !it.is_empty()).map(loosely).collect()
    }
}

pub fn site(host: &str) -> &str {
    host.strip_prefix("www.").unwrap_or(host)
}

fn loosely(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().to_lowercase()
}

/// RFC 3986: `%7e` is `~`, and `%2f` is `%2F` but not `/`.
fn with_usual_escapes(text: &str) -> String {
    let mut parts = text.split('%');
    let mut normal = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let mut byte = [0];
        match part
            .split_at_checked(2)
            .filter(|(digits, _)| hex::decode_to_slice(digits, &mut byte).is_ok())
        {
            Some((_, rest)) if byte[0].is_ascii_alphanumeric() || b"-._~".contains(&byte[0]) => {
                normal += &format!("{}{rest}", char::from(byte[0]));
            }
            Some((_, rest)) => normal += &format!("%{:02X}{rest}", byte[0]),
            None => normal += &format!("%{part}"),
        }
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::Similarity::*;
    use super::*;

    #[test]
    fn spellings_are_the_same_and_only_the_same_page_is_near() {
        for (wanted, other, similarity) in [
            (
                "https://bücher.example/u/é~",
                "HTTPS://XN--bcher-kva.example.:443/x/../u/%c3%a9%7e",
                Same,
            ),
            ("https://a.example", "https://a.example/?#", Same),
            ("mailto:ann@a.example", "MAILTO:ann@a.example", Same),
            ("mailto:ann@a.example", "mailto:ann@a.example?subject=x", Near),
            ("mailto:ann@a.example", "mailto:bob@a.example", Other),
            ("https://a.example/u/ann", "https://a.example/u%2Fann", Near),
            ("https://a.example/u/ann", "http://www.a.example/U/Ann/?utm=1#top", Near),
            ("https://a.example/u/ann", "https://a.example/u/ann/photos", Near),
            ("https://a.example/u/ann", "https://a.example/u/anna", Other),
            ("https://a.example/u/ann", "https://b.a.example/u/ann", Other),
            ("https://a.example/u?id=ann", "https://a.example/u?utm=1&id=ann", Near),
            ("https://a.example/u?id=ann", "https://a.example/u?id=bob", Other),
            ("https://a.example/", "https://a.example/u", Other),
        ] {
            assert_eq!(NormalizedUrl::parse(wanted).unwrap().compare(other), similarity, "{other}");
        }
    }
}
