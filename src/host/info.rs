//! `INFO shorten`.

use crate::bloom;
use crate::host::{server, settings};
use crate::redis::{Counter, InfoSection, Reporter};

pub static CREATED: Counter = Counter::new();
pub static COLLISIONS: Counter = Counter::new();
pub static BLOOM_REJECTIONS: Counter = Counter::new();
pub static BLOOM_FALSE_POSITIVES: Counter = Counter::new();

pub fn reset() {
    for counter in [&CREATED, &COLLISIONS, &BLOOM_REJECTIONS, &BLOOM_FALSE_POSITIVES] {
        counter.reset();
    }
}

pub struct Report;

impl Reporter for Report {
    fn report(section: &InfoSection) {
        let settings = settings::current();
        section.add(c"version", env!("CARGO_PKG_VERSION"));
        section.add(c"prefix", &settings.prefix);
        section.add(c"fingerprint", settings.fingerprint());
        section.add(c"created", CREATED.get());
        section.add(c"collisions", COLLISIONS.get());
        section.add(c"eviction_risk", u8::from(server::has_eviction_risk()));
        section.add(c"bloom_rejections", BLOOM_REJECTIONS.get());
        section.add(c"bloom_false_positives", BLOOM_FALSE_POSITIVES.get());
        bloom::report(section);
    }
}
