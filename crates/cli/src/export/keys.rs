//! Picks the links and id counters from the keys under the module's prefix.

use shorten_core::key::{self, LocalName};
use shorten_core::mint::counter;

pub struct Key<'a> {
    pub whole: &'a str,
    pub namespace: &'a str,
    pub name: LocalName<'a>,
}

impl<'a> Key<'a> {
    pub fn parse(prefix: &str, whole: &'a [u8]) -> Option<Self> {
        let whole = str::from_utf8(whole).ok()?;
        let (namespace, name) = key::split(prefix, whole)?;
        (name.is_link() || counter::is_counter(name)).then_some(Self { whole, namespace, name })
    }
}
