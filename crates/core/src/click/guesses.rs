//! Limits the wrong passwords for each link, in a fixed amount of memory.
//!
//! Each limit is a time by which its wrong tries will have been forgiven, kept in two cells that a
//! secret hash chooses. Nothing is ever evicted, so no flood buys more tries. A limit that shares
//! both its cells with others is only stricter.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::outcome::PasswordTry;
use crate::link::password;

const CELLS: usize = 1 << 16;

struct Rate {
    burst: u32,
    seconds_for_each: u32,
}

const FROM_ONE_NETWORK: Rate = Rate { burst: 10, seconds_for_each: 60 };
/// It takes ten networks to keep everyone else out.
const FROM_ALL: Rate = Rate { burst: 100, seconds_for_each: 6 };

pub struct GuessLimiter {
    forgiven_at: Vec<u32>,
    hasher: FixedState,
}

impl GuessLimiter {
    pub fn new(secret: u64) -> Self {
        Self { forgiven_at: vec![0; CELLS], hasher: FixedState::with_seed(secret) }
    }

    /// `stored` is the link's hash, whose salt stands for the link. Past a limit the password is not
    /// looked at, and the try does not count. `now` is in seconds.
    pub fn judge(
        &mut self,
        stored: &[u8],
        given: &[u8],
        network: Option<u64>,
        now: u32,
    ) -> PasswordTry {
        let limits = [(FROM_ONE_NETWORK, Some(network)), (FROM_ALL, None)].map(|(rate, source)| {
            let hash = self.hasher.hash_one((stored, source));
            let cells = [hash, hash >> 32].map(|half| half as usize % CELLS);
            let time = self.forgiven_at[cells[0]].min(self.forgiven_at[cells[1]]);
            let owed = time.saturating_sub(now) + rate.seconds_for_each;
            (cells, owed, owed > rate.burst * rate.seconds_for_each)
        });
        if limits.iter().any(|&(_, _, is_over)| is_over) {
            return PasswordTry::TooMany;
        }
        if password::matches(stored, given) {
            return PasswordTry::Right;
        }
        for (cells, owed, _) in limits {
            for cell in cells {
                self.forgiven_at[cell] = self.forgiven_at[cell].max(now.saturating_add(owed));
            }
        }
        PasswordTry::Wrong
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of `tries` are looked at.
    fn guess(limiter: &mut GuessLimiter, link: u32, network: u64, now: u32, tries: u32) -> usize {
        let judged =
            (0..tries).map(|_| limiter.judge(&link.to_le_bytes(), b"x", Some(network), now));
        judged.filter(|&it| it == PasswordTry::Wrong).count()
    }

    #[test]
    fn one_network_gets_few_tries_and_leaves_the_others_theirs() {
        let limiter = &mut GuessLimiter::new(1);
        assert_eq!(guess(limiter, 1, 1, 0, 1000), 10);
        assert_eq!((1..=3600).map(|now| guess(limiter, 1, 1, now, 5)).sum::<usize>(), 60);
        assert_eq!(
            [(1, 2), (2, 1)].map(|(link, net)| guess(limiter, link, net, 3600, 99)),
            [10; 2]
        );
    }

    #[test]
    fn many_networks_meet_the_links_ceiling() {
        let limiter = &mut GuessLimiter::new(1);
        let mut flood = |now| (0..500).map(|net| guess(limiter, 1, net, now, 1)).sum::<usize>();
        assert_eq!([0, 60, 10_000].map(&mut flood), [100, 10, 100]);
    }

    #[test]
    fn a_flood_on_other_links_frees_no_guesser_and_stops_few_visitors() {
        let limiter = &mut GuessLimiter::new(1);
        guess(limiter, 0, 0, 0, 10);
        for (link, network) in (1..=100).flat_map(|link| (0..10).map(move |net| (link, net))) {
            guess(limiter, link, network, 0, 10);
        }
        assert_eq!(guess(limiter, 0, 0, 0, 1), 0);
        assert!((1000..2000).map(|link| guess(limiter, link, 7, 0, 1)).sum::<usize>() > 990);
    }
}
