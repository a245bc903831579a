//! Small questions about text that the standard library does not answer.

/// `list` has spaces between its words.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// The whole characters that fit in so many bytes.
pub fn shortened(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortening_splits_no_character() {
        assert_eq!([0, 1, 2, 3, 9].map(|bytes| shortened("aé", bytes)), ["", "a", "a", "aé", "aé"]);
    }
}
