//! Spots a library that was copied only in part. Opening one kills the server, even for a check.

use std::fs::{self, File};
use std::io::Read;

/// False also if `path` cannot be read from this machine, or is no 64-bit little-endian ELF file.
pub fn is_cut_short(path: &str) -> bool {
    let file = fs::metadata(path).ok().filter(|found| found.is_file());
    file.is_some_and(|file| least_size(path).is_some_and(|least| file.len() < least))
}

/// Where the table of sections ends. Linkers write it behind the code.
fn least_size(path: &str) -> Option<u64> {
    let mut header = [0; 64];
    File::open(path).ok()?.read_exact(&mut header).ok()?;
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let [start, entry_size, entries] = [40..48, 58..60, 60..62].map(|field| number(&header[field]));
    header.starts_with(b"\x7fELF\x02\x01").then_some(start.saturating_add(entry_size * entries))
}
