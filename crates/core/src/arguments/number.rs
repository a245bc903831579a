//! Numbers in arguments and in stored fields.

use std::ops::RangeInclusive;

use crate::{Result, quote, refuse};

/// The largest number that fits a RESP integer.
pub const MAX_NUMBER: u64 = i64::MAX as u64;

/// Digits only: no sign and no spaces.
pub fn parse_number(text: &[u8]) -> Option<u64> {
    const MAX_DIGITS: usize = 20;
    let append = |number: u64, &byte: &u8| {
        number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
    };
    (1..=MAX_DIGITS).contains(&text.len()).then(|| text.iter().try_fold(0, append))?
}

pub fn number_in(name: &str, text: &[u8], range: RangeInclusive<u64>) -> Result<u64> {
    match parse_number(text) {
        Some(number) if range.contains(&number) => Ok(number),
        _ => {
            let (least, most) = range.into_inner();
            refuse!(ERR, "{name} takes an integer from {least} to {most}, not {}", quote(text))
        }
    }
}
