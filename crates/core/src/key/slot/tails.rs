//! The three-digit tails that take a head into a slot.
//!
//! CRC16 is linear, so a tail has to make up the difference between the slot of head + three zero
//! bytes and the slot that is wanted. For each middle digit, exactly one pair of 7-bit outer bytes
//! does that, and the tail counts if both are digits. Tables of 3 KB answer this for all middle
//! digits at once; a table of all tails would cost two cache misses for every code.

use super::{COUNT, CRC16};
use crate::key::encoding::{Alphabet, BASE32_DIGITS, DIGITS};

const TAIL_LENGTH: usize = 3;

/// The first and last byte of a tail.
type OuterDigits = [u8; 2];

/// The tails for one head and slot, in the order of their middle digits. Base62 has 8 to 22.
#[derive(Clone, Copy)]
pub struct SlotTails {
    tables: &'static TailTables,
    /// What the outer bytes would be around a zero byte.
    outer: OuterDigits,
    /// Bit n is set if there is a tail with digit n in the middle.
    middles: u64,
}

impl SlotTails {
    #[inline]
    pub fn to(slot: u16, head: &[u8], alphabet: Alphabet) -> Self {
        let tables = if alphabet == Alphabet::Base32 { &BASE32 } else { &BASE62 };
        Self::with_checksum(checksum(head, &[0; TAIL_LENGTH]) ^ slot, tables)
    }

    /// The base62 tails for an empty head.
    #[inline]
    pub fn alone(slot: u16) -> Self {
        Self::with_checksum(slot, &BASE62)
    }

    /// The tails for `head` followed by each digit in turn.
    pub fn after_each_base32_digit(slot: u16, head: &[u8]) -> [Self; BASE32_DIGITS.len()] {
        let difference = checksum(head, &[0; 1 + TAIL_LENGTH]) ^ slot;
        let share = |digit| CRC16.checksum(&[digit, 0, 0, 0]);
        BASE32_DIGITS.map(|digit| Self::with_checksum(difference ^ share(digit), &BASE32))
    }

    #[inline]
    fn with_checksum(difference: u16, tables: &'static TailTables) -> Self {
        let outer = tables.outer_for(difference);
        let [first, last] = [0, 1].map(|side| tables.middles[side][usize::from(outer[side])]);
        Self { tables, outer, middles: first & last }
    }

    pub fn count(&self) -> usize {
        self.middles.count_ones() as usize
    }

    #[inline]
    pub fn nth(&self, index: usize) -> [u8; TAIL_LENGTH] {
        let without_earlier = (0..index).fold(self.middles, |bits, _| bits & (bits - 1));
        let middle = without_earlier.trailing_zeros() as usize;
        let [first, last] = xor(self.outer, self.tables.shifts[middle]);
        [first, self.tables.digits[middle], last]
    }
}

#[inline]
fn checksum(head: &[u8], zeros: &[u8]) -> u16 {
    let mut digest = CRC16.digest();
    digest.update(head);
    digest.update(zeros);
    digest.finalize()
}

struct TailTables {
    digits: &'static [u8],
    /// The outer bytes whose slot is a given value of the low seven bits, and of the high seven.
    solutions: [[OuterDigits; 128]; 2],
    /// How the outer bytes must change to cancel each middle digit.
    shifts: [OuterDigits; DIGITS.len()],
    /// For each side and outer byte, the middle digits that shift it to a digit.
    middles: [[u64; 128]; 2],
}

static BASE62: TailTables = TailTables::new(DIGITS);
static BASE32: TailTables = TailTables::new(BASE32_DIGITS);

impl TailTables {
    const fn new(digits: &'static [u8]) -> Self {
        let crc = crc::Crc::<u16>::new(&crc::CRC_16_XMODEM);
        let mut tables = Self {
            digits,
            solutions: [[[0; 2]; 128]; 2],
            shifts: [[0; 2]; DIGITS.len()],
            middles: [[0; 128]; 2],
        };

        let mut pair = 0;
        while pair < COUNT {
            let outer = [(pair / 128) as u8, (pair % 128) as u8];
            match crc.checksum(&[outer[0], 0, outer[1]]) as usize % COUNT {
                low @ ..128 => tables.solutions[0][low] = outer,
                high if high % 128 == 0 => tables.solutions[1][high / 128] = outer,
                _ => {}
            }
            pair += 1;
        }

        let mut middle = 0;
        while middle < digits.len() {
            let shift = tables.outer_for(crc.checksum(&[0, digits[middle], 0]));
            tables.shifts[middle] = shift;
            let mut digit = 0;
            while digit < digits.len() {
                tables.middles[0][(digits[digit] ^ shift[0]) as usize] |= 1 << middle;
                tables.middles[1][(digits[digit] ^ shift[1]) as usize] |= 1 << middle;
                digit += 1;
            }
            middle += 1;
        }
        tables
    }

    #[inline]
    const fn outer_for(&self, difference: u16) -> OuterDigits {
        let bits = difference as usize % COUNT;
        xor(self.solutions[0][bits % 128], self.solutions[1][bits / 128])
    }
}

const fn xor(a: OuterDigits, b: OuterDigits) -> OuterDigits {
    [a[0] ^ b[0], a[1] ^ b[1]]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::slot;

    #[test]
    fn they_are_the_ones_that_trying_all_tails_finds() {
        for head in [&b""[..], b"7", b"0123456789abc"] {
            let mut rows = vec![Vec::new(); COUNT];
            for middle in DIGITS {
                for (first, last) in
                    DIGITS.iter().flat_map(|first| DIGITS.map(|last| (*first, last)))
                {
                    let tail = [first, *middle, last];
                    rows[usize::from(slot::of(&[head, &tail].concat()))].push(tail);
                }
            }
            for (slot, row) in rows.iter().enumerate() {
                let tails = SlotTails::to(slot as u16, head, Alphabet::Base62);
                assert!((0..tails.count()).map(|index| tails.nth(index)).eq(row.iter().copied()));
                assert!((8..=22).contains(&row.len()));
            }
        }
    }

    #[test]
    fn uneven_rows_add_under_four_percent_to_collisions() {
        // Two URLs with the same head and slot collide with a chance of one in that row's length.
        let chance: f64 = (0..COUNT)
            .map(|slot| 1.0 / SlotTails::to(slot as u16, b"", Alphabet::Base62).count() as f64)
            .sum();
        let against_uniform = chance / (COUNT * COUNT) as f64 * 62_f64.powi(3);
        assert!((1.0..1.04).contains(&against_uniform), "{against_uniform}");
    }
}
