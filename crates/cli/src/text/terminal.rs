//! Messages and progress for a terminal, which must never act on text that came from a user.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

/// `text` with its control and direction-changing characters spelled out.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// `text` in quotes, cut to a length that fits in a message.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// "1 link", "2,000 links".
pub fn counted(count: u64, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", HumanCount(count))
}

/// Writes one line to standard error. Unlike `eprintln!`, it outlives a closed pipe.
pub fn report(message: impl Display) {
    let line = printable(&message.to_string()) + "\n";
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Asks a person. Where there is none, the answer is no.
pub fn confirm(question: &str) -> bool {
    let mut answer = String::new();
    io::stdin().is_terminal()
        && io::stderr().is_terminal()
        && write!(io::stderr(), "{} [y/N] ", printable(question)).is_ok()
        && io::stdin().read_line(&mut answer).is_ok()
        && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}

/// A bar over `bytes`, or a spinner if the size is unknown. Drawn only on a terminal.
pub fn progress(bytes: Option<u64>) -> ProgressBar {
    let (bar, template) = match bytes {
        Some(bytes) => (ProgressBar::new(bytes), "{wide_bar} {msg}, {eta} left"),
        None => (ProgressBar::new_spinner(), "{spinner} {prefix}{msg}"),
    };
    if let Ok(style) = ProgressStyle::with_template(template) {
        bar.set_style(style);
    }
    bar.with_finish(ProgressFinish::AndClear)
}
