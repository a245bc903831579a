//! Bits for random codes. The server's generator takes a microsecond a call, so it only gives a
//! key.

use bloomfilter::reexports::siphasher::sip128::SipHasher24;

/// SipHash-2-4 of a counter. Without the key, no output tells anything about another.
pub struct Random {
    keyed: SipHasher24,
    counter: u64,
}

impl Random {
    pub fn new(secret_key: [u8; 16]) -> Self {
        Self { keyed: SipHasher24::new_with_key(&secret_key), counter: 0 }
    }

    pub fn draw(&mut self) -> u128 {
        self.counter += 1;
        self.keyed.hash(&self.counter.to_le_bytes()).as_u128()
    }
}
