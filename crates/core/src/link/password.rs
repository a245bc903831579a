//! A link's password, which is stored only as `hmac-sha256:SALT:MAC`.
//!
//! The hash is a fast one, as for Redis's own passwords, because the server checks it between other
//! clients' commands.

use hmac_sha256::HMAC;

use crate::arguments::{Keyword, Options};
use crate::{Result, refuse};

pub const MAX_PASSWORD_BYTES: usize = 256;
/// INFO gives 1 under the rule's name, and on request the hash under this one.
pub const PASSWORD_HASH: &str = "password_hash";

const SCHEME: &str = "hmac-sha256:";
const SALT_DIGITS: usize = 32;
const MAC_DIGITS: usize = 64;

/// The hash to store for `PASSWORD` or `PASSWORD_HASH`.
pub(super) fn parse(keyword: Keyword, given: &[u8], new_salt: fn() -> u128) -> Result<Vec<u8>> {
    if keyword == Keyword::PasswordHash {
        if salt_of(given).is_none() {
            refuse!(ERR, "PASSWORD_HASH takes a hash as SHORTEN.INFO ... WITHHASH gives it");
        }
        return Ok(given.into());
    }
    // Nobody could type any other into a form.
    let is_text = str::from_utf8(given).is_ok_and(|text| !text.contains(char::is_control));
    if !is_text || !(1..=MAX_PASSWORD_BYTES).contains(&given.len()) {
        refuse!(ERR, "PASSWORD takes 1 to {MAX_PASSWORD_BYTES} bytes of printable UTF-8");
    }
    Ok(hash(given, &format!("{:0SALT_DIGITS$x}", new_salt())).into())
}

/// Nothing matches a damaged hash.
pub fn matches(stored: &[u8], password: &[u8]) -> bool {
    password.len() <= MAX_PASSWORD_BYTES
        && salt_of(stored).is_some_and(|salt| hash(password, salt).as_bytes() == stored)
}

/// Whether `options` set the password that `stored` is the hash of, or neither has one.
pub fn is_set_by(stored: Option<&[u8]>, options: &Options) -> bool {
    match options.get(Keyword::Password) {
        Some(password) => stored.is_some_and(|stored| matches(stored, password)),
        None => stored == options.get(Keyword::PasswordHash),
    }
}

/// It tells two hashes apart in a log, and is of no use for guessing.
pub(super) fn label(stored: &[u8]) -> Vec<u8> {
    format!("salt {:.8}", salt_of(stored).unwrap_or("unknown")).into()
}

fn hash(password: &[u8], salt: &str) -> String {
    let mac = HMAC::mac(password, salt);
    let halves =
        mac.as_chunks().0.iter().map(|&half| format!("{:032x}", u128::from_be_bytes(half)));
    format!("{SCHEME}{salt}:{}", String::from_iter(halves))
}

fn salt_of(stored: &[u8]) -> Option<&str> {
    let (salt, mac) =
        str::from_utf8(stored.strip_prefix(SCHEME.as_bytes())?).ok()?.split_once(':')?;
    let is_hex = |text: &str, digits| {
        text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    };
    (is_hex(salt, SALT_DIGITS) && is_hex(mac, MAC_DIGITS)).then_some(salt)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From Python's `hmac` module.
    const SESAME: &str = "hmac-sha256:00000000000000000000000000000abc:5fe18d0b591f8d454c3866a0742c9a1dce43c0bbffa1c74290782188a71cb7ff";

    #[test]
    fn the_hash_is_the_hmac_of_the_password_under_the_salts_digits() {
        let stored = parse(Keyword::Password, "sésame".as_bytes(), || 0xabc).unwrap();
        assert_eq!(stored, SESAME.as_bytes());
        assert!(matches(&stored, "sésame".as_bytes()));
        for wrong in ["", "Sésame", "sésame ", "sésame\0", SESAME] {
            assert!(!matches(&stored, wrong.as_bytes()), "{wrong:?}");
        }
    }

    #[test]
    fn only_a_whole_hash_is_taken() {
        assert!(parse(Keyword::PasswordHash, SESAME.as_bytes(), || 0).is_ok());
        for bad in ["", &SESAME[1..], &SESAME[..SESAME.len() - 1], &SESAME.replace("abc", "ABC")] {
            assert!(parse(Keyword::PasswordHash, bad.as_bytes(), || 0).is_err(), "{bad}");
            assert!(!matches(bad.as_bytes(), "sésame".as_bytes()));
        }
    }
}
