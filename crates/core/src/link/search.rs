//! `SEARCH`: looking for text in any letter case.

use percent_encoding::percent_decode;

use crate::{Result, refuse};

pub const MAX_SEARCH_BYTES: usize = 256;
pub const MAX_SEARCH_TEXTS: usize = u8::BITS as usize;

pub struct Search {
    wanted: Vec<String>,
    /// Kept, because a search reads a million texts.
    folded: String,
}

impl Search {
    /// `None` without any text.
    pub fn parse<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> Result<Option<Self>> {
        let mut wanted = Vec::new();
        for text in texts {
            if text.len() > MAX_SEARCH_BYTES || str::from_utf8(text).is_err() {
                refuse!(ERR, "SEARCH takes at most {MAX_SEARCH_BYTES} bytes of UTF-8");
            }
            if wanted.len() == MAX_SEARCH_TEXTS {
                refuse!(ERR, "SEARCH can be given at most {MAX_SEARCH_TEXTS} times");
            }
            let mut folded = String::new();
            fold(text, &mut folded);
            wanted.push(folded);
        }
        Ok((!wanted.is_empty()).then_some(Self { wanted, folded: String::new() }))
    }

    /// Whether each text is in one of the three. The URL also counts as a browser shows it, with `é`
    /// for `%C3%A9`.
    pub fn finds(&mut self, code: &[u8], title: &[u8], url: &[u8]) -> bool {
        let mut found = self.found_in(code) | self.found_in(title) | self.found_in(url);
        if url.contains(&b'%') {
            found |= self.found_in(&Vec::from_iter(percent_decode(url)));
        }
        found.count_ones() as usize == self.wanted.len()
    }

    /// A bit for each wanted text.
    fn found_in(&mut self, text: &[u8]) -> u8 {
        fold(text, &mut self.folded);
        self.wanted.iter().fold(0, |bits, it| bits << 1 | u8::from(self.folded.contains(it)))
    }
}

fn fold(text: &[u8], folded: &mut String) {
    folded.clear();
    if let Some(ascii) = str::from_utf8(text).ok().filter(|text| text.is_ascii()) {
        folded.push_str(ascii);
        return folded.make_ascii_lowercase();
    }
    for letter in String::from_utf8_lossy(text).chars() {
        if letter.is_ascii() {
            folded.push(letter.to_ascii_lowercase());
        } else {
            // By way of capitals, so that ß finds SS, and both forms of sigma find each other.
            folded.extend(letter.to_uppercase().flat_map(char::to_lowercase));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_text_in_any_case_and_script() {
        let finds = |texts: &str| {
            let url = b"https://Example.com/caf%C3%A9?q=a%20b";
            let mut search = Search::parse(texts.split('|').map(str::as_bytes)).unwrap().unwrap();
            search.finds(b"Ab3", "Große ΟΔΟΣ".as_bytes(), url)
        };
        for text in ["aB3", "GROSSE", "οδος", "example.COM", "CAFÉ", "%c3", "a b", "", "café|ab3|ß"]
        {
            assert!(finds(text), "{text}");
        }
        for text in ["ab3große", "cafe", "*", "ab3|cafe", "cafe|a|a|a|a|a|a|a"] {
            assert!(!finds(text), "{text}");
        }
    }
}
