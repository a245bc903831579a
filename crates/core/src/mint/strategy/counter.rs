//! 1, 2, 3, …

use super::{COUNTER, CodeSource, IdSource, Strategy};

pub const STRATEGY: Strategy = Strategy {
    name: "counter",
    source: CodeSource::Ids(IdSource {
        key: COUNTER,
        after: |last, _, _| Ok(last + 1),
        leases: false,
    }),
};
