//! The reply of SHORTEN.STATS.

use redis::{FromRedisValue, ParsingError, Value};
use serde::{Serialize, Serializer};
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
            visits: fields.take("visits")?,
            visitors: fields.take("visitors")?,
            bots: fields.take("bots")?,
        })
    }
}

fn as_object<S: Serializer>(series: &NamedCounts, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(series.iter().map(|(name, count)| (name, count)))
}
