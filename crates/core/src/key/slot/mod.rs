//! Cluster slots, and steering a code into one.

mod tails;

use crc::{CRC_16_XMODEM, Crc, Table};

use crate::key::code::Code;
use crate::key::encoding::Alphabet;
use tails::SlotTails;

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

/// Appends one of the tails that put the code in `slot`. `choose` is told how many there are.
#[inline]
pub fn steer(
    mut head: Code,
    slot: u16,
    alphabet: Alphabet,
    choose: impl FnOnce(usize) -> usize,
) -> Code {
    let (tails, index) = match alphabet {
        Alphabet::Base62 => {
            let tails = SlotTails::to(slot, &head, alphabet);
            (tails, choose(tails.count()))
        }
        Alphabet::Base32 => lengthen(&mut head, slot, choose),
    };
    head.extend(tails.nth(index));
    head
}

/// Appends the first digit of a four-digit tail, and returns the choice of the other three.
fn lengthen(head: &mut Code, slot: u16, choose: impl FnOnce(usize) -> usize) -> (SlotTails, usize) {
    let rows = SlotTails::after_each_base32_digit(slot, head);
    let mut index = choose(rows.iter().map(SlotTails::count).sum());
    let mut row = 0;
    while index >= rows[row].count() {
        index -= rows[row].count();
        row += 1;
    }
    head.push(Alphabet::Base32.digits()[row]);
    (rows[row], index)
}

/// A hash tag for keys that belong to a slot rather than to a link.
pub fn tag(slot: u16) -> Code {
    SlotTails::alone(slot).nth(0).into_iter().collect()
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
    fn base32_tails_are_the_ones_that_trying_all_finds() {
        let (head, digits) = (Code::try_from(&b"k7"[..]).unwrap(), Alphabet::Base32.digits());
        let mut rows = vec![Vec::new(); COUNT];
        for number in 0..1 << 20 {
            let [first, third, second, last] = [15, 10, 5, 0].map(|at| digits[number >> at & 31]);
            let code = [&head[..], &[first, second, third, last]].concat();
            rows[usize::from(of(&code))].push(code);
        }
        assert!(rows.iter().all(|row| (44..=88).contains(&row.len())));
        for (slot, row) in rows.iter().enumerate().step_by(61) {
            for (index, code) in row.iter().enumerate() {
                let choose = |count| (count == row.len()).then_some(index).unwrap();
                assert_eq!(
                    steer(head.clone(), slot as u16, Alphabet::Base32, choose)[..],
                    code[..]
                );
            }
        }
    }
}
