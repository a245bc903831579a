//! Numbers written as codes.

use crate::key::code::Code;

pub const DIGITS: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Base62,
    Hex,
    Decimal,
}

impl Encoding {
    pub const ALL: [Self; 3] = [Self::Base62, Self::Hex, Self::Decimal];

    pub fn name(self) -> &'static str {
        match self {
            Self::Base62 => "base62",
            Self::Hex => "hex",
            Self::Decimal => "decimal",
        }
    }

    /// Most significant digit first, unpadded.
    pub fn write(self, number: u64) -> Code {
        match self {
            Self::Base62 => digits::<62>(number),
            Self::Hex => digits::<16>(number),
            Self::Decimal => digits::<10>(number),
        }
    }
}

fn digits<const BASE: u64>(mut number: u64) -> Code {
    let mut code = Code::new();
    while number > 0 || code.is_empty() {
        code.push(DIGITS[(number % BASE) as usize]);
        number /= BASE;
    }
    code.reverse();
    code
}
