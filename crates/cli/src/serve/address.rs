//! Which codes a request's path may mean.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

/// What a sentence, a chat or Markdown leaves at the end of a link.
const PUNCTUATION: &str = ".,;:!?)]}>'\"*… ";

pub struct Address<'a> {
    segment: Cow<'a, str>,
    /// What follows `/code/`, still percent-encoded.
    pub rest: &'a str,
}

impl<'a> Address<'a> {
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
    pub fn fallbacks(&self, lowercase: bool) -> Vec<String> {
        let segment = &*self.segment;
        let is_punctuation = |last: char| PUNCTUATION.contains(last);
        // A code may itself end in a dot, so dots go last.
        let with_dots = segment.trim_end_matches(|last| last != '.' && is_punctuation(last));
        let bare = segment.trim_end_matches(is_punctuation);
        let mut codes = vec![with_dots.to_owned(), bare.to_owned()];
        if lowercase {
            codes.extend([with_dots.to_lowercase(), bare.to_lowercase()]);
        }
        codes.retain(|code| code != segment && is_code(code));
        codes.dedup();
        codes
    }

    /// Whether `rest`, added to a URL, would lead out of that URL's folder.
    pub fn climbs(&self) -> bool {
        let rest: Cow<[u8]> = percent_decode_str(self.rest).into();
        rest.split(|byte| b"/\\;".contains(byte)).any(|segment| segment == b"..")
    }
}

/// The module would also take a key or a whole URL, which a visitor must not be able to send.
fn is_code(text: &str) -> bool {
    shorten_core::key::code::is_valid(text.as_bytes())
}
