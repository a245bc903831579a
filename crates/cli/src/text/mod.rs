//! Users' text, and writing it to files, terminals and spreadsheets so that it stays text.

pub mod output;
pub mod spreadsheet;
pub mod terminal;
pub mod words;
