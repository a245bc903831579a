//! The path prefix that all short links of a file share, as `go` in `example.com/go/docs`.
//!
//! It is no part of their codes, but any other path prefix is. So nothing can be written until the
//! file has ended, or has shown that there is no such path prefix, which most do in their first
//! row.

use std::io::{self, Read, Seek, Write};
use std::ops::ControlFlow;

use anyhow::Result;
use tempfile::SpooledTempFile;

use super::columns::Field;
use super::read::{self, ReadEvent};
use super::row::names;

/// More of a stream than this waits in a temporary file.
const SPOOLED_BYTES: usize = 1024 * 1024;

/// Reads no further than it must. The path prefix is empty if there is none.
pub fn shared(input: impl Read, is_list: bool) -> Result<String> {
    let mut shared: Option<String> = None;
    let read = read::read(input, is_list, &mut |_, event| {
        let ReadEvent::Row(cells) = event else { return ControlFlow::Continue(()) };
        if !cells.columns.can_name_a_link() {
            shared.get_or_insert_default();
        }
        for name in names(&cells, &cells.list(Field::CustomLinks)) {
            let so_far = shared.as_deref().unwrap_or(name.path_prefix).split('/');
            let common =
                so_far.zip(name.path_prefix.split('/')).take_while(|(one, other)| one == other);
            shared = Some(common.map(|(part, _)| part).collect::<Vec<_>>().join("/"));
        }
        match shared.as_deref() {
            Some("") => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    });
    match shared {
        Some(none) if none.is_empty() => Ok(none),
        shared => read.map(|()| shared.unwrap_or_default()),
    }
}

/// The same for input that cannot be read twice. Also returns the input, from its start.
pub fn shared_in_stream(input: impl Read, is_list: bool) -> Result<(String, impl Read)> {
    let mut copied = TeeReader { input, copy: SpooledTempFile::new(SPOOLED_BYTES) };
    let path_prefix = shared(&mut copied, is_list)?;
    copied.copy.rewind()?;
    Ok((path_prefix, copied.copy.chain(copied.input)))
}

struct TeeReader<R> {
    input: R,
    copy: SpooledTempFile,
}

impl<R: Read> Read for TeeReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.copy.write_all(&buffer[..length]).map_err(|error| {
            io::Error::other(format!("cannot keep a copy in the temporary directory: {error}"))
        })?;
        Ok(length)
    }
}
