//! Cluster slots, and steering a code into one.

mod tails;

use crc::{CRC_16_XMODEM, Crc, Table};

use crate::key::code::Code;
pub use tails::{TAIL_LENGTH, Tails};

pub const COUNT: usize = 16_384;

static CRC16: Crc<u16, Table<16>> = Crc::<u16, Table<16>>::new(&CRC_16_XMODEM);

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

/// Appends the first tail that puts the code in `slot`.
pub fn steer(mut head: Code, slot: u16) -> Code {
    head.extend(Tails::to(slot, &head).nth(0));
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
}
