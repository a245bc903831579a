//! Cluster slots, and steering a code into one.
//!
//! CRC16 is linear: the slot of head + tail is the slot of head + three zero bytes, XOR the slot
//! of the tail alone. So the tails that take any head to any slot are one row of a table.

use crc::{CRC_16_XMODEM, Crc, Table};

use crate::code::Code;

pub const COUNT: usize = 16_384;
pub const TAIL_LENGTH: usize = 3;

pub type Tail = [u8; TAIL_LENGTH];

static CRC16: Crc<u16, Table<16>> = Crc::<u16, Table<16>>::new(&CRC_16_XMODEM);

/// All base62 tails, ordered by their own slot and then by their digits.
static TAILS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tails.bin"));
static ROW_STARTS: [u32; COUNT + 1] = include!(concat!(env!("OUT_DIR"), "/row_starts.rs"));

/// The slot that a cluster client computes for `key`, hash tag included.
pub fn of(key: &[u8]) -> u16 {
    CRC16.checksum(hash_tag(key).unwrap_or(key)) % COUNT as u16
}

fn hash_tag(key: &[u8]) -> Option<&[u8]> {
    // `contains` is much faster than `position`, and few URLs have a brace.
    if !key.contains(&b'{') {
        return None;
    }
    let rest = &key[key.iter().position(|&byte| byte == b'{')? + 1..];
    let tag = &rest[..rest.iter().position(|&byte| byte == b'}')?];
    (!tag.is_empty()).then_some(tag)
}

/// The 8 to 22 tails that put `head` + tail in `slot`.
pub fn tails(head: &[u8], slot: u16) -> &'static [Tail] {
    let mut digest = CRC16.digest();
    digest.update(head);
    digest.update(&[0; TAIL_LENGTH]);
    let row = usize::from(digest.finalize() ^ slot) % COUNT;
    &TAILS.as_chunks().0[ROW_STARTS[row] as usize..ROW_STARTS[row + 1] as usize]
}

/// Appends the first tail that puts the code in `slot`.
pub fn steer(mut head: Code, slot: u16) -> Code {
    head.extend(tails(&head, slot)[0]);
    head
}

/// A hash tag for keys that belong to a slot rather than to a link.
pub fn tag(slot: u16) -> Code {
    steer(Code::new(), slot)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_follow_the_cluster_specification() {
        assert_eq!(of(b"123456789"), 0x31c3);
        assert_eq!(of(b"a{user}b{c}"), of(b"user"));
        assert_eq!(of(b"a{{b}}"), of(b"{b"));
        assert_ne!(of(b"a{}{b}"), of(b"b"));
    }

    #[test]
    fn every_slot_can_be_reached_from_any_head() {
        for head in [&b""[..], b"7", b"abcd", b"0123456789abc"] {
            for slot in 0..COUNT as u16 {
                let row = tails(head, slot);
                assert!((8..=22).contains(&row.len()));
                assert!(row.iter().all(|tail| of(&[head, tail].concat()) == slot));
            }
        }
    }
}
