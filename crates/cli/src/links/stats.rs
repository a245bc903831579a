//! The reply of SHORTEN.STATS, and the sum of many.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use redis::{FromRedisValue, ParsingError, Value};
use serde::{Serialize, Serializer};
use shorten_core::stats::Dimension;
use utoipa::ToSchema;

use super::days::NamedCounts;
use super::link::ReplyFields;

#[derive(Serialize, ToSchema)]
pub struct Stats {
    pub visits: u64,
    /// An estimate.
    pub visitors: u64,
    pub bots: u64,
    /// UTC days that had visits, oldest first.
    #[serde(serialize_with = "as_object")]
    #[schema(value_type = HashMap<String, u64>)]
    pub days: NamedCounts,
    #[serde(serialize_with = "as_object")]
    #[schema(value_type = HashMap<String, u64>)]
    pub referrers: NamedCounts,
    #[serde(serialize_with = "as_object")]
    #[schema(value_type = HashMap<String, u64>)]
    pub browsers: NamedCounts,
    #[serde(serialize_with = "as_object")]
    #[schema(value_type = HashMap<String, u64>)]
    pub countries: NamedCounts,
    #[serde(serialize_with = "as_object")]
    #[schema(value_type = HashMap<String, u64>)]
    pub devices: NamedCounts,
    /// By the condition that the visitors met, or `default`.
    #[serde(serialize_with = "as_object")]
    #[schema(value_type = HashMap<String, u64>)]
    pub targets: NamedCounts,
}

impl FromRedisValue for Stats {
    fn from_redis_value(value: Value) -> Result<Self, ParsingError> {
        let mut fields = ReplyFields::from_redis_value(value)?;
        let mut series = |name| {
            let entries: Vec<(Vec<u8>, u64)> = fields.take(name)?;
            let as_text =
                |(name, count): (Vec<u8>, _)| (String::from_utf8_lossy(&name).into(), count);
            Ok::<NamedCounts, ParsingError>(entries.into_iter().map(as_text).collect())
        };
        Ok(Self {
            days: series("days")?,
            referrers: series("referrers")?,
            browsers: series("browsers")?,
            countries: series("countries")?,
            devices: series("devices")?,
            targets: series("targets")?,
            visits: fields.take("visits")?,
            visitors: fields.take("visitors")?,
            bots: fields.take("bots")?,
        })
    }
}

#[derive(Default)]
pub struct StatsSum {
    totals: [u64; 3],
    days: BTreeMap<String, u64>,
    lists: [BTreeMap<String, u64>; Dimension::COUNT],
}

impl StatsSum {
    pub fn add(&mut self, stats: Stats) {
        let Stats {
            visits,
            visitors,
            bots,
            days,
            referrers,
            browsers,
            countries,
            devices,
            targets,
        } = stats;
        let add = |sum: &mut u64, count| *sum = sum.saturating_add(count);
        for (sum, count) in self.totals.iter_mut().zip([visits, visitors, bots]) {
            add(sum, count);
        }
        let lists = self.lists.iter_mut().zip([referrers, browsers, countries, devices, targets]);
        for (sums, series) in lists.chain([(&mut self.days, days)]) {
            for (name, count) in series {
                add(sums.entry(name).or_default(), count);
            }
        }
    }

    /// With the `top` largest entries of each list.
    pub fn finish(self, top: usize) -> Stats {
        let [visits, visitors, bots] = self.totals;
        let [referrers, browsers, countries, devices, targets] = self.lists.map(|list| {
            let mut list = Vec::from_iter(list);
            list.sort_by_key(|(_, count)| Reverse(*count));
            list.truncate(top);
            list
        });
        let days = Vec::from_iter(self.days);
        Stats { visits, visitors, bots, days, referrers, browsers, countries, devices, targets }
    }
}

fn as_object<S: Serializer>(series: &NamedCounts, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(series.iter().map(|(name, count)| (name, count)))
}
