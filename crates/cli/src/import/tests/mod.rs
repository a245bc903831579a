//! What import makes of a file, without a server.

mod backups;
mod cells;
mod formats;
mod questions;
mod sources;

use std::io::Cursor;

use clap::Parser;
use redis::Arg;

use super::entry::{Entry, ImportAction};
use super::options::FileOptions;

const E: &str = "https://example.com/";

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    options: FileOptions,
}

#[derive(Debug, Default, PartialEq)]
struct Parsed {
    /// Each link's command, without its name and `CHECKHOSTS`, and with `E/` for [`E`].
    links: Vec<String>,
    /// Notes and refusals, a line each.
    said: String,
}

/// An error has the questions, or the reason why the file cannot be read.
fn try_parse(file: impl AsRef<[u8]>, flags: &[&str]) -> Result<Parsed, String> {
    let options = Flags::parse_from([&["import"], flags].concat()).options;
    let file = || Cursor::new(file.as_ref());
    let survey = options.survey(file()).map_err(|error| format!("{error:#}"))?;
    let questions = survey.questions(&options);
    if !questions.is_empty() {
        return Err(questions.join("\n"));
    }
    let mut parsed = Parsed::default();
    let mut add = |Entry { origin, action }| {
        let remark = match action {
            ImportAction::Link(link) => {
                parsed.links.push(words(&link.draft.command()));
                link.closed_because.or(link.remark)
            }
            ImportAction::Counter(counter) => Some(format!("{} {}", counter.name, counter.last_id)),
            ImportAction::Expired(name) => Some(format!("{name} has expired")),
            ImportAction::Refuse(reason) => Some(format!("refused: {reason}")),
            ImportAction::Note(note) => Some(note),
            ImportAction::Number => None,
        };
        parsed.said.extend(remark.map(|remark| format!("{origin}: {remark}\n")));
        Ok(())
    };
    options.entries(file(), survey, &mut add).unwrap();
    Ok(parsed)
}

fn words(command: &redis::Cmd) -> String {
    let words = command.args_iter().skip(1).filter_map(|word| match word {
        Arg::Simple(word) if word != b"CHECKHOSTS" => Some(String::from_utf8_lossy(word)),
        _ => None,
    });
    Vec::from_iter(words).join(" ").replace(E, "E/")
}

#[track_caller]
fn parse(file: impl AsRef<[u8]>, flags: &[&str]) -> Parsed {
    try_parse(&file, flags)
        .unwrap_or_else(|error| panic!("{error}\n{}", file.as_ref().escape_ascii()))
}

/// Asserts that nothing would be imported, and what is said instead.
#[track_caller]
fn stops(file: impl AsRef<[u8]>, flags: &[&str], parts: &[&str]) {
    let error = try_parse(file, flags).unwrap_err();
    assert!(parts.iter().all(|part| error.contains(part)), "no {parts:?} in: {error}");
}

impl Parsed {
    #[track_caller]
    fn gives(self, links: &[&str]) -> Self {
        assert_eq!(self.links, links, "{}", self.said);
        self
    }

    #[track_caller]
    fn says(self, parts: &[&str]) -> Self {
        assert!(
            parts.iter().all(|part| self.said.contains(part)),
            "no {parts:?} in: {}",
            self.said
        );
        self
    }
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/layouts/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
