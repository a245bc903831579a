//! Limits the wrong passwords for each link, in a fixed amount of memory.
//!
//! Each limit is a time by which its wrong tries will have been forgiven. A secret hash chooses its
//! row. In a full row it replaces the one that is forgiven soonest, so a flood locks nobody out, and
//! must keep a row full of worse limits to free a guesser.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::outcome::PasswordTry;
use crate::link::password;

const ROWS: usize = 4096;
const LIMITS_IN_A_ROW: usize = 8;

struct Rate {
    burst: u32,
    seconds_for_each: u32,
}

const FROM_ONE_NETWORK: Rate = Rate { burst: 10, seconds_for_each: 60 };
/// It takes ten networks to keep everyone else out.
const FROM_ALL: Rate = Rate { burst: 100, seconds_for_each: 6 };

#[derive(Clone, Copy, Default)]
struct Limit {
    fingerprint: u32,
    forgiven_at: u32,
}

pub struct GuessLimiter {
    rows: Vec<[Limit; LIMITS_IN_A_ROW]>,
    hasher: FixedState,
}

impl GuessLimiter {
    pub fn new(secret: u64) -> Self {
        Self { rows: vec![Default::default(); ROWS], hasher: FixedState::with_seed(secret) }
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
            let (row, fingerprint) = (hash as usize % ROWS, (hash >> 32) as u32);
            let known = self.rows[row].iter().find(|it| it.fingerprint == fingerprint);
            let owed =
                known.map_or(0, |it| it.forgiven_at.saturating_sub(now)) + rate.seconds_for_each;
            let limit = Limit { fingerprint, forgiven_at: now.saturating_add(owed) };
            (row, limit, owed > rate.burst * rate.seconds_for_each)
        });
        if limits.iter().any(|&(_, _, is_over)| is_over) {
            return PasswordTry::TooMany;
        }
        if password::matches(stored, given) {
            return PasswordTry::Right;
        }
        for (row, limit, _) in limits {
            let worth = |it: &&mut Limit| (it.fingerprint != limit.fingerprint, it.forgiven_at);
            self.rows[row].iter_mut().min_by_key(worth).into_iter().for_each(|it| *it = limit);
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
    fn a_flood_on_other_links_stops_no_visitor_and_frees_no_guesser() {
        let limiter = &mut GuessLimiter::new(1);
        guess(limiter, 0, 0, 0, 10);
        (1..50_000).for_each(|link| _ = guess(limiter, link, 0, 0, 9));
        assert_eq!(guess(limiter, 0, 0, 0, 1), 0);
        assert!((1..50_000).all(|link| guess(limiter, link, 7, 0, 1) == 1));
    }
}
