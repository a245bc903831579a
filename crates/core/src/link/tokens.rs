//! The confirmations that a link has spent its latest visits on, so that a repeat spends no other.

/// One broken connection can lose the replies to all the visits that were under way.
const MOST_KEPT: usize = 256;
const LIFETIME_SECONDS: u32 = 600;
/// The rest is ignored.
const MAX_TOKEN_BYTES: usize = 4096;

/// As it is stored: a digest of the token, and then the time of its visit.
type Entry = [u8; 12];

/// A token, as it is sent now.
#[derive(Clone, Copy)]
pub struct Token {
    digest: [u8; 8],
    now: u32,
}

impl Token {
    /// An empty one would be everyone's, so it is none.
    pub fn new(text: &[u8], now_ms: u64) -> Option<Self> {
        let text = Some(&text[..text.len().min(MAX_TOKEN_BYTES)]).filter(|it| !it.is_empty())?;
        let digest = (murmur3::murmur3_x64_128_of_slice(text, 0) as u64).to_le_bytes();
        Some(Self { digest, now: (now_ms / 1000) as u32 })
    }

    pub fn is_among(self, stored: &[u8]) -> bool {
        self.recent(stored).any(|entry| entry.starts_with(&self.digest))
    }

    /// The newest comes first.
    pub fn added_to(self, stored: &[u8]) -> Vec<u8> {
        let older = self.recent(stored).take(MOST_KEPT - 1).flatten().copied();
        self.digest.into_iter().chain(self.now.to_le_bytes()).chain(older).collect()
    }

    /// After a failover, a visit's time may be a little ahead of the clock.
    fn recent(self, stored: &[u8]) -> impl Iterator<Item = &Entry> {
        stored.as_chunks().0.iter().filter(move |&&[.., a, b, c, d]: &&Entry| {
            u32::from_le_bytes([a, b, c, d]).abs_diff(self.now) <= LIFETIME_SECONDS
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: u64, text: &str) -> Token {
        Token::new(text.as_bytes(), 1_700_000_000_000 + 1000 * second).unwrap()
    }

    #[test]
    fn a_token_is_known_for_ten_minutes_and_then_takes_no_room() {
        let stored = at(0, "a").added_to(b"");
        assert!(at(600, "a").is_among(&stored));
        assert!(!at(601, "a").is_among(&stored));
        assert!(!at(0, "b").is_among(&stored));
        assert_eq!(at(601, "b").added_to(&stored).len(), stored.len());
    }

    #[test]
    fn the_oldest_makes_way() {
        let stored = (0..258).fold(Vec::new(), |stored, n| at(n, &n.to_string()).added_to(&stored));
        let forgotten = (0..258).filter(|n| !at(300, &n.to_string()).is_among(&stored));
        assert_eq!(Vec::from_iter(forgotten), [0, 1]);
    }
}
