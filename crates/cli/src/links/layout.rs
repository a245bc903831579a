//! The primaries to scan. A key that moves between two of them during the scan could be missed
//! on both, so a scan is complete only if the slots stay where they are.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use redis::cmd;
use shorten_core::key::slot;

use crate::connection::{Address, QueryResult, Redis, RedisFailure};

const MIGRATION_WAIT: Duration = Duration::from_secs(30);

/// The slots of each primary. A standalone server has none.
#[derive(PartialEq)]
pub struct SlotLayout(BTreeMap<Address, String>);

/// Waits for open slot migrations to end.
pub async fn wait_for_stable_slots(redis: &Redis) -> QueryResult<SlotLayout> {
    redis.check_is_in_sync().await?;
    let deadline = Instant::now() + MIGRATION_WAIT;
    loop {
        match SlotLayout::read(redis).await {
            Err(RedisFailure::SlotsMoving) if Instant::now() < deadline => {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            layout => return layout,
        }
    }
}

impl SlotLayout {
    pub fn primaries(&self) -> Vec<Address> {
        self.0.keys().cloned().collect()
    }

    pub async fn confirm(&self, redis: &Redis) -> QueryResult<()> {
        match Self::read(redis).await {
            Ok(now) if now == *self => Ok(()),
            Ok(_) | Err(RedisFailure::SlotsUnreached(_)) => Err(RedisFailure::SlotsMoving),
            Err(failure) => Err(failure),
        }
    }

    pub fn digest(&self) -> u32 {
        murmur3::murmur3_32_of_slice(format!("{:?}", self.0).as_bytes(), 0)
    }

    pub async fn read(redis: &Redis) -> QueryResult<Self> {
        let mut primaries = BTreeMap::new();
        for address in redis.primaries().await? {
            let slots = match redis {
                Redis::Standalone(..) => String::new(),
                Redis::Cluster(_) => own_slots(redis, &address).await?,
            };
            primaries.insert(address, slots);
        }
        let layout = Self(primaries);
        if matches!(redis, Redis::Cluster(_))
            && let missing @ 1.. = layout.missing_slots()
        {
            return Err(RedisFailure::SlotsUnreached(missing));
        }
        Ok(layout)
    }

    /// Several nodes may announce one address, and only one of them is then read.
    fn missing_slots(&self) -> usize {
        let mut is_missing = vec![true; slot::COUNT];
        for range in self.0.values().flat_map(|slots| slots.split_whitespace()) {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            if let (Ok(first), Ok(last)) = (first.parse::<usize>(), last.parse::<usize>()) {
                is_missing.get_mut(first..=last).unwrap_or_default().fill(false);
            }
        }
        is_missing.into_iter().filter(|&is_missing| is_missing).count()
    }
}

/// Only a node's own line shows its open migrations, as `[slot->-id]`.
async fn own_slots(redis: &Redis, node: &Address) -> QueryResult<String> {
    let nodes: String = redis.query_on(node, cmd("CLUSTER").arg("NODES")).await?;
    let own_line = nodes.lines().find(|line| line.contains("myself,master"));
    let slots = own_line.and_then(|line| line.splitn(9, ' ').nth(8));
    let slots = slots.filter(|slots| !slots.contains('['));
    slots.map(str::to_owned).ok_or(RedisFailure::SlotsMoving)
}
