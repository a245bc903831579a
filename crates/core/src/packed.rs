//! The framing of a link's record and of its statistics: a marker, tagged fields and a checksum.
//! docs/storage.md specifies it.

use std::ops::Range;

use arrayvec::ArrayVec;

/// Its zero bytes keep a value from passing for a URL, even with one byte damaged.
pub type Marker = &'static [u8; 4];

/// More than any command can store. A longer value is not even read.
pub const MAX_BYTES: usize = 4 << 20;
const CHECKSUM_BYTES: usize = 4;

pub struct Packer(Vec<u8>);

impl Packer {
    /// `capacity` is a guess of the whole length.
    #[inline]
    pub fn new(marker: Marker, capacity: usize) -> Self {
        let mut bytes = Vec::with_capacity(capacity);
        bytes.extend_from_slice(marker);
        Self(bytes)
    }

    #[inline]
    pub fn field(&mut self, tag: u8, value: &[u8]) {
        self.0.push(tag);
        self.varint(value.len() as u64);
        self.0.extend_from_slice(value);
    }

    /// A field whose value is a number, and then `rest`.
    #[inline]
    pub fn number(&mut self, tag: u8, number: u64, rest: &[u8]) {
        let digits = (number | 1).ilog2() / 7 + 1;
        self.0.push(tag);
        self.varint(u64::from(digits) + rest.len() as u64);
        self.varint(number);
        self.0.extend_from_slice(rest);
    }

    #[inline]
    pub fn finish(mut self) -> Vec<u8> {
        self.0.extend_from_slice(&crc32fast::hash(&self.0).to_le_bytes());
        self.0
    }

    #[inline]
    fn varint(&mut self, number: u64) {
        write_varint(number, |byte| self.0.push(byte));
    }
}

/// Passes each field's tag, and the place of its value, to `visit`. `None` if `bytes` are damaged
/// or `visit` has refused a field.
#[inline]
pub fn unpack(
    marker: Marker,
    bytes: &[u8],
    mut visit: impl FnMut(u8, Range<usize>) -> Option<()>,
) -> Option<()> {
    let (body, checksum) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
    let mut rest = body.strip_prefix(marker)?;
    if bytes.len() > MAX_BYTES || crc32fast::hash(body).to_le_bytes() != *checksum {
        return None;
    }
    while let [tag, field @ ..] = rest {
        let (length, value) = split_number(field)?;
        rest = value.get(usize::try_from(length).ok()?..)?;
        visit(*tag, body.len() - value.len()..body.len() - rest.len())?;
    }
    Some(())
}

/// The number at the start of `bytes`, and what follows it.
#[inline]
pub fn split_number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    if let [small @ ..0x80, rest @ ..] = bytes {
        return Some((u64::from(*small), rest));
    }
    let mut number = 0;
    for (place, &byte) in bytes.iter().take(10).enumerate() {
        number |= u64::from(byte & 0x7f) << (7 * place);
        if byte < 0x80 {
            return (place < 9 || byte < 2).then(|| (number, &bytes[place + 1..]));
        }
    }
    None
}

/// A value that is one number and no more.
#[inline]
pub fn whole_number(value: &[u8]) -> Option<u64> {
    split_number(value).filter(|(_, rest)| rest.is_empty()).map(|(number, _)| number)
}

#[inline]
pub fn number_bytes(number: u64) -> ArrayVec<u8, 10> {
    let mut bytes = ArrayVec::new();
    write_varint(number, |byte| bytes.push(byte));
    bytes
}

#[inline]
fn write_varint(mut number: u64, mut push: impl FnMut(u8)) {
    while number >= 0x80 {
        push(number as u8 | 0x80);
        number >>= 7;
    }
    push(number as u8);
}
