//! The two passes over a file. The first finds out what is unclear, and the second gives the entries.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result};

use super::entry::{Entry, ImportAction, Origin};
use super::layout::Layout;
use super::options::FileOptions;
use super::read;
use super::row::RowParser;
use super::survey::Survey;

/// What cannot be read twice is copied to a temporary file, which has no name.
pub fn open(path: &Path) -> Result<File> {
    let mut stream: Box<dyn Read> = match path {
        _ if path == Path::new("-") => Box::new(io::stdin()),
        _ if path.is_file() => return Ok(File::open(path)?),
        _ => Box::new(File::open(path)?),
    };
    let mut copy = tempfile::tempfile().context("cannot keep a copy in the temporary directory")?;
    io::copy(&mut stream, &mut copy)?;
    Ok(copy)
}

impl FileOptions {
    pub fn survey(&self, mut file: impl Read + Seek) -> Result<Survey> {
        file.rewind()?;
        let (mut survey, mut layout) = (Survey::default(), Layout::new(&self.flags));
        read::read(file, &self.flags, &mut |_, row| {
            row.map_or(Ok(()), |row| layout.cells(&row).map(|it| survey.add(&it, &self.dates)))
        })?;
        Ok(survey)
    }

    pub fn entries(
        &self,
        mut file: impl Read + Seek,
        survey: Survey,
        add: &mut impl FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        file.rewind()?;
        for note in survey.notes() {
            add(Entry { origin: Origin::File, action: ImportAction::Note(note) })?;
        }
        let parser = RowParser {
            options: self,
            path_prefix: survey.codes.path_prefix(),
            depends_on_case: survey.codes.depends_on_case,
        };
        let mut layout = Layout::new(&self.flags);
        read::read(file, &self.flags, &mut |origin, row| {
            let actions = match row {
                Ok(row) => parser.parse(&layout.cells(&row)?),
                Err(action) => vec![action],
            };
            actions.into_iter().try_for_each(|action| add(Entry { origin: origin.clone(), action }))
        })
    }
}
