//! Where in the file the JSON parser stands.

use std::cell::Cell;
use std::io::{self, Read};

use crate::import::read::MAX_ROW_BYTES;

#[derive(Default)]
pub struct Position {
    line_ends: Cell<u64>,
    row_bytes: Cell<usize>,
}

impl Position {
    pub fn end_row(&self) {
        self.row_bytes.set(0);
    }

    pub fn line(&self) -> u64 {
        self.line_ends.get() + 1
    }
}

/// The parser reads a byte at a time, so what has passed here is where it stands.
pub struct PositionReader<'a, R> {
    pub input: R,
    pub position: &'a Position,
}

impl<R: Read> Read for PositionReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Position { line_ends, row_bytes } = self.position;
        if row_bytes.get() > MAX_ROW_BYTES {
            let fault = "no link ends within 1 MiB; links belong in an array, or under \"data\"";
            return Err(io::Error::other(fault));
        }
        let length = self.input.read(buffer)?;
        let newlines = buffer[..length].iter().filter(|&&byte| byte == b'\n').count();
        line_ends.update(|count| count + newlines as u64);
        row_bytes.update(|count| count + length);
        Ok(length)
    }
}
