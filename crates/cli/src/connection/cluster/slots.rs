//! Which node serves each slot.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use redis::aio::MultiplexedConnection;
use redis::{Value, cmd, from_redis_value_ref};

use crate::connection::address::Address;
use crate::connection::failure::{QueryResult, RedisFailure, decode};

pub struct SlotRange {
    slots: RangeInclusive<u16>,
    pub primary: Address,
    pub replicas: Vec<Address>,
}

/// In the order of the slots, and never empty.
pub struct SlotMap(Vec<SlotRange>);

impl SlotMap {
    pub async fn ask(node: &mut MultiplexedConnection, address: &Address) -> QueryResult<Self> {
        let rows: Vec<Vec<Value>> =
            decode(node.send_packed_command(cmd("CLUSTER").arg("SLOTS")).await)?;
        let mut ranges: Vec<SlotRange> =
            rows.iter().filter_map(|row| SlotRange::parse(row, address)).collect();
        ranges.sort_by_key(|range| *range.slots.start());
        if ranges.is_empty() { Err(RedisFailure::NoNode) } else { Ok(Self(ranges)) }
    }

    pub fn range_of(&self, slot: u16) -> Option<&SlotRange> {
        let candidate = self.0.partition_point(|range| *range.slots.end() < slot);
        self.0.get(candidate).filter(|range| range.slots.contains(&slot))
    }

    pub fn primaries(&self) -> BTreeSet<Address> {
        self.0.iter().map(|range| range.primary.clone()).collect()
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Address> {
        self.0.iter().flat_map(|range| range.replicas.iter().chain([&range.primary]))
    }
}

impl SlotRange {
    fn parse(row: &[Value], asked: &Address) -> Option<Self> {
        let number = |value: &Value| from_redis_value_ref::<u16>(value).ok();
        let address = |node: &Value| {
            let [host, port, ..] = node.as_sequence()? else { return None };
            let host: Option<String> = from_redis_value_ref(host).ok()?;
            Some(asked.neighbour(&host.unwrap_or_default(), number(port)?))
        };
        let [first, last, primary, replicas @ ..] = row else { return None };
        Some(Self {
            slots: number(first)?..=number(last)?,
            primary: address(primary)?,
            replicas: replicas.iter().filter_map(address).collect(),
        })
    }
}
