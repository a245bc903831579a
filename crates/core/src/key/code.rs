//! What may be a code.

use std::borrow::Cow;

use arrayvec::ArrayVec;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, Script};

/// In each segment.
const MAX_CHARACTERS: usize = 64;
pub const MAX_BYTES: usize = 4 * MAX_CHARACTERS;
/// After a code, it asks the gateway for the link's QR code.
pub const QR_SUFFIX: &str = "/qr.svg";

pub const RULE: &str = "a code is 1 to 64 letters, digits, '_', '-', '.', '~', '+' or '=', and not dots \
    alone; or several of those with '/' between them, in at most 256 bytes that do not end in /qr.svg";

/// A minted code. The longest is 20 decimal digits and a steering tail.
pub type Code = ArrayVec<u8, 24>;

pub fn is_valid(code: &[u8]) -> bool {
    // Every minted code takes this branch.
    if code.len() <= MAX_CHARACTERS && code.iter().all(u8::is_ascii_alphanumeric) {
        return !code.is_empty();
    }
    let is_path = |code: &str| code.split('/').all(is_valid_segment) && !code.ends_with(QR_SUFFIX);
    code.len() <= MAX_BYTES && str::from_utf8(code).is_ok_and(is_path)
}

/// Whether a `NOCASE` link may have it.
pub fn is_lowercase(code: &[u8]) -> bool {
    str::from_utf8(code).is_ok_and(|code| code.to_lowercase() == code)
}

fn is_valid_segment(code: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || "_-.~+=".contains(c) || is_script_mark(c);
    code.chars().count() <= MAX_CHARACTERS
        && code.chars().all(is_allowed)
        && code.chars().any(|c| c != '.')
}

/// Hindi, Tamil or Thai cannot be written without such marks. Marks that belong to no script
/// stay out: they are invisible, or spell a second form of an accented letter.
fn is_script_mark(c: char) -> bool {
    GeneralCategoryGroup::Mark.contains(CodePointMapData::<GeneralCategory>::new().get(c))
        && ![Script::Inherited, Script::Common].contains(&CodePointMapData::<Script>::new().get(c))
}

/// The last path segment of a whole short URL, or `None` if `text` is not one.
pub fn from_short_url(text: &[u8]) -> Option<Cow<'_, [u8]>> {
    let address = text.split(|byte| matches!(byte, b'?' | b'#')).next()?;
    let mut segments = address.split(|&byte| byte == b'/');
    let scheme = segments.next()?;
    let between_slashes = segments.next()?;
    let _host = segments.next()?;
    if !scheme.ends_with(b":") || !between_slashes.is_empty() {
        return None;
    }
    let last = segments.rfind(|segment| !segment.is_empty())?;
    Some(percent_encoding::percent_decode(last).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_of_any_script_are_valid() {
        let (longest, path) = ("é".repeat(64), vec!["a".repeat(63); 4].join("/"));
        for code in [
            "a",
            "a/b.c/.d",
            "qr.svg",
            "qr.svg/a",
            &path,
            "A-b_c.d~9",
            "a+Q==",
            "café",
            "短链",
            "हिन्दी",
            "ที่นี่",
            ".a",
            &longest,
        ] {
            assert!(is_valid(code.as_bytes()), "{code}");
        }
    }

    #[test]
    fn what_could_leave_a_key_or_a_path_is_not() {
        let too_long = "a".repeat(65);
        for code in [
            "",
            ".",
            "..",
            "a?b",
            "/a",
            "a/",
            "a//b",
            "a/../b",
            "a/qr.svg",
            &["a"; 129].join("/"),
            "a b",
            "a}",
            "a:b",
            "a\0",
            "e\u{301}",
            "a\u{fe0f}",
            &too_long,
        ] {
            assert!(!is_valid(code.as_bytes()), "{code:?}");
        }
        assert!(!is_valid(b"\xff"));
    }

    #[test]
    fn a_short_url_gives_its_last_segment() {
        let code = |url: &str| from_short_url(url.as_bytes()).map(Cow::into_owned);
        assert_eq!(code("https://s.example/go/abc?x=/y#z").unwrap(), b"abc");
        assert_eq!(code("https://s.example/abc/").unwrap(), b"abc");
        assert_eq!(code("https://s.example/caf%C3%A9").unwrap(), "café".as_bytes());
        for not_one in ["abc", "https://abc", "https://abc/", "https://s.example?/abc", "a/b/c/d"] {
            assert_eq!(code(not_one), None, "{not_one}");
        }
    }
}
