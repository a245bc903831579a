//! Numbered lines of bounded length, whether they end in LF, CR LF or CR.

use std::io::BufRead;

use anyhow::{Result, ensure};

use super::MAX_ROW_BYTES;

pub struct Lines<R> {
    input: R,
    line: Vec<u8>,
    /// The number of the line last returned.
    pub number: u64,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input, line: Vec::new(), number: 0 }
    }

    /// The next line with its ending, which the last line gets if it has none.
    pub fn next(&mut self) -> Result<Option<&[u8]>> {
        self.line.clear();
        self.number += 1;
        loop {
            let buffer = self.input.fill_buf()?;
            if buffer.is_empty() {
                let has_text = !self.line.is_empty();
                self.line.push(b'\n');
                return Ok(has_text.then_some(&self.line));
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.map_or(buffer.len(), |end| end + 1);
            self.line.extend_from_slice(&buffer[..length]);
            self.input.consume(length);
            ensure!(self.line.len() <= MAX_ROW_BYTES, "line {} is longer than 1 MiB", self.number);
            if end.is_some() {
                break;
            }
        }
        if self.line.ends_with(b"\r") && self.input.fill_buf()?.starts_with(b"\n") {
            self.line.push(b'\n');
            self.input.consume(1);
        }
        Ok(Some(&self.line))
    }
}

/// A blank line, or the fence around text that was copied from Markdown.
pub fn is_filler(line: &[u8]) -> bool {
    line.trim_ascii().is_empty() || line.starts_with(b"```")
}
