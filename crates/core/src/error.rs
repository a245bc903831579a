//! Errors as clients see them: a word to match on, then the cause and the remedy.
//!
//! The message of an error about a rule starts with that rule's keyword. Clients rely on that too.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, PartialEq)]
pub struct Error {
    pub word: &'static str,
    pub message: String,
}

/// Returns an [`Error`]: `refuse!(BADURL, "the URL has {n} bytes")`.
#[macro_export]
macro_rules! refuse {
    ($word:ident, $($message:tt)+) => {
        return Err($crate::Error::new(stringify!($word), format_args!($($message)+)))
    };
}

impl Error {
    #[cold]
    pub fn new(word: &'static str, message: fmt::Arguments) -> Self {
        Self { word, message: message.to_string() }
    }

    pub fn is_try_again(&self) -> bool {
        self.word == "TRYAGAIN"
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.word, self.message)
    }
}

/// A client's text made fit for an error line: short, and without control characters.
pub fn quote(text: &[u8]) -> String {
    const SHOWN_BYTES: usize = 100;
    let shown = String::from_utf8_lossy(&text[..text.len().min(SHOWN_BYTES)]);
    let ellipsis = if text.len() > SHOWN_BYTES { "..." } else { "" };
    format!("'{}{ellipsis}'", shown.escape_debug())
}
