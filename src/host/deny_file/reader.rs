//! One reading of the deny file, a line at a time.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Take};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use shorten_core::url::{FeedParser, MAX_FILE_BYTES};

const BUFFER_BYTES: usize = 32 * 1024;

/// Why the file cannot be used. It never quotes the file.
pub type ReadError = String;

/// What changes when a file is written, replaced or given other permissions.
#[derive(Clone, Copy, PartialEq)]
pub struct FileVersion {
    file: (u64, u64),
    bytes: u64,
    changed: (i64, i64),
}

impl FileVersion {
    /// `None` if there is no such file.
    pub fn of(path: &str) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from_metadata)
    }

    fn from_metadata(file: &Metadata) -> Self {
        let changed = (file.ctime(), file.ctime_nsec());
        Self { file: (file.dev(), file.ino()), bytes: file.len(), changed }
    }
}

pub struct FileReader {
    pub feed: FeedParser,
    pub version: FileVersion,
    /// No more than the size that was checked, even if the file grows.
    file: BufReader<Take<File>>,
}

impl FileReader {
    pub fn start(path: &str) -> Result<Self, ReadError> {
        // Without the flag, opening a named pipe would wait for a writer.
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path);
        let file = file.map_err(describe)?;
        let metadata = file.metadata().map_err(describe)?;
        if !metadata.is_file() {
            return Err("it is not a regular file".into());
        }
        if metadata.len() > MAX_FILE_BYTES {
            return Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
        }
        let file = BufReader::with_capacity(BUFFER_BYTES, file.take(metadata.len()));
        Ok(Self {
            feed: FeedParser::default(),
            version: FileVersion::from_metadata(&metadata),
            file,
        })
    }

    /// Returns false at the end of the file.
    pub fn step(&mut self) -> Result<bool, ReadError> {
        let bytes = self.file.fill_buf().map_err(describe)?;
        if bytes.is_empty() {
            self.feed.finish()?;
            return Ok(false);
        }
        let used = self.feed.read(bytes)?;
        self.file.consume(used);
        Ok(true)
    }

    /// Whether the file that was opened has been written since. A rename over it does not count.
    pub fn was_modified(&self, path: &str) -> bool {
        FileVersion::of(path)
            .is_some_and(|now| now.file == self.version.file && now != self.version)
    }
}

fn describe(error: io::Error) -> ReadError {
    error.kind().to_string()
}
