//! 1, 2, 3, …

use super::{COUNTER, Sequence, Source, Strategy};

pub const STRATEGY: Strategy = Strategy {
    name: "counter",
    source: Source::Ids(Sequence { key: COUNTER, after: |last, _, _| Ok(last + 1), leases: false }),
};
