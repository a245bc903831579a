//! Which other codes a visitor may have meant.

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

use crate::key::code;
use crate::key::encoding::read_as_base32;

/// Composing accents leaves at least a third of the bytes. The rest is room for punctuation.
const MAX_TYPED_BYTES: usize = 4 * code::MAX_BYTES;

#[derive(Clone, Copy)]
pub struct Spellings<'a> {
    /// What the request had in place of a code.
    pub typed: &'a [u8],
    pub tries_lowercase: bool,
    pub tries_base32: bool,
}

impl Spellings<'_> {
    /// The code to try once `tried`, which is the typed one or an earlier reply, has proved free.
    pub fn after(self, tried: &[u8]) -> Option<String> {
        let typed = Some(self.typed).filter(|typed| typed.len() <= MAX_TYPED_BYTES)?;
        let mut all = self.in_order(str::from_utf8(typed).ok()?).into_iter();
        all.find(|spelling| spelling.as_bytes() == tried)?;
        all.find(|spelling| code::is_valid(spelling.as_bytes()))
    }

    /// Each only once, starting with `typed`.
    fn in_order(self, typed: &str) -> Vec<String> {
        // A code may itself end in a dot, so dots go last.
        let with_dots = typed.trim_end_matches(is_stray);
        let bare = typed.trim_end_matches(|last| last == '.' || is_stray(last));
        let mut codes = vec![with_dots.to_owned(), bare.to_owned()];
        // macOS spells é as e and an accent.
        if !typed.is_ascii() {
            let composer = ComposingNormalizerBorrowed::new_nfc();
            codes.extend([with_dots, bare].map(|code| composer.normalize(code).into_owned()));
        }
        if self.tries_lowercase {
            codes.extend(Vec::from_iter(codes.iter().map(|code| code.to_lowercase())));
        }
        if self.tries_base32 {
            codes.extend(read_as_base32(bare));
        }
        let mut distinct = vec![typed.to_owned()];
        for code in codes {
            if !distinct.contains(&code) {
                distinct.push(code);
            }
        }
        distinct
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
            tries_lowercase: tries_all,
            tries_base32: tries_all,
        };
        let first = spellings.after(typed.as_bytes());
        std::iter::successors(first, |tried| spellings.after(tried.as_bytes())).collect()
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

    #[test]
    fn the_looser_spellings_come_last_and_each_comes_once() {
        assert_eq!(chain("CAFE\u{301}.", true), ["CAFÉ.", "CAFÉ", "café.", "café"]);
        assert_eq!(chain("O1AB2CDL,", true), ["O1AB2CDL", "o1ab2cdl", "01ab2cd1"]);
    }
}
