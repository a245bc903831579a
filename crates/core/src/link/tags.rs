//! `TAG`: names by which an owner finds links.

use arrayvec::ArrayVec;

use crate::{Result, quote, refuse};

pub const MAX_TAG_BYTES: usize = 64;
pub const MAX_TAGS: usize = 32;

/// As they are stored: one to a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Tags(pub Vec<u8>);

impl Tags {
    /// Drops repeats.
    pub(crate) fn parse<'a>(given: impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let mut tags = ArrayVec::<_, MAX_TAGS>::new();
        for tag in given {
            let is_valid = (1..=MAX_TAG_BYTES).contains(&tag.len())
                && str::from_utf8(tag).is_ok_and(|tag| !tag.contains(char::is_control));
            if !is_valid {
                refuse!(
                    ERR,
                    "TAG takes 1 to {MAX_TAG_BYTES} bytes of UTF-8 without control characters, not {}",
                    quote(tag)
                );
            }
            if !tags.contains(&tag) && tags.try_push(tag).is_err() {
                refuse!(ERR, "TAG takes at most {MAX_TAGS} tags for a link");
            }
        }
        Ok(Self(tags.join(&b'\n')))
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|&byte| byte == b'\n')
    }
}
