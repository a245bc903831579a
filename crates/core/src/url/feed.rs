//! Reads a deny file, piece by piece.

use super::feed_line::{self, LineKind};
use super::hosts::HostSet;

pub const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_HOSTS: usize = 4_000_000;
/// What follows on a longer line is not looked at. The line is bad, unless a comment has started.
const MAX_LINE_BYTES: usize = 1024;

const UTF_8_MARK: &[u8] = b"\xef\xbb\xbf";
const UTF_16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

/// Why a file cannot be used. It never quotes the file.
pub type FeedError = &'static str;

pub struct FeedParser {
    pub hosts: HostSet,
    pub bad_lines: u64,
    /// Its number, from 1.
    pub first_bad_line: Option<u64>,
    /// Whether it ends without a line break in a bad line or before its first host.
    pub seems_cut_off: bool,
    has_comments: bool,
    has_other_lines: bool,
    line: Vec<u8>,
    finished_lines: u64,
}

impl Default for FeedParser {
    fn default() -> Self {
        Self {
            hosts: HostSet::large(),
            bad_lines: 0,
            first_bad_line: None,
            seems_cut_off: false,
            has_comments: false,
            has_other_lines: false,
            line: Vec::new(),
            finished_lines: 0,
        }
    }
}

impl FeedParser {
    /// Reads `bytes` up to the end of one line, and returns how many that were. At first it only
    /// sets memory aside, and reads none.
    pub fn read(&mut self, bytes: &[u8]) -> Result<usize, FeedError> {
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

    /// Call this at the end of the file. It fails if the file is no list of hosts.
    pub fn finish(&mut self) -> Result<(), FeedError> {
        let has_only_header = self.hosts.count() == 0;
        let may_start_hosts_line = self.line.iter().all(|byte| b"0123456789.: \t".contains(byte));
        self.seems_cut_off = match self.end_line()? {
            LineKind::NoHost | LineKind::Bad => true,
            LineKind::Comment => has_only_header,
            LineKind::Hosts => has_only_header && self.has_comments && may_start_hosts_line,
            LineKind::Empty | LineKind::OtherRule => false,
        };
        match self.hosts.count() as u64 {
            0 if self.bad_lines > 0 => Err("it has bad lines and no host"),
            hosts if self.bad_lines > hosts => {
                Err("it has more bad lines than hosts; write one host on each line")
            }
            0 if self.has_other_lines || !self.has_comments => {
                Err("it has no host; to deny none, leave only a comment in it")
            }
            _ => Ok(()),
        }
    }

    fn end_line(&mut self) -> Result<LineKind, FeedError> {
        if self.finished_lines == 0 && UTF_16_MARKS.iter().any(|mark| self.line.starts_with(mark)) {
            return Err("it is UTF-16; save it as UTF-8");
        }
        let text = self.line.strip_prefix(UTF_8_MARK).unwrap_or(&self.line);
        let line = feed_line::read(text, self.line.len() > MAX_LINE_BYTES, &mut self.hosts);
        match line {
            LineKind::Empty | LineKind::Hosts => {}
            LineKind::Comment => self.has_comments = true,
            LineKind::NoHost | LineKind::OtherRule => self.has_other_lines = true,
            LineKind::Bad => {
                self.bad_lines += 1;
                self.first_bad_line.get_or_insert(self.finished_lines + 1);
            }
        }
        self.line.clear();
        if self.hosts.count() > MAX_HOSTS {
            Err("it has more than 4 million hosts")
        } else {
            Ok(line)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(mut bytes: &[u8], piece: usize) -> Result<FeedParser, FeedError> {
        let mut feed = FeedParser::default();
        while !bytes.is_empty() {
            bytes = &bytes[feed.read(&bytes[..piece.min(bytes.len())])?..];
        }
        feed.finish().map(|()| feed)
    }

    #[test]
    fn a_file_as_people_save_it_gives_the_same_hosts_in_pieces_of_any_size() {
        let wanted = HostSet::parse("a.example b.example bücher.example").unwrap().digest();
        let long_comment = format!("a.example #{}\nb.example\nbücher.example", "x".repeat(5000));
        for text in [
            "a.example\nb.example\nbücher.example\n",
            "\u{feff}A.Example.\r\n\r\n  *.b.example\t\r\nxn--bcher-kva.example",
            "a.example\rb.example\rBÜCHER.example\ra.example",
            "# feed\n127.0.0.1 localhost local\nfe80::1%lo0 localhost\n0.0.0.0\ta.example b.example # two\n:: bücher.example",
            "[Adblock Plus 2.0]\n! feed\n||a.example^\ngood.example##.banner\n@@||good.example^\n||b.example^$all\n||good.example^$third-party\ngood.example#@#.ad\nbücher.example ## a comment",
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
            b"Forbidden",
            b"app.",
            b"404",
            b"||b.example/path",
            too_long.as_bytes(),
        ] {
            let feed = read(&[b"a.example\r\n", bad, b"\nc.example"].concat(), 100).unwrap();
            assert_eq!((feed.hosts.count(), feed.bad_lines, feed.first_bad_line), (2, 1, Some(2)));
        }
        assert!(read(b"\xff\xfea\0\n\0", 100).is_err_and(|fault| fault.contains("UTF-16")));
    }

    #[test]
    fn only_a_file_of_comments_is_an_empty_list() {
        let error_page = "<html>\n<h1>\ncdn.example\n</h1>\n</html>\n";
        for text in
            ["", " \r\n", "Forbidden", "127.0.0.1 localhost\n", "# c\na.example##b\n", error_page]
        {
            assert!(read(text.as_bytes(), 100).is_err(), "{text:?}");
        }
        assert_eq!(read(b"# none today\n\n", 100).unwrap().hosts.count(), 0);
    }

    #[test]
    fn a_file_that_ends_before_its_first_host_seems_cut_off() {
        for (end, is_cut_off) in
            [("# Last upd", true), ("0.0.0.0", true), ("127.0", true), ("a.example", false)]
        {
            let feed = read(format!("# Feed\n{end}").as_bytes(), 100).unwrap();
            assert_eq!(feed.seems_cut_off, is_cut_off, "{end:?}");
        }
    }

    #[test]
    fn a_file_that_ends_in_the_middle_of_a_host_seems_cut_off() {
        for (end, is_cut_off) in [
            ("app", true),
            ("0.0.0.0 app", true),
            ("||app.exa", true),
            ("app\n", false),
            ("b.example", false),
            ("# end", false),
        ] {
            let feed = read(format!("*.zip\n{end}").as_bytes(), 100).unwrap();
            assert_eq!(feed.seems_cut_off, is_cut_off, "{end:?}");
            assert!(feed.hosts.covers(b"a.zip") && !feed.hosts.covers(b"a.app"));
        }
    }
}
