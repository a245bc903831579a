//! What an id's key holds: the code, and enough of the first call to tell a repeat from a mistake.

use crate::arguments::{Keyword, MAX_NUMBER, Options};
use crate::key::code;
use crate::key::encoding::Encoding;
use crate::{Result, quote, refuse};

/// The parts of a call that a repeat must have in common with it. An edit does not change them.
pub struct CreateRequest {
    /// `MAXVISITS`, or 0.
    limit: u64,
    url_digest: u64,
}

impl CreateRequest {
    pub fn new(url: &[u8], options: &Options) -> Result<Self> {
        Ok(Self {
            limit: options.number(Keyword::MaxVisits, 1..=MAX_NUMBER)?.unwrap_or(0),
            url_digest: murmur3::murmur3_x64_128_of_slice(url, 0) as u64,
        })
    }

    /// The value to store for the link that this request has made.
    pub fn record(&self, code: &[u8]) -> Vec<u8> {
        [code, &Encoding::Decimal.write(self.limit), &Encoding::Decimal.write(self.url_digest)]
            .join(&b' ')
    }
}

pub struct IdRecord {
    pub code: String,
    request: CreateRequest,
}

impl IdRecord {
    pub fn parse(stored: &[u8]) -> Option<Self> {
        let mut parts = str::from_utf8(stored).ok()?.splitn(3, ' ');
        let code = parts.next().filter(|code| code::is_valid(code.as_bytes()))?.into();
        let mut number = || parts.next()?.parse().ok();
        Some(Self { code, request: CreateRequest { limit: number()?, url_digest: number()? } })
    }

    pub fn check_is_repeat(&self, id: &[u8], request: &CreateRequest) -> Result<()> {
        let difference = if request.url_digest != self.request.url_digest {
            "another URL"
        } else if request.limit != self.request.limit {
            "another MAXVISITS"
        } else {
            return Ok(());
        };
        refuse!(TAKEN, "the id {} was first used with {difference}; choose another", quote(id))
    }
}
