//! A pipeline that is encoded beforehand, so that the client is never what the server waits for.

use std::io::{Read, Write};
use std::net::TcpStream;

const END: &str = "end-of-batch";

#[derive(Default)]
pub struct EncodedPipeline {
    bytes: Vec<u8>,
    /// Where each command ends.
    ends: Vec<usize>,
}

impl EncodedPipeline {
    pub fn push(&mut self, words: &[&str]) {
        write!(self.bytes, "*{}\r\n", words.len()).expect("a Vec takes anything");
        for word in words {
            write!(self.bytes, "${}\r\n{word}\r\n", word.len()).expect("a Vec takes anything");
        }
        self.ends.push(self.bytes.len());
    }

    pub fn commands(&self) -> usize {
        self.ends.len()
    }

    /// Without pipelining: each client has one command under way.
    pub fn send_in_turns(&self, clients: &[TcpStream]) -> Vec<u8> {
        let mut replies = Vec::new();
        let mut buffer = [0; 4096];
        let mut start = 0;
        for turn in 0..self.ends.len() + clients.len() {
            let mut client = &clients[turn % clients.len()];
            if turn >= clients.len() {
                // The server writes a short reply in one piece.
                let length = client.read(&mut buffer).expect("the server answers");
                assert!(buffer[..length].ends_with(b"\r\n"));
                replies.extend_from_slice(&buffer[..length]);
            }
            if let Some(&end) = self.ends.get(turn) {
                client.write_all(&self.bytes[start..end]).expect("the server reads");
                start = end;
            }
        }
        replies
    }

    /// Returns the replies, unparsed.
    pub fn send(&self, mut stream: &TcpStream) -> Vec<u8> {
        let ending = format!("{END}\r\n");
        let mut replies = Vec::new();
        let mut buffer = vec![0; 1 << 18];
        std::thread::scope(|scope| {
            let mut writer = stream;
            scope.spawn(move || {
                writer
                    .write_all(&self.bytes)
                    .and_then(|()| write!(writer, "ECHO {END}\r\n"))
                    .expect("the server reads");
            });
            while !replies.ends_with(ending.as_bytes()) {
                let length = stream.read(&mut buffer).expect("the server answers");
                assert!(length > 0, "the server hung up");
                replies.extend_from_slice(&buffer[..length]);
            }
        });
        replies
    }
}

/// The strings among the replies. An error means that the wrong thing was measured.
pub fn strings(replies: &[u8]) -> Vec<String> {
    let mut lines = str::from_utf8(replies).expect("codes and URLs are text").lines();
    let mut strings = Vec::new();
    while let Some(line) = lines.next() {
        assert!(!line.starts_with('-'), "the server said {line}");
        if line.starts_with('$') && line != "$-1" {
            strings.extend(lines.next().filter(|&text| text != END).map(String::from));
        }
    }
    strings
}
