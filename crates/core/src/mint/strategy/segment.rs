//! The counter's ids, leased a block at a time: fewer writes, and a gap after a restart.

use super::{COUNTER, CodeSource, IdSource, Strategy};

pub const STRATEGY: Strategy = Strategy {
    name: "segment",
    source: CodeSource::Ids(IdSource {
        key: COUNTER,
        after: |last, _, _| Ok(last + 1),
        leases: true,
    }),
};
