//! Writing to files, terminals and spreadsheets, so that users' text stays text.

pub mod output;
pub mod spreadsheet;
pub mod terminal;
