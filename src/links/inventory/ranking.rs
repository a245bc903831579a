//! Moving visited links to their places. That takes several times as long as noting a visit, so on
//! a very busy server it waits until someone asks for the ranking.

use std::time::{Duration, Instant};

use super::Inventory;
use crate::host::clock;

/// About 2% of the server's time.
const TIME_FOR_EACH_LINK: Duration = Duration::from_micros(100);
const LINKS_IN_A_STEP: usize = 4;

#[derive(Default)]
pub struct RankingPace {
    /// How many more links may be ranked.
    allowance: usize,
    last_tick: Option<Instant>,
}

impl RankingPace {
    pub fn on_tick(&mut self) {
        let now = clock::now();
        let elapsed = now - self.last_tick.replace(now).unwrap_or(now);
        self.allow(elapsed.div_duration_f64(TIME_FOR_EACH_LINK) as usize);
    }

    pub fn allow(&mut self, links: usize) {
        self.allowance = self.allowance.max(links);
    }
}

impl Inventory {
    pub(super) fn may_rank(&self) -> bool {
        self.ranking.allowance > 0 && self.databases.values().any(|it| !it.unranked.is_empty())
    }

    /// Each namespace has its turn. Returns false if there is nothing to do for now.
    pub(super) fn rank_a_few(&mut self) -> bool {
        if self.ranking.allowance == 0 {
            return false;
        }
        let mut ranked = 0;
        for database in self.databases.values_mut() {
            let Some(namespace) = database.unranked.pop_front() else { continue };
            ranked += LINKS_IN_A_STEP;
            if let Some(kept) = database.indexes.get_mut(&namespace) {
                (0..LINKS_IN_A_STEP).for_each(|_| _ = kept.index.rank_one());
                database.unranked.extend((kept.index.unranked() > 0).then_some(namespace));
            }
        }
        self.ranking.allowance =
            if ranked == 0 { 0 } else { self.ranking.allowance.saturating_sub(ranked) };
        ranked > 0
    }
}
