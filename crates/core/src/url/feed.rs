//! Reads a deny file, piece by piece.

use std::net::IpAddr;

use super::host::parse_name;
use super::hosts::Hosts;

pub const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_HOSTS: usize = 4_000_000;
/// What follows on a longer line is not looked at. The line is bad, unless a comment has started.
const MAX_LINE_BYTES: usize = 1024;

const UTF_8_MARK: &[u8] = b"\xef\xbb\xbf";
const UTF_16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

/// Why a file cannot be used. It never quotes the file.
pub type Fault = &'static str;

pub struct Feed {
    pub hosts: Hosts,
    pub bad_lines: u64,
    /// Its number, from 1.
    pub first_bad_line: Option<u64>,
    line: Vec<u8>,
    finished_lines: u64,
}

impl Default for Feed {
    fn default() -> Self {
        let hosts = Hosts::large();
        Self { hosts, bad_lines: 0, first_bad_line: None, line: Vec::new(), finished_lines: 0 }
    }
}

impl Feed {
    /// Reads `bytes` up to the end of one line, and returns how many that were. At first it only
    /// sets memory aside, and reads none.
    pub fn read(&mut self, bytes: &[u8]) -> Result<usize, Fault> {
        if self.hosts.prepare() {
            return Ok(0);
        }
        let end = bytes.iter().position(|byte| b"\r\n".contains(byte));
        let text = &bytes[..end.unwrap_or(bytes.len())];
        self.line.extend(text.iter().take(MAX_LINE_BYTES + 1 - self.line.len()));
        if let Some(end) = end {
            self.end_line()?;
            self.finished_lines += u64::from(bytes[end] == b'\n');
        }
        Ok(end.map_or(bytes.len(), |end| end + 1))
    }

    /// Also call this at the end of the file.
    pub fn end_line(&mut self) -> Result<(), Fault> {
        if self.finished_lines == 0 && UTF_16_MARKS.iter().any(|mark| self.line.starts_with(mark)) {
            return Err("it is UTF-16; save it as UTF-8");
        }
        let line = self.line.strip_prefix(UTF_8_MARK).unwrap_or(&self.line);
        let content = line.split(|&byte| byte == b'#').next().unwrap_or_default();
        let is_cut = self.line.len() > MAX_LINE_BYTES && content.len() == line.len();
        let text = str::from_utf8(content).ok().filter(|_| !is_cut);
        if !text.is_some_and(|text| add_line(&mut self.hosts, text)) {
            self.bad_lines += 1;
            self.first_bad_line.get_or_insert(self.finished_lines + 1);
        }
        self.line.clear();
        if self.hosts.count() > MAX_HOSTS {
            Err("it has more than 4 million hosts")
        } else {
            Ok(())
        }
    }
}

/// Returns whether the line is good: empty, one host, or an address and its hosts.
fn add_line(hosts: &mut Hosts, line: &str) -> bool {
    let mut add = |word| parse_name(word).map(|name| hosts.insert(&name)).is_ok();
    let is_address =
        |word: &str| word.split('%').next().is_some_and(|ip| ip.parse::<IpAddr>().is_ok());
    let mut words = line.split_whitespace().peekable();
    let Some(first) = words.next() else { return true };
    if words.peek().is_none() {
        return add(first);
    }
    // A hosts file starts with names like `localhost` and `local`, which would cover whole domains.
    is_address(first)
        && words.filter(|word| word.contains('.')).filter(|word| !add(word)).count() == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(mut bytes: &[u8], piece: usize) -> Result<Feed, Fault> {
        let mut feed = Feed::default();
        while !bytes.is_empty() {
            bytes = &bytes[feed.read(&bytes[..piece.min(bytes.len())])?..];
        }
        feed.end_line().map(|()| feed)
    }

    #[test]
    fn a_file_as_people_save_it_gives_the_same_hosts_in_pieces_of_any_size() {
        let wanted = Hosts::parse("a.example b.example bücher.example").unwrap().digest();
        let long_comment = format!("a.example #{}\nb.example\nbücher.example", "x".repeat(5000));
        for text in [
            "a.example\nb.example\nbücher.example\n",
            "\u{feff}A.Example.\r\n\r\n  *.b.example\t\r\nxn--bcher-kva.example",
            "a.example\rb.example\rBÜCHER.example\ra.example",
            "# feed\n127.0.0.1 localhost local\nfe80::1%lo0 localhost\n0.0.0.0\ta.example b.example # two\n:: bücher.example",
            &long_comment,
        ] {
            for piece in [1, 7, 4096] {
                let feed = read(text.as_bytes(), piece).unwrap();
                assert_eq!((feed.hosts.digest(), feed.bad_lines), (wanted, 0), "{text:?}");
            }
        }
    }

    #[test]
    fn a_bad_line_is_skipped_and_counted() {
        let too_long = format!("{}b.example", " ".repeat(MAX_LINE_BYTES - 4));
        for bad in [
            &b"https://b.example/"[..],
            b"two words",
            b"a..b",
            b"\x80",
            b"a=b",
            too_long.as_bytes(),
        ] {
            let feed = read(&[b"a.example\r\n", bad, b"\nc.example"].concat(), 100).unwrap();
            assert_eq!((feed.hosts.count(), feed.bad_lines, feed.first_bad_line), (2, 1, Some(2)));
        }
        assert!(read(b"\xff\xfea\0\n\0", 100).is_err_and(|fault| fault.contains("UTF-16")));
    }
}
