//! Which codes a request's path may mean.

use std::borrow::Cow;
use std::collections::HashSet;

use icu_normalizer::ComposingNormalizerBorrowed;
use percent_encoding::percent_decode_str;
use shorten_core::key::code::MAX_BYTES;
use shorten_core::key::encoding::read_as_base32;

use super::args::Args;

/// What a sentence, a chat or Markdown leaves at the end of a link.
const PUNCTUATION: &str = ".,;:!?)]}>'\"*… ";

pub struct LinkPath<'a> {
    segment: Cow<'a, str>,
    /// What follows `/code/`, still percent-encoded.
    pub rest: &'a str,
}

impl<'a> LinkPath<'a> {
    pub fn parse(path: &'a str) -> Option<Self> {
        let path = path.strip_prefix('/')?;
        let (segment, rest) = path.split_once('/').unwrap_or((path, ""));
        let segment = percent_decode_str(segment).decode_utf8().ok()?;
        Some(Self { segment, rest })
    }

    /// The code as it was typed, if it is one.
    pub fn exact(&self) -> Option<&str> {
        Some(&*self.segment).filter(|code| is_code(code))
    }

    /// The codes to try, in order, when the exact one has neither a link nor a retired mark.
    pub fn fallbacks(&self, args: &Args) -> Vec<String> {
        let segment = &*self.segment;
        let is_punctuation = |last: char| PUNCTUATION.contains(last);
        // A code may itself end in a dot, so dots go last.
        let with_dots = segment.trim_end_matches(|last| last != '.' && is_punctuation(last));
        let bare = segment.trim_end_matches(is_punctuation);
        let mut codes = vec![with_dots.to_owned(), bare.to_owned()];
        // macOS spells é as e and an accent. Composing leaves at least a third of the bytes.
        if !segment.is_ascii() && with_dots.len() <= 3 * MAX_BYTES {
            let composer = ComposingNormalizerBorrowed::new_nfc();
            codes.extend([with_dots, bare].map(|code| composer.normalize(code).into_owned()));
        }
        if args.lowercase_fallback {
            codes.extend(Vec::from_iter(codes.iter().map(|code| code.to_lowercase())));
        }
        if args.base32_fallback {
            codes.extend(read_as_base32(bare));
        }
        let mut tried = HashSet::from([segment.to_owned()]);
        codes.retain(|code| is_code(code) && tried.insert(code.clone()));
        codes
    }

    /// Whether `rest`, added to a URL, would lead out of that URL's path.
    pub fn has_parent_segment(&self) -> bool {
        let rest: Cow<[u8]> = percent_decode_str(self.rest).into();
        rest.split(|byte| b"/\\;".contains(byte)).any(|segment| segment == b"..")
    }
}

/// The module would also take a key or a whole URL, which a visitor must not be able to send.
fn is_code(text: &str) -> bool {
    shorten_core::key::code::is_valid(text.as_bytes())
}
