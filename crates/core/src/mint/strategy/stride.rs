//! The counter's ids that equal `worker-id` modulo `stride`, so that servers need not agree.

use super::{COUNTER, Sequence, Source, Strategy, Tuning};
use crate::{Result, refuse};

pub const STRATEGY: Strategy = Strategy {
    name: "stride",
    source: Source::Ids(Sequence { key: COUNTER, after, leases: false }),
};

fn after(last: u64, _now_ms: u64, &Tuning { worker_id, stride, .. }: &Tuning) -> Result<u64> {
    if worker_id >= stride {
        refuse!(
            ERR,
            "USING stride needs shorten.worker-id ({worker_id}) below shorten.stride ({stride})"
        );
    }
    let in_same_round = last - last % stride + worker_id;
    Ok(if in_same_round > last { in_same_round } else { in_same_round + stride })
}
