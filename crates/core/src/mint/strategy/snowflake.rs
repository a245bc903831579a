//! 41 bits of milliseconds, 10 of `worker-id` and 12 of sequence.
//!
//! The last id is stored, and the next is always above it. When the clock steps back or a
//! millisecond's sequence runs out, ids run ahead of the clock until it catches up.

use super::{CodeSource, IdSource, Strategy, StrategySettings};
use crate::Result;

pub const STRATEGY: Strategy = Strategy {
    name: "snowflake",
    source: CodeSource::Ids(IdSource { key: b":snowflake", after, leases: false }),
};

/// 2025-01-01T00:00:00Z. The ids last until 2094.
const EPOCH_MS: u64 = 1_735_689_600_000;
const SEQUENCE_BITS: u32 = 12;
const TIME_SHIFT: u32 = SEQUENCE_BITS + 10;

fn after(last: u64, now_ms: u64, tuning: &StrategySettings) -> Result<u64> {
    // Past 41 bits the id overflows, which the claim loop refuses.
    let first_at = |ms: u64| ms.min(1 << 41) << TIME_SHIFT | tuning.worker_id << SEQUENCE_BITS;
    let last_ms = last >> TIME_SHIFT;
    let continues = (last + 1) >> SEQUENCE_BITS == first_at(last_ms) >> SEQUENCE_BITS;
    let following = if continues { last + 1 } else { first_at(last_ms + 1) };
    Ok(following.max(first_at(now_ms.saturating_sub(EPOCH_MS))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_rise_and_keep_their_worker_whatever_the_clock_does() {
        let mut random = fastrand::Rng::with_seed(3);
        let (mut last, mut now_ms) = (0, EPOCH_MS + 1_000_000);
        for _ in 0..60 {
            let tuning = StrategySettings {
                worker_id: [0, 1, 1023][random.usize(..3)],
                ..StrategySettings::BLANK
            };
            now_ms = now_ms + random.u64(..20) - 10;
            for _ in 0..random.usize(..10_000) {
                let id = after(last, now_ms, &tuning).unwrap();
                assert!(id > last && id >> TIME_SHIFT >= now_ms - EPOCH_MS);
                assert_eq!(id >> SEQUENCE_BITS & 1023, tuning.worker_id);
                last = id;
            }
        }
    }

    #[test]
    fn a_millisecond_holds_4096_ids() {
        let ids = std::iter::successors(Some(0), |&last| {
            after(last, EPOCH_MS + 5, &StrategySettings::BLANK).ok()
        });
        assert_eq!(ids.skip(1).take_while(|id| id >> TIME_SHIFT == 5).count(), 4096);
    }
}
