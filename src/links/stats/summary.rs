//! Reading a link's statistics.

use shorten_core::arguments::parse_number;
use shorten_core::stats::day;
use shorten_core::stats::ranking::TopCount;
use shorten_core::stats::totals::Totals;
use shorten_core::{Result, key};

use super::{BOTS, Dimension, day_of_field};
use crate::links::keyspace::Keyspace;
use crate::redis::{self, KeyType};

pub struct Summary {
    pub totals: Totals,
    pub bots: u64,
    pub visitors: u64,
    fields: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Summary {
    pub fn read(keyspace: &mut Keyspace, code: &[u8]) -> Result<Self> {
        let counts = keyspace.read_own(&keyspace.name(code, key::STATS), KeyType::Hash)?;
        let mut summary = Self {
            totals: super::totals(&counts),
            bots: counts.number(BOTS, 0).unwrap_or(0),
            visitors: 0,
            fields: counts.fields(),
        };
        drop(counts);
        let name = keyspace.name(code, key::VISITORS);
        if keyspace.read_own(&name, KeyType::String)?.kind() == KeyType::String {
            // Given one key, PFCOUNT writes a cache into it. Given two, it only reads.
            let estimate = keyspace.context.call(c"PFCOUNT", &[&name, &name])?;
            summary.visitors = estimate.integer().unsigned_abs();
        }
        Ok(summary)
    }

    /// Today and the days before it, `count` in all: those with visits, oldest first.
    pub fn days(&self, count: u64) -> Vec<(Vec<u8>, u64)> {
        let first = day::of(redis::now_ms()).saturating_sub(count - 1);
        let closed = self
            .fields
            .iter()
            .filter_map(|(name, text)| day_of_field(name).zip(parse_number(text)));
        let all = closed.chain([(self.totals.day, self.totals.visits_that_day)]);
        let mut days: Vec<_> = all.filter(|&(day, visits)| day >= first && visits > 0).collect();
        days.sort_unstable();
        days.into_iter().map(|(day, visits)| (day::date(day).into(), visits)).collect()
    }

    /// Largest first.
    pub fn top(&self, dimension: Dimension) -> Vec<(Vec<u8>, u64)> {
        let entry = |(name, text): &(Vec<u8>, Vec<u8>)| {
            Some((
                name.strip_prefix(dimension.prefix().as_bytes())?.to_vec(),
                TopCount::parse(text).count,
            ))
        };
        let mut top: Vec<_> = self.fields.iter().filter_map(entry).collect();
        top.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        top
    }
}
