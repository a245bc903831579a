//! `SEARCH`: looking for text in any letter case.

use percent_encoding::percent_decode;

use crate::{Result, refuse};

const MAX_SEARCH_BYTES: usize = 256;

pub struct Search {
    wanted: String,
    /// Kept, because a search reads a million texts.
    folded: String,
}

impl Search {
    pub fn parse(text: &[u8]) -> Result<Self> {
        if text.len() > MAX_SEARCH_BYTES || str::from_utf8(text).is_err() {
            refuse!(ERR, "SEARCH takes at most {MAX_SEARCH_BYTES} bytes of UTF-8");
        }
        let mut wanted = String::new();
        fold(text, &mut wanted);
        Ok(Self { wanted, folded: String::new() })
    }

    /// The URL also counts as a browser shows it, with `é` for `%C3%A9`.
    pub fn finds(&mut self, code: &[u8], title: &[u8], url: &[u8]) -> bool {
        [code, title, url].into_iter().any(|text| self.is_in(text))
            || (url.contains(&b'%') && self.is_in(&Vec::from_iter(percent_decode(url))))
    }

    fn is_in(&mut self, text: &[u8]) -> bool {
        fold(text, &mut self.folded);
        self.folded.contains(&self.wanted)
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
        let finds = |text: &str| {
            let url = b"https://Example.com/caf%C3%A9?q=a%20b";
            Search::parse(text.as_bytes()).unwrap().finds(b"Ab3", "Große ΟΔΟΣ".as_bytes(), url)
        };
        for text in ["aB3", "GROSSE", "οδος", "example.COM", "CAFÉ", "%c3", "a b", ""] {
            assert!(finds(text), "{text}");
        }
        for text in ["ab3große", "cafe", "*"] {
            assert!(!finds(text), "{text}");
        }
    }
}
