//! The key that holds the policy. No namespace can be named `@`, so no tenant's pattern covers it.

use super::slot;

const SUFFIX: &[u8] = b"}:policy";

pub fn key_name(prefix: &str, slot: u16) -> Vec<u8> {
    [prefix.as_bytes(), b"@{", &slot::tag(slot), SUFFIX].concat()
}

/// A quick test that nearly every other word fails.
#[inline]
pub fn may_be_key(word: &[u8]) -> bool {
    word.ends_with(SUFFIX)
}

pub fn slot_of_key(prefix: &str, key: &[u8]) -> Option<u16> {
    let tag = key.strip_prefix(prefix.as_bytes())?.strip_prefix(b"@{")?.strip_suffix(SUFFIX)?;
    Some(slot::of(tag.get(..3)?)).filter(|&slot| *slot::tag(slot) == *tag)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key;

    #[test]
    fn every_slot_has_one_name_which_passes_for_no_other_key() {
        for slot in 0..slot::COUNT as u16 {
            let name = key_name("link:", slot);
            assert_eq!((slot::of(&name), slot_of_key("link:", &name)), (slot, Some(slot)));
            assert!(may_be_key(&name) && key::link_of("link:", &name).is_none());
            assert_eq!(key::split("link:", str::from_utf8(&name).unwrap()), None);
        }
        assert_eq!(slot_of_key("link:", b"link:@{other}:policy"), None);
    }
}
