//! `INFO shorten`. The Bloom filter and the inventory add their own figures.

use super::{deny_file, eviction, policy, settings};
use crate::redis::{Counter, InfoSection};

pub static CREATED: Counter = Counter::new();
pub static COLLISIONS: Counter = Counter::new();

pub fn report(section: &InfoSection) {
    let settings = settings::current();
    section.add(c"version", env!("CARGO_PKG_VERSION"));
    section.add(c"prefix", &settings.prefix);
    section.add(c"fingerprint", settings.fingerprint());
    section.add(c"policy_fingerprint", settings::policy_fingerprint(&policy::digest()));
    policy::report(section);
    section.add(c"denied_hosts", settings.urls.hosts.denied_count());
    deny_file::report(section);
    section.add(c"created", CREATED.get());
    section.add(c"collisions", COLLISIONS.get());
    section.add(c"eviction_risk", u8::from(eviction::has_risk()));
}
