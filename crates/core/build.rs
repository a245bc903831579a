//! Writes the steering table, so that loading the module neither computes nor allocates it.

use std::path::PathBuf;
use std::{env, fs, io};

const DIGITS: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const SLOTS: usize = 16_384;

fn main() -> io::Result<()> {
    let crc = crc::Crc::<u16>::new(&crc::CRC_16_XMODEM);
    let mut rows: Vec<Vec<[u8; 3]>> = vec![Vec::new(); SLOTS];
    for &first in DIGITS {
        for &second in DIGITS {
            for &third in DIGITS {
                let tail = [first, second, third];
                rows[usize::from(crc.checksum(&tail)) % SLOTS].push(tail);
            }
        }
    }

    let mut starts = vec![0_u32];
    for row in &rows {
        starts.push(starts[starts.len() - 1] + row.len() as u32);
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("tails.bin"), rows.concat().concat())?;
    fs::write(out.join("row_starts.rs"), format!("{starts:?}"))?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
