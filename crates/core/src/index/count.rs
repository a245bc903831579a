//! A count that commands keep exact, and that a scan checks while they go on changing it.
//!
//! Nobody knows whether the scan had passed a key before a command changed it. So the scan gives a
//! range, and corrects the count only if that lies outside. This takes no memory for each link.

/// The true number is within these, unless keys have come or gone unseen since the last scan.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub low: u64,
    pub high: u64,
}

impl Bounds {
    pub const UNKNOWN: Self = Self { low: 0, high: u64::MAX };

    /// Whether a scan has been through all keys.
    pub fn is_known(self) -> bool {
        self.high < u64::MAX / 2
    }

    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high.saturating_add(other.high) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Count {
    pub bounds: Bounds,
    /// These three are since the start of the latest scan.
    pub found: u64,
    added: u64,
    removed: u64,
}

impl Count {
    pub fn new(bounds: Bounds) -> Self {
        Self { bounds, ..Self::default() }
    }

    /// A command has turned `old` into `new`.
    #[inline]
    pub fn replace(&mut self, old: u64, new: u64) {
        let (added, removed) = (new.saturating_sub(old), old.saturating_sub(new));
        let moved = |bound: u64| bound.saturating_add(added).saturating_sub(removed);
        self.bounds = Bounds { low: moved(self.bounds.low), high: moved(self.bounds.high) };
        self.added += added;
        self.removed += removed;
    }

    pub fn end_scan(&mut self) {
        let scan =
            Bounds { low: self.found.saturating_sub(self.removed), high: self.found + self.added };
        let both =
            Bounds { low: scan.low.max(self.bounds.low), high: scan.high.min(self.bounds.high) };
        self.bounds = if both.low <= both.high { both } else { scan };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scans `sizes` from the first to the last, while `changes` of them change.
    fn scan(count: &mut Count, sizes: &mut [u64], changes: usize, random: &mut fastrand::Rng) {
        *count = Count::new(count.bounds);
        for at in 0..sizes.len() {
            count.found += sizes[at];
            if at < changes {
                let (size, new) = (&mut sizes[random.usize(..100)], random.u64(..3) * 50);
                count.replace(std::mem::replace(size, new), new);
            }
        }
        count.end_scan();
    }

    #[test]
    fn the_truth_is_within_the_bounds_and_an_exact_count_stays_exact() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let (mut count, mut sizes) = (Count::new(Bounds::UNKNOWN), [50; 100]);
            scan(&mut count, &mut sizes, 80, &mut random);
            assert!((count.bounds.low..=count.bounds.high).contains(&sizes.iter().sum()));
            for changes in [0, 100, 30] {
                scan(&mut count, &mut sizes, changes, &mut random);
                let truth = sizes.iter().sum();
                assert_eq!(count.bounds, Bounds { low: truth, high: truth });
            }
            sizes.fill(1);
            scan(&mut count, &mut sizes, 0, &mut random);
            assert_eq!(count.bounds, Bounds { low: 100, high: 100 });
        }
    }
}
