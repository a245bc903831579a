//! `shorten.max-links` and `shorten.max-bytes`, and what INFO says of capped namespaces.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;

use shorten_core::host::settings::Settings;
use shorten_core::index::{Bounds, Census};
use shorten_core::link::{MAX_CAPS, Measure};
use shorten_core::{Result, quote, refuse};

use super::database::Namespace;
use super::{Inventory, with};
use crate::host::settings;
use crate::redis::{InfoSection, ServerCell};

static USAGE: ServerCell<BTreeMap<Namespace, Usage>> = ServerCell::new(BTreeMap::new());

/// Since the module was loaded.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub created: u64,
    pub visits: u64,
}

/// Refuses unless the namespace may gain that much.
#[inline]
pub fn check(namespace: &[u8], measure: Measure, gain: u64) -> Result<()> {
    match settings::current().caps(measure).of(namespace) {
        Some(cap) if gain > 0 => check_against(cap, namespace, measure, gain),
        _ => Ok(()),
    }
}

fn check_against(cap: u64, namespace: &[u8], measure: Measure, gain: u64) -> Result<()> {
    let used = with(|inventory| inventory.used(namespace, measure)).unwrap_or(Bounds::UNKNOWN);
    if used.high.saturating_add(gain) <= cap {
        return Ok(());
    }
    with(|inventory| inventory.schedule.has_refused = true);
    let name = match namespace {
        [] => "the default namespace".into(),
        name => format!("the namespace {}", quote(name)),
    };
    let unit = measure.name();
    if used.low.saturating_add(gain) <= cap {
        refuse!(TRYAGAIN, "the links of {name} are being counted for max-{unit}; retry shortly");
    }
    let verb = if measure == Measure::Links { "has reached" } else { "would go over" };
    refuse!(
        QUOTA,
        "{name} {verb} its {cap} {unit} in max-{unit}; purge some links, or raise the cap"
    )
}

#[inline]
pub(super) fn count_usage(namespace: &[u8], count: impl FnOnce(&mut Usage)) {
    let settings = settings::current();
    if settings.has_caps() && settings.is_capped(namespace) {
        let mut all = USAGE.borrow_mut();
        if let Some(usage) = all.get_mut(namespace) {
            count(usage);
        } else if has_room(&all, &settings, namespace) {
            count(all.entry(namespace.into()).or_default());
        }
    }
}

/// `*` caps any number of namespaces, and their counters outlive their links.
fn has_room(usage: &BTreeMap<Namespace, Usage>, settings: &Settings, namespace: &[u8]) -> bool {
    usage.len() < MAX_CAPS || Measure::ALL.iter().any(|&it| settings.caps(it).names(namespace))
}

pub(super) fn report(inventory: &Inventory, section: &InfoSection) {
    let (settings, usage) = (settings::current(), USAGE.borrow());
    let named = Measure::ALL.iter().flat_map(|&measure| settings.caps(measure).named());
    // `*` caps any number of them.
    let tallies = inventory.databases.values().flat_map(|it| it.census.starting_at(0));
    let others = tallies.map(|(_, tally)| &*tally.namespace).take(MAX_CAPS);
    let others = others.chain(usage.keys().map(|name| &**name).take(MAX_CAPS));
    for namespace in BTreeSet::from_iter(named.chain(others.filter(|it| settings.is_capped(it)))) {
        let used = Measure::ALL.map(|measure| inventory.used(namespace, measure));
        let [links, bytes] = used.map(|it| if it.is_known() { it.high } else { it.low });
        let [max, max_bytes] = Measure::ALL.map(|measure| settings.caps(measure).of(namespace));
        let max = max.map(|cap| format!(",max={cap}")).unwrap_or_default();
        let bytes =
            max_bytes.map(|cap| format!(",bytes={bytes},max_bytes={cap}")).unwrap_or_default();
        let is_counted = u8::from(used[0].is_known());
        let add = |start: &[u8], value: String| {
            section.add(&CString::new([start, namespace].concat()).unwrap_or_default(), value);
        };
        add(b"quota_", format!("links={links}{max},counted={is_counted}{bytes}"));
        let unused = || has_room(&usage, &settings, namespace).then(Usage::default);
        if let Some(Usage { created, visits }) = usage.get(namespace).copied().or_else(unused) {
            add(b"usage_", format!("created={created},visits={visits}"));
        }
    }
}

impl Inventory {
    fn used(&self, namespace: &[u8], measure: Measure) -> Bounds {
        Census::bounds(self.databases.values().map(|it| &it.census), namespace, measure, self.scan)
    }
}
