//! Spots a file that would harm the server even in a check, if this machine can read that file.

use std::fs;

use anyhow::{Result, ensure};
use memchr::memmem;

use super::CHECK_MODULE;

const ELF_64_LITTLE_ENDIAN: &[u8] = b"\x7fELF\x02\x01";
const HEADER_BYTES: usize = 64;
/// Far more than any build of the module has.
const MAX_BYTES: u64 = 1 << 30;

pub fn inspect(path: &str) -> Result<()> {
    let is_readable =
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() <= MAX_BYTES);
    let bytes = if is_readable { fs::read(path).unwrap_or_default() } else { Vec::new() };
    if bytes.len() < HEADER_BYTES || !bytes.starts_with(ELF_64_LITTLE_ENDIAN) {
        return Ok(());
    }
    ensure!(bytes.len() as u64 >= least_size(&bytes), "{path} is cut short; copy it again");
    ensure!(
        memmem::find(&bytes, CHECK_MODULE.as_bytes()).is_some(),
        "{path} is another library, or a build of the module without the check mode"
    );
    Ok(())
}

/// Where the table of sections ends. Linkers write it behind the code.
fn least_size(header: &[u8]) -> u64 {
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
    let [start, entry_size, entries] = [40..48, 58..60, 60..62].map(|field| number(&header[field]));
    start.saturating_add(entry_size * entries)
}
