//! The id that a caller of `SHORTEN.CREATE` gives a link, and the key that leads from it to the
//! code.

use arrayvec::ArrayVec;
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};

use super::name::{MAX_NAME_BYTES, Scope};
use super::slot;
use crate::{Result, refuse};

const MAX_BYTES: usize = 256;
const SUFFIX: &str = ":id:";
/// With a brace, the key's name could end like that of a link or of its statistics.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'{').add(b'}');

pub fn check(id: &[u8]) -> Result<()> {
    if !(1..=MAX_BYTES).contains(&id.len()) {
        refuse!(ERR, "an id has 1 to {MAX_BYTES} bytes, not {}", id.len());
    }
    Ok(())
}

/// It is in the slot of `id`. The id is spelled out, not hashed, so that no two can share a key.
/// It has passed [`check`].
#[inline]
pub fn key_name(scope: Scope, id: &[u8]) -> ArrayVec<u8, { MAX_NAME_BYTES + 3 * MAX_BYTES }> {
    let mut name = ArrayVec::new();
    let mut append = |part: &[u8]| name.try_extend_from_slice(part).expect("the id is bounded");
    append(&scope.name(&slot::tag(slot::of(id)), SUFFIX.as_bytes()));
    // Without an early exit, the compiler tests many bytes at once.
    if id.iter().fold(true, |is_plain, byte| is_plain & (b'&'..=b'z').contains(byte)) {
        append(id);
    } else {
        percent_encode(id, ESCAPED).for_each(|part| append(part.as_bytes()));
    }
    name
}

pub fn is_suffix(suffix: &str) -> bool {
    suffix.starts_with(SUFFIX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key;

    #[test]
    fn any_id_has_a_key_of_its_own_in_its_slot_that_passes_for_no_other_kind() {
        let mut random = fastrand::Rng::with_seed(7);
        let parts: [&[u8]; 9] =
            [b"{", b"}", b"a", b"%7D", b":stats", b"\xff", b"\0", b" ", b":id:"];
        for _ in 0..2000 {
            let id: Vec<u8> =
                (0..random.usize(1..6)).flat_map(|_| parts[random.usize(..9)]).copied().collect();
            let name = key_name(Scope::default_of("link:"), &id);
            assert_eq!((slot::of(&name), key::link_of("link:", &name)), (slot::of(&id), None));
            let (_, local) = key::split("link:", str::from_utf8(&name).unwrap()).unwrap();
            assert!(is_suffix(local.suffix));
            assert!(percent_encoding::percent_decode_str(&local.suffix[SUFFIX.len()..]).eq(id));
        }
    }
}
