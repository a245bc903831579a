//! Turns a file into batches of entries. This runs in a thread of its own.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use indicatif::ProgressBar;
use tokio::sync::mpsc::Sender;

use super::entry::{BATCH_BYTES, BATCH_ENTRIES, Entry, ImportAction, Origin};
use super::path_prefix;
use super::read::{self, ReadEvent};
use super::row::{DateParser, RowParser};
use crate::links::namespace::Namespaces;
use crate::text::terminal::quoted;

pub enum Input {
    /// With its size.
    File(File, u64),
    Stream(Box<dyn Read + Send>),
}

impl Input {
    pub fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stream(Box::new(io::stdin())));
        }
        let file = File::open(path)?;
        Ok(match file.metadata()? {
            metadata if metadata.is_file() => Self::File(file, metadata.len()),
            _ => Self::Stream(Box::new(file)),
        })
    }

    pub fn size(&self) -> Option<u64> {
        match self {
            Self::File(_, size) => Some(*size),
            Self::Stream(_) => None,
        }
    }

    fn with_shared_prefix(self, is_list: bool) -> Result<(String, Box<dyn Read>)> {
        match self {
            Self::File(mut file, _) => {
                let path_prefix = path_prefix::shared(&file, is_list)?;
                file.rewind()?;
                Ok((path_prefix, Box::new(file)))
            }
            Self::Stream(stream) => {
                let (path_prefix, stream) = path_prefix::shared_in_stream(stream, is_list)?;
                Ok((path_prefix, Box::new(stream)))
            }
        }
    }
}

pub struct FileImporter {
    pub namespaces: Namespaces,
    pub dates: DateParser,
    pub is_list: bool,
    pub progress: ProgressBar,
}

impl FileImporter {
    pub fn read(&self, input: Input, sender: &Sender<Vec<Entry>>) -> Result<()> {
        let (path_prefix, input) = input.with_shared_prefix(self.is_list)?;
        let parser = RowParser {
            namespaces: &self.namespaces,
            dates: &self.dates,
            shared_prefix: &path_prefix,
        };
        let mut batch = EntryBatch { entries: Vec::new(), bytes: 0, sender };
        if !path_prefix.is_empty() {
            let note = format!("the path prefix {} is no part of the codes", quoted(&path_prefix));
            batch.add(1, ImportAction::Note(note));
        }
        let read = read::read(self.progress.wrap_read(input), self.is_list, &mut |line, found| {
            match found {
                ReadEvent::Row(cells) => {
                    parser.parse(&cells, &mut |action| batch.add(line, action))
                }
                ReadEvent::Unreadable(reason) => batch.add(line, ImportAction::Refuse(reason)),
                ReadEvent::Note(note) => batch.add(line, ImportAction::Note(note)),
            }
            if sender.is_closed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        batch.send();
        read
    }
}

struct EntryBatch<'a> {
    entries: Vec<Entry>,
    bytes: usize,
    sender: &'a Sender<Vec<Entry>>,
}

impl EntryBatch<'_> {
    /// A batch may end within a row, which can have thousands of codes.
    fn add(&mut self, line: u64, action: ImportAction) {
        self.bytes += action.bytes();
        self.entries.push(Entry { origin: Origin::Line(line), action });
        if self.entries.len() >= BATCH_ENTRIES || self.bytes >= BATCH_BYTES {
            self.send();
        }
    }

    fn send(&mut self) {
        self.bytes = 0;
        // If nobody listens any more, the loader has an error of its own to tell.
        let _ = self.sender.blocking_send(std::mem::take(&mut self.entries));
    }
}
