//! Standard output, or a file that appears only once it is whole.

use std::fmt;
use std::fs::{File, Permissions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

use crate::text::terminal::printable;

/// Whoever read the output has had enough, as `head` does.
#[derive(Debug)]
pub struct BrokenPipe;

impl fmt::Display for BrokenPipe {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the output was closed")
    }
}

pub struct Output {
    writer: BufWriter<Box<dyn Write>>,
    name: String,
    draft: Option<TempOutput>,
    is_terminal: bool,
}

struct TempOutput {
    file: File,
    path: TempPath,
    destination: PathBuf,
}

impl Output {
    /// No path, or `-`, is standard output.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        Self::open_with(path, |old| old.unwrap_or(0o666))
    }

    /// The same for secrets. A file that is replaced keeps its mode, unless that lets everyone in.
    pub fn open_private(path: Option<&Path>) -> Result<Self> {
        Self::open_with(path, |old| old.filter(|mode| mode & 0o007 == 0).unwrap_or(0o600))
    }

    fn open_with(path: Option<&Path>, mode_after: fn(Option<u32>) -> u32) -> Result<Self> {
        match path.filter(|path| *path != Path::new("-")) {
            Some(path) => Self::file(path, mode_after)
                .with_context(|| format!("cannot write {}", path.display())),
            None => Ok(Self {
                writer: BufWriter::new(Box::new(io::stdout())),
                name: "standard output".into(),
                draft: None,
                is_terminal: io::stdout().is_terminal(),
            }),
        }
    }

    fn file(path: &Path, mode_after: fn(Option<u32>) -> u32) -> io::Result<Self> {
        let existing = path.metadata().ok();
        // A pipe or a device cannot be replaced by a rename.
        let (file, draft) = if existing.as_ref().is_some_and(|found| !found.is_file()) {
            (File::create(path)?, None)
        } else {
            let destination = path.canonicalize().unwrap_or(path.to_owned());
            let mode = mode_after(existing.as_ref().map(|old| old.mode() & 0o777));
            let (file, path) = tempfile::Builder::new()
                .prefix(".shorten-")
                .permissions(Permissions::from_mode(if existing.is_some() { 0o600 } else { mode }))
                .tempfile_in(destination.parent().unwrap_or(Path::new(".")))?
                .into_parts();
            if let Some(old) = existing {
                // What the old file allowed its group must not go to another.
                let has_group = fchown(&file, None, Some(old.gid())).is_ok();
                let mode = if has_group { mode } else { mode & !0o070 };
                file.set_permissions(Permissions::from_mode(mode))?;
            }
            let draft = TempOutput { file: file.try_clone()?, path, destination };
            (file, Some(draft))
        };
        Ok(Self {
            writer: BufWriter::new(Box::new(file)),
            name: path.display().to_string(),
            draft,
            is_terminal: false,
        })
    }

    /// Writes bytes of this program's own making.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let written = self.writer.write_all(bytes);
        self.explain(written)
    }

    /// Writes lines that hold users' text: exactly, unless a terminal would act on them.
    pub fn write_lines(&mut self, lines: &[u8]) -> Result<()> {
        if !self.is_terminal {
            return self.write(lines);
        }
        String::from_utf8_lossy(lines)
            .lines()
            .try_for_each(|line| self.write((printable(line) + "\n").as_bytes()))
    }

    pub fn finish(mut self) -> Result<()> {
        let mut finished = self.writer.flush();
        if let Some(draft) = self.draft.take() {
            finished = finished
                .and_then(|()| draft.file.sync_all())
                .and_then(|()| Ok(draft.path.persist(draft.destination)?));
        }
        self.explain(finished)
    }

    fn explain(&self, result: io::Result<()>) -> Result<()> {
        match result {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                Err(anyhow::Error::msg(BrokenPipe))
            }
            result => result.with_context(|| format!("cannot write {}", self.name)),
        }
    }
}

/// Whether `path` ends in one of `extensions`, in any letter case.
pub fn has_extension(path: Option<&Path>, extensions: &[&str]) -> bool {
    path.and_then(Path::extension)
        .is_some_and(|found| extensions.iter().any(|one| found.eq_ignore_ascii_case(one)))
}
