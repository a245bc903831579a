//! Tells a parser's caller which line it is on, and bounds what the parser keeps in memory.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

pub struct Position {
    /// Of the byte read last.
    pub line: Cell<u64>,
    /// The first line with text since [`Self::start_part`].
    first: Cell<Option<u64>>,
    bytes: Cell<usize>,
    most_mebibytes: usize,
    /// What to do about a larger part.
    advice: &'static str,
}

impl Position {
    pub fn new(most_mebibytes: usize, advice: &'static str) -> Self {
        Self { line: 0.into(), first: None.into(), bytes: 0.into(), most_mebibytes, advice }
    }

    /// Call it after each row or page.
    pub fn start_part(&self) {
        self.first.set(None);
        self.bytes.set(0);
    }

    pub fn first_line(&self) -> u64 {
        self.first.get().unwrap_or(self.line.get())
    }

    pub fn of<R>(&self, input: R) -> Counted<'_, R> {
        Counted { input, position: self, last: b'\n' }
    }
}

/// It gives at most one line at a time, so that a parser's buffer never runs ahead of the count.
pub struct Counted<'a, R> {
    input: R,
    position: &'a Position,
    last: u8,
}

impl<R: BufRead> Read for Counted<'_, R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let buffer = self.input.fill_buf()?;
        let buffer = &buffer[..buffer.len().min(output.len())];
        let text = memchr::memchr2(b'\n', b'\r', buffer).map_or(buffer, |end| &buffer[..=end]);
        let (Some(&first), Some(&last)) = (text.first(), text.last()) else { return Ok(0) };
        let Position { line, bytes, most_mebibytes, advice, .. } = self.position;
        let starts_line = self.last == b'\n' || (self.last == b'\r' && first != b'\n');
        line.set(line.get() + u64::from(starts_line));
        if !b"\r\n".contains(&first) {
            self.position.first.set(Some(self.position.first_line()));
        }
        bytes.set(bytes.get() + text.len());
        if bytes.get() > most_mebibytes << 20 {
            let start = self.position.first_line();
            let cause =
                format!("what starts on line {start} is over {most_mebibytes} MiB: {advice}");
            return Err(io::Error::other(cause));
        }
        let length = text.len();
        output[..length].copy_from_slice(text);
        self.last = last;
        self.input.consume(length);
        Ok(length)
    }
}
