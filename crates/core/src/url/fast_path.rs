//! A fast path for the URLs that nearly everyone shortens: printable ASCII, http(s), and a
//! lower-case host name. Past such a host the standard rejects nothing, so no parsing is needed.

use super::parse::{MAX_NAME_BYTES, SchemeAndHost};

/// `None` means "ask the full parser", not "invalid".
#[inline]
pub fn parts(url: &[u8]) -> Option<SchemeAndHost<'_>> {
    let (parts, path) = start(url)?;
    // Folding instead of `all` lets the compiler vectorise.
    path.iter().fold(true, |so_far, byte| so_far & byte.is_ascii_graphic()).then_some(parts)
}

/// The same without looking at what follows the host, which it returns too.
#[inline]
pub fn start(url: &[u8]) -> Option<(SchemeAndHost<'_>, &[u8])> {
    let rest = url.strip_prefix(b"https://").or_else(|| url.strip_prefix(b"http://"))?;
    let scheme = &url[..url.len() - rest.len() - "://".len()];

    let end = rest.iter().position(|&byte| !IN_HOST[usize::from(byte)]).unwrap_or(rest.len());
    let (host, path) = rest.split_at(end);
    let is_common = matches!(path.first(), None | Some(b'/' | b'?' | b'#')) && is_plain_name(host);
    is_common.then_some((SchemeAndHost { scheme, host }, path))
}

/// Whether the full parser would leave `host` as it is.
pub fn is_plain_host(host: &[u8]) -> bool {
    host.iter().all(|&byte| IN_HOST[usize::from(byte)]) && is_plain_name(host)
}

/// Neither an IP address in one of its many spellings, nor punycode, nor dot-terminated.
fn is_plain_name(host: &[u8]) -> bool {
    let last_label = host.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    host.len() <= MAX_NAME_BYTES
        && last_label.first().is_some_and(u8::is_ascii_lowercase)
        && !host.windows(2).any(|pair| pair == b"--")
}

static IN_HOST: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = matches!(byte as u8, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
        byte += 1;
    }
    table
};

#[cfg(test)]
mod tests {
    use super::super::{host, parse};
    use super::*;

    #[test]
    fn whatever_it_accepts_the_full_parser_reads_the_same_way() {
        const PIECES: &[&str] = &[
            "a",
            "com",
            "example",
            "xn--",
            "xn--bcher-kva",
            "x",
            "n",
            "-",
            ".",
            ".",
            "0",
            "1",
            "255",
            "0x",
            "0xf",
            "A",
            "_",
            "/",
            "/",
            "?",
            "#",
            "@",
            ":",
            ":80",
            "\\",
            "%",
            "%2e",
            "[",
            "]",
            " ",
            "\t",
            "\0",
            "\x7f",
            "é",
            "\u{85}",
            "<",
            "{",
            "|",
            "^",
            "..",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..200_000 {
            let mut url =
                String::from(["https://", "http://", "http:/", "HTTP://"][random.usize(..4)]);
            for _ in 0..random.usize(..8) {
                url += PIECES[random.usize(..PIECES.len())];
            }
            let Some(fast) = parts(url.as_bytes()) else {
                continue;
            };
            let parsed =
                parse::strict(url.as_bytes()).unwrap_or_else(|error| panic!("{url:?}: {error}"));
            let host = host::normalised(&parsed);
            assert_eq!(
                fast,
                SchemeAndHost { scheme: parsed.scheme().as_bytes(), host: host.as_bytes() },
                "{url:?}"
            );
            accepted += 1;
        }
        assert!(accepted > 3000, "only {accepted} URLs took the fast path");
    }
}
