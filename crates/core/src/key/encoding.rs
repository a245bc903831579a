//! Numbers written as codes.

use crate::key::code::Code;

pub const DIGITS: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
/// Without i, l and o, which look like digits, and without u, which spells rude words.
pub const BASE32_DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
/// The length of a base32 code that names none.
pub const BASE32_LENGTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Base62,
    Base32,
    Hex,
    Decimal,
}

impl Encoding {
    pub const ALL: [Self; 4] = [Self::Base62, Self::Base32, Self::Hex, Self::Decimal];

    pub fn name(self) -> &'static str {
        match self {
            Self::Base62 => "base62",
            Self::Base32 => "base32",
            Self::Hex => "hex",
            Self::Decimal => "decimal",
        }
    }

    /// Most significant digit first, unpadded.
    pub fn write(self, number: u64) -> Code {
        match self {
            Self::Base62 => digits::<62>(number, DIGITS),
            Self::Base32 => digits::<32>(number, BASE32_DIGITS),
            Self::Hex => digits::<16>(number, DIGITS),
            Self::Decimal => digits::<10>(number, DIGITS),
        }
    }

    /// The digits of a code's tail, and of a code that has a set length.
    #[inline]
    pub fn alphabet(self) -> Alphabet {
        if self == Self::Base32 { Alphabet::Base32 } else { Alphabet::Base62 }
    }
}

/// Digits enough to steer a code into any slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alphabet {
    Base62,
    Base32,
}

impl Alphabet {
    #[inline]
    pub const fn digits(self) -> &'static [u8] {
        match self {
            Self::Base62 => DIGITS,
            Self::Base32 => BASE32_DIGITS,
        }
    }

    /// Three base32 digits cannot reach every slot.
    #[inline]
    pub fn tail_length(self) -> usize {
        match self {
            Self::Base62 => 3,
            Self::Base32 => 4,
        }
    }

    /// How many random digits are at least as hard to guess as 12 of base62.
    pub fn secret_length(self) -> usize {
        match self {
            Self::Base62 => 12,
            Self::Base32 => 15,
        }
    }
}

/// The base32 code that someone who typed `text` from print or by ear may have meant.
pub fn read_as_base32(text: &str) -> Option<String> {
    let meant = |byte: u8| match byte.to_ascii_lowercase() {
        b'o' => Some('0'),
        b'i' | b'l' => Some('1'),
        digit => BASE32_DIGITS.contains(&digit).then_some(digit.into()),
    };
    (text.len() >= BASE32_LENGTH).then(|| text.bytes().map(meant).collect())?
}

fn digits<const BASE: u64>(mut number: u64, digits: &[u8]) -> Code {
    let mut written = [0; 20];
    let mut start = written.len();
    while number > 0 || start == written.len() {
        start -= 1;
        written[start] = digits[(number % BASE) as usize];
        number /= BASE;
    }
    Code::try_from(&written[start..]).expect("a code has room for any number")
}
