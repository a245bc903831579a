//! Which other codes a visitor may have meant.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};
use percent_encoding::percent_decode;

use crate::key::code;
use crate::key::encoding::read_as_base32;

/// Composing accents leaves at least a third of the bytes. The rest is room for punctuation.
const MAX_TYPED_BYTES: usize = 4 * code::MAX_BYTES;

#[derive(Clone, Copy)]
pub struct Spellings<'a> {
    /// What the request had in place of a code.
    pub typed: &'a [u8],
    /// What followed its first segment, still percent-encoded, if that is to be forwarded.
    pub path: &'a [u8],
    pub tries_lowercase: bool,
    pub tries_base32: bool,
}

/// How a code stands for what was typed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    /// It holds the path too, so there is none to forward.
    pub includes_path: bool,
    /// Only a `NOCASE` link answers to it.
    pub needs_nocase: bool,
}

impl<'a> Spellings<'a> {
    /// `code` is the typed one, or an earlier reply.
    #[inline]
    pub fn reading_of(self, code: &[u8]) -> Reading {
        if code == self.typed {
            return Reading { includes_path: self.first_segment().is_some(), needs_nocase: false };
        }
        let found = self.others().into_iter().find(|(other, _)| other.as_bytes() == code);
        found.map(|(_, reading)| reading).unwrap_or_default()
    }

    /// The codes to try once `tried` has proved free.
    pub fn after(self, tried: &[u8]) -> impl Iterator<Item = (String, Reading)> + use<> {
        let mut others = self.others().into_iter();
        if tried != self.typed {
            others.find(|(code, _)| code.as_bytes() == tried);
        }
        others
    }

    /// If `typed` ends with the path.
    #[inline]
    fn first_segment(self) -> Option<&'a [u8]> {
        let path = Some(self.path).filter(|path| path.starts_with(b"/"))?;
        self.typed.strip_suffix(&*Cow::from(percent_decode(path)))
    }

    /// The valid codes besides `typed`, in order, and each only once.
    fn others(self) -> Vec<(String, Reading)> {
        let segment = self.first_segment();
        let whole = segment.into_iter().flat_map(|_| self.of(self.typed, true));
        // Without a slash, it is the first segment, and is left to that.
        let whole = whole.filter(|(code, _)| code.contains('/'));
        let mut distinct = Vec::<(String, Reading)>::new();
        for (code, reading) in whole.chain(self.of(segment.unwrap_or(self.typed), false)) {
            let is_new = code.as_bytes() != self.typed && distinct.iter().all(|it| it.0 != code);
            if is_new && code::is_valid(code.as_bytes()) {
                distinct.push((code, reading));
            }
        }
        distinct
    }

    /// `text` itself comes first.
    fn of(self, text: &[u8], includes_path: bool) -> Vec<(String, Reading)> {
        let text = Some(text).filter(|text| text.len() <= MAX_TYPED_BYTES).map(str::from_utf8);
        let Some(Ok(text)) = text else { return Vec::new() };
        // A code may itself end in a dot, so dots go last.
        let with_dots = text.trim_end_matches(is_stray);
        let bare = text.trim_end_matches(|last| last == '.' || is_stray(last));
        let mut codes = Vec::from([text, with_dots, bare].map(String::from));
        // macOS spells é as e and an accent.
        if !text.is_ascii() {
            let composer = ComposingNormalizerBorrowed::new_nfc();
            codes.extend([with_dots, bare].map(|code| composer.normalize(code).into_owned()));
        }
        let mut lower = Vec::from_iter(codes.iter().map(|code| code.to_lowercase()));
        if self.tries_lowercase {
            codes.append(&mut lower);
        }
        if self.tries_base32 {
            codes.extend(read_as_base32(bare));
        }
        let read = |needs_nocase| move |code| (code, Reading { includes_path, needs_nocase });
        codes.into_iter().map(read(false)).chain(lower.into_iter().map(read(true))).collect()
    }
}

/// What a sentence, a chat or Markdown leaves at the end of a link, and no code can end in.
fn is_stray(character: char) -> bool {
    const GROUPS: GeneralCategoryGroup = GeneralCategoryGroup::Punctuation
        .union(GeneralCategoryGroup::Separator)
        .union(GeneralCategoryGroup::Format)
        .union(GeneralCategoryGroup::Control);
    match character {
        '_' | '-' | '.' => false,
        '>' | '`' => true,
        _ => GROUPS.contains(CodePointMapData::<GeneralCategory>::new().get(character)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chain(typed: &str, tries_all: bool) -> Vec<String> {
        let spellings = Spellings {
            typed: typed.as_bytes(),
            path: b"",
            tries_lowercase: tries_all,
            tries_base32: tries_all,
        };
        let next = |tried: &String| spellings.after(tried.as_bytes()).next().map(|(code, _)| code);
        std::iter::successors(Some(typed.into()), next).skip(1).collect()
    }

    #[test]
    fn what_surrounding_text_leaves_is_dropped_in_any_script() {
        for end in ["/", ").", ">", "`", "\u{a0}", "\u{200b}", "。", "」、", "”", "…", "\r\n", "*)"]
        {
            assert_eq!(chain(&format!("docs{end}"), false), ["docs"], "{end:?}");
        }
        assert_eq!(chain("docs.)", false), ["docs.", "docs"]);
    }

    #[test]
    fn nothing_that_may_be_part_of_a_code_is_dropped() {
        for typed in
            ["docs", "docs-", "docs_", "docs=", "caf\u{fffd}", "a/b", "link:{docs}", "", "."]
        {
            assert_eq!(chain(typed, false), [""; 0], "{typed:?}");
        }
        assert_eq!(chain("cafe\u{301}", false), ["café"]);
    }

    /// With `+` after a code that gets the path, and `?` after one that needs `NOCASE`.
    fn forwarding(typed: &str, path: &str) -> String {
        let (typed, path) = (typed.as_bytes(), path.as_bytes());
        let spellings = Spellings { typed, path, tries_lowercase: false, tries_base32: false };
        let marked = spellings.after(typed).map(|(code, _)| {
            let Reading { includes_path, needs_nocase } = spellings.reading_of(code.as_bytes());
            code + ["+", ""][usize::from(includes_path)] + ["", "?"][usize::from(needs_nocase)]
        });
        Vec::from_iter(marked).join(" ")
    }

    #[test]
    fn the_whole_path_comes_before_its_first_segment() {
        assert_eq!(forwarding("Docs/é.", "/%C3%A9."), "Docs/é docs/é.? docs/é? Docs+ docs+?");
        assert_eq!(forwarding("docs/", "/"), "docs+");
        assert_eq!(forwarding("docs.", "/setup"), "docs+");
        assert_eq!(forwarding("a/b/", "/"), "a/b");
        let long = format!("/{}", "x".repeat(5000));
        assert_eq!(forwarding(&format!("docs{long}"), &long), "docs+");
    }

    #[test]
    fn the_looser_spellings_come_last_and_each_comes_once() {
        assert_eq!(chain("CAFE\u{301}.", true), ["CAFÉ.", "CAFÉ", "café.", "café"]);
        assert_eq!(chain("O1AB2CDL,", true), ["O1AB2CDL", "o1ab2cdl", "01ab2cd1"]);
    }
}
