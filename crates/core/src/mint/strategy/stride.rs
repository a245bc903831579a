//! The counter's ids that equal `worker-id` modulo `stride`, so that servers need not agree.

use super::{COUNTER, CodeSource, IdSource, Strategy, StrategySettings};
use crate::{Result, refuse};

pub const STRATEGY: Strategy = Strategy {
    name: "stride",
    source: CodeSource::Ids(IdSource { key: COUNTER, after, leases: false }),
};

fn after(
    last: u64,
    _now_ms: u64,
    &StrategySettings { worker_id, stride, .. }: &StrategySettings,
) -> Result<u64> {
    if worker_id >= stride {
        refuse!(
            ERR,
            "USING stride needs shorten.worker-id ({worker_id}) below shorten.stride ({stride})"
        );
    }
    let in_same_round = last - last % stride + worker_id;
    Ok(if in_same_round > last { in_same_round } else { in_same_round + stride })
}
