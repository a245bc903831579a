//! What the module's commands report.

use shorten_core::index::Index;
use shorten_core::stats::Visit;

use super::{quota, with};
use crate::links::{StoredLink, read};
use crate::redis::{Context, Key};

/// `key` holds the new link.
#[inline]
pub fn on_create(key: &Key, namespace: &[u8], code: &[u8]) {
    update(key, namespace, None, |index| {
        index.add_new_link(code, StoredLink::of(key).as_ref().and_then(StoredLink::facts));
    });
    quota::count_usage(namespace, |usage| usage.created += 1);
}

/// `key` has been written or deleted. Its link had `old_size`.
#[inline]
pub fn on_change(key: &Key, namespace: &[u8], code: &[u8], old_size: u64) {
    update(key, namespace, Some(old_size), |index| {
        index.set_link(code, StoredLink::of(key).as_ref().and_then(StoredLink::facts));
    });
}

/// `visit` has been counted in the link's statistics.
#[inline]
pub fn on_visit(context: &Context, namespace: &[u8], code: &[u8], visit: &Visit) {
    on_statistics_stored(context, namespace, code, visit.adds_to_total.into());
    quota::count_usage(namespace, |usage| usage.visits += u64::from(!visit.is_bot));
}

/// They have gained `visits`.
#[inline]
pub fn on_statistics_stored(context: &Context, namespace: &[u8], code: &[u8], visits: u64) {
    with(|inventory| {
        if let Some(database) = inventory.databases.get_mut(&context.database()) {
            database.count_visits(namespace, inventory.scan, code, visits);
        }
    });
}

#[inline]
fn update(key: &Key, namespace: &[u8], old_size: Option<u64>, change: impl FnOnce(&mut Index)) {
    with(|inventory| {
        let database = inventory.databases.entry(key.context().database()).or_default();
        database.census.replace(namespace, old_size, read::size_of_link(key), inventory.scan);
        database.update_index(namespace, inventory.scan, change);
    });
}
